"""Place each boundary at the median of its posterior, over all the paths through the same HMMs.

The best path has one frame for a boundary, and where two sounds blend that frame is chance. The
median has the least expected absolute error, and may lie between frames.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.chain_sums import median_entries

from svmhtk.decoding.paths import ModelVisit
from svmhtk.hmm.state_scores import Scores, some_states
from svmhtk.hmm.topology import Topology

_LEAST_MODELS, _MOST_MODELS = 6, 12  # of a stretch, whose time grows as their square
_LOWEST_LOG = -40.0  # of a likelihood beside the frame's best, so that no path underflows
_STAYS = (0.05, 0.95)  # a garbage model's transitions are weights, and a state may have no loop


def median_boundaries(
    visits: Sequence[ModelVisit],
    scores: Scores,
    topology: Topology,
    *,
    scale: float,
    offsets: Mapping[str, float],
) -> dict[int, float]:
    """Return a new time for each frame at which a path's HMM starts or ends, all in frames.

    ``scale`` is for the log scores, since frames that overlap are far from independent. ``offsets``
    are first added to those of some HMMs.
    """
    scores = scores if isinstance(scores, np.ndarray) else scores.smoothed()
    visits = [visit for visit in visits if visit.end > visit.start]
    times = {frame: float(frame) for visit in visits for frame in (visit.start, visit.end)}
    chain = _Chain.of(visits, topology, offsets)
    for first, last in pairwise(_cuts(visits)):
        start = _middle(visits[first]) if first else visits[0].start
        end = _middle(visits[last]) + 1 if last < len(visits) - 1 else visits[-1].end
        medians = start + chain.medians(first, last, scores[start:end], scale)
        if np.isfinite(medians).all():
            starts = (visit.start for visit in visits[first + 1 : last + 1])
            times.update(zip(starts, medians.tolist(), strict=True))
    return times


def _cuts(visits: Sequence[ModelVisit]) -> Iterator[int]:
    """Yield the HMMs in whose middle one stretch ends and the next begins: the longest nearby."""
    at, lengths = 0, np.array([visit.end - visit.start for visit in visits])
    yield at
    while len(visits) - at > _MOST_MODELS + 1:
        at += _LEAST_MODELS + int(lengths[at + _LEAST_MODELS : at + _MOST_MODELS].argmax())
        yield at
    if len(visits) > 1:
        yield len(visits) - 1


def _middle(visit: ModelVisit) -> int:
    return (visit.start + visit.end) // 2


class _Chain(NamedTuple):
    """The states of a path's HMMs, end to end."""

    starts: np.ndarray  # of each HMM's states, and then their count
    columns: np.ndarray
    stays: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(
        cls, visits: Sequence[ModelVisit], topology: Topology, offsets: Mapping[str, float]
    ) -> "_Chain":
        sizes: list[int] = []
        columns: list[int] = []
        stays: list[float] = []
        for visit in visits:
            hmm = topology.hmms[visit.name]
            own = hmm.columns[: visit.end - visit.start]  # a shorter visit has skipped states
            sizes.append(len(own))
            columns += own
            stays += hmm.transitions.diagonal().tolist()[1 : 1 + len(own)]
        added = np.array([offsets.get(visit.name, 0.0) for visit in visits], np.float32)
        starts = np.cumsum([0, *sizes], dtype=np.int32)
        return cls(starts, np.array(columns), np.clip(stays, *_STAYS), added.repeat(sizes))

    def medians(self, first: int, last: int, scores: Scores, scale: float) -> np.ndarray:
        """Return the starts of the HMMs after ``first``, in frames that end within ``last``."""
        states = slice(self.starts[first], self.starts[last + 1])
        logs = np.ascontiguousarray(some_states(scores, self.columns[states]), np.float32)
        logs += self.offsets[states]
        logs -= logs.max(axis=1, keepdims=True)
        logs *= np.float32(scale)
        likelihoods = np.exp(np.maximum(logs, _LOWEST_LOG, out=logs), out=logs)
        entries = self.starts[first + 1 : last + 1] - states.start
        last_states = likelihoods.shape[1] - entries[-1]
        return median_entries(likelihoods, self.stays[states], entries, entries[0], last_states)
