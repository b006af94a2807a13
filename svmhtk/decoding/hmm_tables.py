"""HMMs, or chains of them joined into one, as tables of incoming arcs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.hmm.topology import HmmShape, Topology

Arcs = list[tuple[int, float]]  # each a source state and a log probability
_ENTRY = 0  # the number of the entry state


@dataclass(frozen=True)
class HmmTables:
    """The arcs into each state of some HMMs.

    HMM h has rows starts[h] to starts[h + 1]: its emitting states, and then its exit.
    """

    starts: np.ndarray
    columns: np.ndarray  # each row's score column
    arc_starts: np.ndarray  # each row's incoming arcs
    arc_sources: np.ndarray  # 0 is the entry state, 1 the first emitting one; rising
    arc_scores: np.ndarray
    tee_scores: np.ndarray  # for each HMM: entry straight to exit, or -inf


def tabulate(chains: Sequence[tuple[str, ...]], topology: Topology) -> HmmTables:
    """Make one HMM of each chain of physical names."""
    used = {name for chain in chains for name in chain}
    arrivals = {name: _arrivals(topology.hmms[name]) for name in used}
    rows: list[Arcs] = []
    columns: list[int] = []
    starts, tees = [0], []
    for chain in chains:
        boundary: Arcs = [(_ENTRY, 0.0)]  # the ways to reach the next phone's entry state
        for name in chain:
            offset = len(rows) - starts[-1]
            rows += [_continued(arcs, boundary, offset) for arcs in arrivals[name]]
            columns += topology.hmms[name].columns
            boundary = rows.pop()
        tees.append(dict(boundary).get(_ENTRY, -math.inf))
        rows.append([(source, score) for source, score in boundary if source != _ENTRY])
        columns.append(0)  # the exit state emits nothing
        starts.append(len(rows))
    return HmmTables(
        starts=np.array(starts, np.int32),
        columns=np.array(columns, np.int32),
        arc_starts=starts_of([len(row) for row in rows]),
        arc_sources=np.array([source for row in rows for source, _ in row], np.int32),
        arc_scores=np.array([score for row in rows for _, score in row], np.float64),
        tee_scores=np.array(tees, np.float64),
    )


def starts_of(sizes: list[int]) -> np.ndarray:
    """Return where each of some consecutive runs starts, and then where the last one ends."""
    return np.cumsum([0, *sizes], dtype=np.int32)


def _arrivals(shape: HmmShape) -> list[Arcs]:
    """Return the arcs into each state but the entry."""
    into = shape.transitions[:-1, 1:].T.tolist()
    return [[(source, math.log(p)) for source, p in enumerate(row) if p > 0] for row in into]


def _continued(arcs: Arcs, boundary: Arcs, offset: int) -> Arcs:
    """Renumber arcs for their place in a chain. One from the entry extends each way there."""
    result = []
    for source, score in arcs:
        origins = boundary if source == _ENTRY else [(source + offset, 0.0)]
        result += [(origin, before + score) for origin, before in origins]
    return result
