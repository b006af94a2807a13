"""HMMs, or chains of them joined into one, as tables of incoming arcs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.hmm.topology import HmmShape, Topology

Arcs = list[tuple[int, float]]  # each a source state and a log probability


@dataclass(frozen=True)
class HmmTables:
    """HMM h has rows starts[h] to starts[h + 1]: its emitting states, then its exit."""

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
        boundary: Arcs = [(0, 0.0)]  # the ways to reach the next phone's entry state
        for name in chain:
            offset = len(rows) - starts[-1]
            rows += [_continued(arcs, boundary, offset) for arcs in arrivals[name]]
            columns += topology.hmms[name].columns
            boundary = rows.pop()
        tees.append(dict(boundary).get(0, -math.inf))
        rows.append([arc for arc in boundary if arc[0]])
        columns.append(0)
        starts.append(len(rows))
    return HmmTables(
        np.array(starts, np.int32),
        np.array(columns, np.int32),
        starts_of([len(row) for row in rows]),
        np.array([source for row in rows for source, _ in row], np.int32),
        np.array([score for row in rows for _, score in row], np.float64),
        np.array(tees, np.float64),
    )


def starts_of(sizes: list[int]) -> np.ndarray:
    return np.cumsum([0, *sizes], dtype=np.int32)


def _arrivals(shape: HmmShape) -> list[Arcs]:
    """The arcs into each state but the entry."""
    into = shape.transitions[:-1, 1:].T.tolist()
    return [[(source, math.log(p)) for source, p in enumerate(row) if p > 0] for row in into]


def _continued(arcs: Arcs, boundary: Arcs, offset: int) -> Arcs:
    """Renumber arcs for their place in a chain. One from the entry extends each way there."""
    result = []
    for source, score in arcs:
        origins = [(source + offset, 0.0)] if source else boundary
        result += [(origin, before + score) for origin, before in origins]
    return result
