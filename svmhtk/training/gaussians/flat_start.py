"""A first segmentation from nothing but the words and the loudness."""

from collections.abc import Sequence

import numpy as np

from svmhtk.formats.parameters import Parameters
from svmhtk.hmm.phone_set import PhoneSet

_QUIET_LEVEL = 0.3  # of the way from an utterance's quiet frames to its loud ones
_LEAST_PAUSE = 15  # frames; anything shorter between sounds may be a stop's closure


def uniform_segmentation(
    features: Parameters, words: Sequence[str], phone_set: PhoneSet
) -> np.ndarray:
    """Give quiet stretches to silence, and share the rest evenly among the words' states."""
    silence = phone_set.columns[phone_set.silence]
    spoken = [column for word in words for column in phone_set.spoken_columns(word)]
    count = len(features.frames)
    quiet = _quiet_frames(features, least_at_ends=len(silence)) if spoken else np.ones(count, bool)
    if count - quiet.sum() < len(spoken):
        quiet[:] = False
    columns = np.empty(count, np.int32)
    columns[~quiet] = _shared_evenly(spoken, count - quiet.sum())
    for start, end in _runs(quiet):
        columns[start:end] = _shared_evenly(silence, end - start)
    return columns


def _shared_evenly(columns: Sequence[int], frames: int) -> np.ndarray:
    return np.array(columns, np.int32)[np.arange(frames) * len(columns) // max(frames, 1)]


def _runs(flags: np.ndarray) -> np.ndarray:
    """Return a row with the start and the end of each stretch of true flags."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _quiet_frames(features: Parameters, least_at_ends: int) -> np.ndarray:
    """Mark the frames of the quiet stretches that are long enough to be silence."""
    kind, count = features.kind, len(features.frames)
    statics = features.frames[:, : features.frames.shape[1] // (1 + kind.differences)]
    if kind.extras and "N" not in kind:
        energy = statics[:, -1]
    elif kind.base in ("FBANK", "MELSPEC"):
        energy = statics.mean(axis=1)
    else:  # nothing shows the loudness, so guess that a tenth at each end is silent
        return np.abs(np.linspace(-1, 1, count)) > 0.8
    low, high = np.percentile(energy, [5, 95])
    quiet = energy < low + _QUIET_LEVEL * (high - low)
    for start, end in _runs(quiet):
        least = least_at_ends if start == 0 or end == count else _LEAST_PAUSE
        if end - start < least:
            quiet[start:end] = False
    return np.asarray(quiet)
