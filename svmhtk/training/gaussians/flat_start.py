"""A first segmentation from nothing, and the Gaussian mixtures that refine it."""

from collections.abc import Sequence

import numpy as np

from svmhtk.formats.mmf import Gaussian, State
from svmhtk.formats.parameters import Parameters

_QUIET_LEVEL = 0.3  # of the way from an utterance's quiet frames to its loud ones
_LEAST_PAUSE = 15  # frames; anything shorter between sounds may be a stop's closure
_FRAMES_PER_COMPONENT = 60
_MOST_FRAMES = 10_000  # of a state, for one estimate
_PRIOR_FRAMES = 3.0  # of unit variance: they keep a scarce or constant state from collapsing
_LEAST_VARIANCE = 0.01


def first_segmentation(features: Parameters, spoken: Sequence[int], silence: range) -> np.ndarray:
    """Give quiet stretches to the ``silence`` states, and share the rest among ``spoken``."""
    count = len(features.frames)
    quiet = _quiet_frames(features, len(silence)) if spoken else np.ones(count, bool)
    if count - quiet.sum() < len(spoken):
        quiet[:] = False
    columns = np.empty(count, np.int32)
    columns[~quiet] = _stretched(spoken, count - quiet.sum())
    for start, end in _runs(quiet):
        columns[start:end] = _stretched(silence, end - start)
    return columns


def _stretched(columns: Sequence[int], frames: int) -> np.ndarray:
    return np.array(columns, np.int32)[np.arange(frames) * len(columns) // max(frames, 1)]


def _runs(flags: np.ndarray) -> np.ndarray:
    """(runs, 2): the start and end of each stretch of true flags."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _quiet_frames(features: Parameters, least: int) -> np.ndarray:
    kind, count = features.kind, len(features.frames)
    statics = features.frames[:, : features.frames.shape[1] // (1 + kind.differences)]
    if kind.extras and "N" not in kind:
        energy = statics[:, -1]
    elif kind.base in ("FBANK", "MELSPEC"):
        energy = statics.mean(axis=1)
    else:  # nothing shows the loudness, so guess that each end is silent
        return np.abs(np.linspace(-1, 1, count)) > 0.8
    low, high = np.percentile(energy, [5, 95])
    quiet = energy < low + _QUIET_LEVEL * (high - low)
    for start, end in _runs(quiet):
        quiet[start:end] = end - start >= (least if start == 0 or end == count else _LEAST_PAUSE)
    return np.asarray(quiet)


def flat_state(dimension: int) -> State:
    """The distribution of all the frames, once they are standardised."""
    return _state(np.ones(1), np.zeros((1, dimension)), np.ones((1, dimension)))


def reestimate(state: State, frames: np.ndarray, components: int) -> State:
    """Split the heaviest Gaussians up to ``components``, frames allowing, then run EM.

    ``frames`` are the state's own, standardised.
    """
    if not len(frames):
        return flat_state(frames.shape[1])
    frames = frames[:: 1 + len(frames) // _MOST_FRAMES].astype(np.float64)
    weights = np.array([weight for weight, _ in state.mixture])
    means = np.array([gaussian.mean for _, gaussian in state.mixture])
    variances = np.array([gaussian.variance for _, gaussian in state.mixture])
    while len(weights) < min(components, len(frames) // _FRAMES_PER_COMPONENT):
        heaviest = weights.argmax()
        nudge = 0.2 * np.sqrt(variances[heaviest])
        weights[heaviest] /= 2
        means[heaviest] -= nudge
        weights = np.append(weights, weights[heaviest])
        means = np.vstack([means, means[heaviest] + 2 * nudge])
        variances = np.vstack([variances, variances[heaviest]])

    squares = frames**2
    for _ in range(3 if len(weights) > 1 else 1):
        constants = np.log(weights) - (np.log(variances) + means**2 / variances).sum(axis=1) / 2
        logs = frames @ (means / variances).T - squares @ (0.5 / variances).T + constants
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        shares = shares[:, shares.sum(axis=0) >= min(1.0, shares.sum(axis=0).max())]
        counts = shares.sum(axis=0)[:, None]
        weights, means = counts[:, 0] / counts.sum(), shares.T @ frames / counts
        scatter = shares.T @ squares - counts * means**2
        variances = np.maximum(
            (scatter + _PRIOR_FRAMES) / (counts + _PRIOR_FRAMES), _LEAST_VARIANCE
        )
    return _state(weights, means, variances)


def _state(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> State:
    gconsts = np.log(2 * np.pi * variances).sum(axis=1)
    return State(list(zip(weights.tolist(), map(Gaussian, means, variances, gconsts), strict=True)))
