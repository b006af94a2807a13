"""Refuse training data that cannot give a model, and warn of those that give a poor one."""

import logging
from collections.abc import Sequence

import numpy as np

from svmhtk.errors import listing, mismatch
from svmhtk.frontend.normalisation import Normalisation

log = logging.getLogger(__name__)

_FEW_FRAMES = 20
_LARGEST_VALUE = 1e15  # its square, summed over the features, must fit float32


def require_two_classes(classes: Sequence[str], frame_counts: np.ndarray, source: str) -> None:
    """Refuse frames that are all of one class."""
    if np.count_nonzero(frame_counts) < 2:
        found = f"only {classes[int(frame_counts.argmax())]!r}"
        raise mismatch(source, "frames of at least two classes", found)


def require_moderate_values(frames: np.ndarray, scaling: Normalisation, source: str) -> None:
    """Refuse frames that would overflow float32 arithmetic once they are scaled."""
    with np.errstate(over="ignore"):
        extremes = scaling.apply(np.array([frames.min(axis=0), frames.max(axis=0)]))
    largest = np.abs(extremes).max()
    if not largest <= _LARGEST_VALUE:  # which NaN fails too
        raise mismatch(source, f"values up to {_LARGEST_VALUE:g} once scaled", largest)


def report_rare_classes(classes: Sequence[str], frame_counts: np.ndarray) -> None:
    """Warn of the classes that have no frames, or too few to be learnt well."""
    counts = dict(zip(classes, frame_counts.tolist(), strict=True))
    if empty := [name for name, count in counts.items() if count == 0]:
        message = "no frames for %d of the classes, which will score below all others: %s"
        log.warning(message, len(empty), listing(empty))
    if few := [f"{name} ({count})" for name, count in counts.items() if 0 < count < _FEW_FRAMES]:
        message = "fewer than %d frames for %d of the classes, which will be poorly learnt: %s"
        log.warning(message, _FEW_FRAMES, len(few), listing(few))
