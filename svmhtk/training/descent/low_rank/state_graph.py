"""A loop of all the phones' states, in which a sequence of frames finds its competitors.

It is an n-gram of the states in the training alignment (Xiong and others, ICASSP 2017). A node is
a state together with the one before it, or the state alone if that pair is rare.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.hmm.topology import estimate_self_loops

_MOST_PAIRS = 3000
_MOST_UTTERANCES = 20_000  # that are counted


class Arcs(NamedTuple):
    """All the arcs, in order of the node at one end, for forward_backward.pxi."""

    starts: np.ndarray  # of each node's arcs, and then their count
    others: np.ndarray  # the node at each one's other end
    weights: np.ndarray

    @classmethod
    def by(cls, ends: np.ndarray, others: np.ndarray, weights: np.ndarray, nodes: int) -> "Arcs":
        """Sort the arcs by ``ends``."""
        order = np.lexsort((others, ends))
        return cls(
            starts=np.searchsorted(ends[order], np.arange(nodes + 1)).astype(np.int32),
            others=others[order].astype(np.int32),
            weights=weights[order].astype(np.float32),
        )


@dataclass(frozen=True, kw_only=True)
class StateGraph:
    """Nodes that each emit one class, and the arcs between them."""

    classes: np.ndarray  # of each node
    first_probabilities: np.ndarray  # a sequence may start anywhere, and end anywhere
    into: Arcs
    out_of: Arcs

    @classmethod
    def of(cls, alignment: StoredAlignment, acoustic_scale: float, step: int = 1) -> "StateGraph":
        """Count every ``step``-th frame of an alignment, from each start.

        Durations are scaled with the acoustic scores, as in decoding.
        """
        states, stride = alignment.states, -(-len(alignment.utterances) // _MOST_UTTERANCES)
        frames = np.concatenate([alignment.of(number) for number in alignment.utterances[::stride]])
        frames = np.concatenate([frames[phase::step] for phase in range(step)])
        entries = np.flatnonzero(np.diff(frames, prepend=-1))
        visited = frames[entries].astype(np.int64)

        # A key below ``states`` is a state alone. The others are (1 + previous) * states + state.
        keys = (1 + np.roll(visited, 1)) * states + visited
        pairs, counts = np.unique(keys, return_counts=True)
        common = pairs[np.argsort(-counts, kind="stable")[:_MOST_PAIRS]]
        keys, nodes = np.unique(np.where(np.isin(keys, common), keys, visited), return_inverse=True)
        classes, count = keys % states, len(keys)

        moves, move_counts = np.unique(nodes[:-1] * count + nodes[1:], return_counts=True)
        sources, targets = np.divmod(moves, count)
        stays = estimate_self_loops(np.bincount(frames), np.bincount(visited))[classes]
        weights = move_counts / np.bincount(sources, move_counts)[sources]
        weights *= (1 - stays[sources]) ** acoustic_scale
        sources, targets = (np.append(ends, np.arange(count)) for ends in (sources, targets))
        weights = np.append(weights, stays**acoustic_scale)
        occupancies = np.bincount(nodes, np.diff(entries, append=len(frames)))
        return cls(
            classes=classes.astype(np.int32),
            first_probabilities=(occupancies / len(frames)).astype(np.float32),
            into=Arcs.by(targets, sources, weights, count),
            out_of=Arcs.by(sources, targets, weights, count),
        )
