"""Place each boundary at the median of its posterior, over all the paths through the same HMMs.

The best path has one frame for a boundary, and where two sounds blend that frame is chance. The
median has the least expected absolute error, and may lie between frames.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise

import numpy as np
from svmhtk_kernels.chain_sums import median_entries

from svmhtk.decoding.paths import ModelVisit
from svmhtk.hmm.state_scores import Scores, some_states
from svmhtk.hmm.topology import Topology

_LEAST_MODELS, _MOST_MODELS = 10, 20  # of a stretch, whose time grows as their square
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
    for first, last in pairwise(_cuts(visits)):
        own = visits[first : last + 1]
        start = _middle(own[0]) if first else own[0].start
        end = _middle(own[-1]) + 1 if last < len(visits) - 1 else own[-1].end
        medians = start + _in_stretch(own, scores[start:end], topology, scale, offsets)
        if np.isfinite(medians).all():
            times.update(zip((visit.start for visit in own[1:]), medians.tolist(), strict=True))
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


def _in_stretch(
    visits: Sequence[ModelVisit],
    scores: Scores,
    topology: Topology,
    scale: float,
    offsets: Mapping[str, float],
) -> np.ndarray:
    """Return the times at which all but the first HMM start."""
    hmms = [topology.hmms[visit.name] for visit in visits]
    # A visit with fewer frames than states has skipped some.
    sizes = [min(len(h.columns), v.end - v.start) for h, v in zip(hmms, visits, strict=True)]
    chains = list(zip(hmms, sizes, strict=True))
    columns = np.fromiter(chain.from_iterable(hmm.columns[:size] for hmm, size in chains), np.intp)
    stays = np.concatenate([hmm.transitions.diagonal()[1 : 1 + size] for hmm, size in chains])
    logs = np.ascontiguousarray(some_states(scores, columns), np.float32)
    logs += np.repeat([offsets.get(visit.name, 0.0) for visit in visits], sizes)
    logs -= logs.max(axis=1, keepdims=True)
    likelihoods = np.exp(np.maximum(scale * logs, _LOWEST_LOG), dtype=np.float32)
    entries = np.cumsum(sizes[:-1], dtype=np.int32)
    return median_entries(likelihoods, stays.clip(*_STAYS), entries, sizes[0], sizes[-1])
