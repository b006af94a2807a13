"""How long the shortest path through a network is, to explain why an utterance has none."""

import heapq
import math
from functools import cache

from svmhtk.decoding.search_network import SearchNetwork


def least_frames(network: SearchNetwork) -> float:
    """Infinite if no path reaches the end. This is Dijkstra's algorithm."""
    hmms, types = network.hmms, network.node_types.tolist()
    starts, targets = network.link_starts.tolist(), network.link_targets.tolist()

    @cache
    def to_cross(hmm: int) -> float:
        if hmm < 0 or math.isfinite(hmms.tee_scores[hmm]):
            return 0
        rows = range(hmms.starts[hmm], hmms.starts[hmm + 1])
        sources = [hmms.arc_sources[hmms.arc_starts[r] : hmms.arc_starts[r + 1]] for r in rows]
        reached = {0}
        for frames in range(1, len(rows)):
            reached |= {n for n, row in enumerate(sources[:-1], 1) if not reached.isdisjoint(row)}
            if not reached.isdisjoint(sources[-1]):
                return frames
        return math.inf

    heap, seen = [(0.0, network.start)], set()
    while heap:
        frames, node = heapq.heappop(heap)
        if node not in seen:
            seen.add(node)
            frames += to_cross(types[node])
            if node == network.end:
                return frames
            for target in targets[starts[node] : starts[node + 1]]:
                heapq.heappush(heap, (frames, target))
    return math.inf
