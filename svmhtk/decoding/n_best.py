"""A lattice's best word sequences."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.paths import Path, is_pause


class _Tail(NamedTuple):
    """The last part of a path, as a linked list of arcs that runs forward in time."""

    arc: int
    rest: "_Tail | None"


class _Candidate(NamedTuple):
    """A tail in the queue of A*. The first two fields order the queue."""

    loss: float  # against the best path
    age: int  # falls with time, so that among equals the latest is finished first
    node: int  # from which the tail leaves
    sequence: int  # the same for tails with the same words
    tail: _Tail | None


def best_paths(lattice: WordLattice) -> Iterator[Path]:
    """Yield the best path of each sequence of dictionary words, best first.

    This is A* from the end. A tail is ranked by its loss against the best arcs, which is exact,
    so of two tails with the same words from one node the first is the better.
    """
    sequences: dict[tuple[int, str], int] = {}  # numbered, each by its rest and first word
    expanded = set()
    ages = count(start=0, step=-1)
    queue = [_Candidate(loss=0.0, age=0, node=len(lattice.words) - 1, sequence=-1, tail=None)]
    while queue:
        loss, _, node, sequence, tail = heapq.heappop(queue)
        if (node, sequence) in expanded:
            continue
        expanded.add((node, sequence))
        if node == 0:
            yield lattice.path(list(_arcs(tail)), lattice.gains)
        pronunciation = lattice.pronunciation(node)
        if pronunciation and not is_pause(pronunciation):
            sequence = sequences.setdefault((sequence, pronunciation.word), len(sequences))
        for arc in reversed(range(lattice.first_arcs[node], lattice.first_arcs[node + 1])):
            longer = _Candidate(
                loss=loss + float(lattice.scores[node] - lattice.path_scores[arc]),
                age=next(ages),
                node=int(lattice.sources[arc]),
                sequence=sequence,
                tail=_Tail(arc, tail),
            )
            heapq.heappush(queue, longer)


def _arcs(tail: _Tail | None) -> Iterator[int]:
    while tail:
        arc, tail = tail
        yield arc
