"""How long the shortest path through a network is, to explain why an utterance has none."""

import heapq
import math

from svmhtk.decoding.hmm_tables import HmmTables
from svmhtk.decoding.search_network import SearchNetwork


def least_frames(network: SearchNetwork) -> float:
    """Return the fewest frames that any path takes, or infinity if none reaches the end.

    This is Dijkstra's algorithm.
    """
    hmm_frames = [
        _frames_to_cross(network.hmms, hmm) for hmm in range(len(network.hmms.tee_scores))
    ]
    node_types = network.nodes["type"].tolist()
    link_starts = network.nodes["first_link"].tolist()
    link_targets = network.links["target"].tolist()
    queue, visited = [(0.0, network.start)], set()
    while queue:
        frames, node = heapq.heappop(queue)
        if node in visited:
            continue
        visited.add(node)
        if node_types[node] >= 0:
            frames += hmm_frames[node_types[node]]
        if node == network.end:
            return frames
        for target in link_targets[link_starts[node] : link_starts[node + 1]]:
            heapq.heappush(queue, (frames, target))
    return math.inf


def _frames_to_cross(hmms: HmmTables, hmm: int) -> float:
    """Return the fewest frames between one HMM's entry and its exit."""
    if math.isfinite(hmms.tee_scores[hmm]):
        return 0
    rows = range(hmms.starts[hmm], hmms.starts[hmm + 1])
    *into_states, into_exit = (
        hmms.arc_sources[hmms.arc_starts[row] : hmms.arc_starts[row + 1]] for row in rows
    )
    reached = {0}  # the entry state
    for frames in range(1, len(into_states) + 1):
        reached |= {
            state
            for state, sources in enumerate(into_states, start=1)
            if not reached.isdisjoint(sources)
        }
        if not reached.isdisjoint(into_exit):
            return frames
    return math.inf
