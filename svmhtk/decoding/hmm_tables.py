"""HMMs, or chains of them joined into one, as tables of incoming arcs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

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


class _Table(NamedTuple):
    """One HMM's part of the tables."""

    columns: list[int]
    arc_counts: list[int]
    arc_sources: list[int]
    arc_scores: list[float]
    tee_score: float


def tabulate(chains: Sequence[tuple[str, ...]], topology: Topology) -> HmmTables:
    """Make one HMM of each chain of physical names."""
    tables = [_table_of(*(topology.hmms[name] for name in names)) for names in chains]

    def joined(field: str) -> list[int]:
        return list(chain.from_iterable(map(attrgetter(field), tables)))

    return HmmTables(
        starts=starts_of([len(table.columns) for table in tables]),
        columns=np.array(joined("columns"), np.int32),
        arc_starts=starts_of(joined("arc_counts")),
        arc_sources=np.array(joined("arc_sources"), np.int32),
        arc_scores=np.array(joined("arc_scores"), np.float64),
        tee_scores=np.array([table.tee_score for table in tables], np.float64),
    )


@lru_cache(maxsize=16384)  # since each transcript's network has much the same HMMs
def _table_of(*shapes: HmmShape) -> _Table:
    rows: list[Arcs] = []
    columns: list[int] = []
    boundary: Arcs = [(_ENTRY, 0.0)]  # the ways to reach the next phone's entry state
    for shape in shapes:
        offset = len(rows)
        rows += [_continued(arcs, boundary, offset) for arcs in _arrivals(shape)]
        columns += shape.columns
        boundary = rows.pop()
    rows.append([(source, score) for source, score in boundary if source != _ENTRY])
    return _Table(
        columns=[*columns, 0],  # the exit state emits nothing
        arc_counts=[len(row) for row in rows],
        arc_sources=[source for row in rows for source, _ in row],
        arc_scores=[score for row in rows for _, score in row],
        tee_score=dict(boundary).get(_ENTRY, -math.inf),
    )


def starts_of(sizes: list[int]) -> np.ndarray:
    """Return where each of some consecutive runs starts, and then where the last one ends."""
    return np.cumsum(np.array([0, *sizes], np.int32), dtype=np.int32)


def _arrivals(shape: HmmShape) -> list[Arcs]:
    """Return the arcs into each state but the entry."""
    return _arrivals_by(shape.transitions.astype(float).tobytes(), len(shape.transitions))


@lru_cache(maxsize=1024)  # since all the contexts of a phone have the same transitions
def _arrivals_by(transitions: bytes, size: int) -> list[Arcs]:
    into = np.frombuffer(transitions).reshape(size, size)[:-1, 1:].T.tolist()
    return [[(source, math.log(p)) for source, p in enumerate(row) if p > 0] for row in into]


def _continued(arcs: Arcs, boundary: Arcs, offset: int) -> Arcs:
    """Renumber arcs for their place in a chain. One from the entry extends each way there."""
    result = []
    for source, score in arcs:
        origins = boundary if source == _ENTRY else [(source + offset, 0.0)]
        result += [(origin, before + score) for origin, before in origins]
    return result
