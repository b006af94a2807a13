"""The scaled sample of the labelled frames that a machine is trained on.

A machine has only the classes that have frames. Here a label is the number of one of those.
"""

from dataclasses import dataclass

import numpy as np

from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.errors import mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.training.data_checks import require_moderate_values

FOLDS = 5
_BLOCK_FRAMES = 1 << 16


@dataclass(frozen=True)
class ScaledFrames:
    """Frames as a machine sees them, in any order."""

    values: np.ndarray  # (n, dimension) float32
    labels: np.ndarray  # (n,)

    @classmethod
    def of(
        cls, data: LabelledFrames, scaling: Normalisation, columns: np.ndarray
    ) -> "ScaledFrames":
        """Scale the frames of the machine's classes, which have the rising ``columns``."""
        known = np.isin(data.columns, columns)
        if not known.any():
            raise mismatch(data.source, "frames of the classes that are trained", "none")
        frames = data.frames if known.all() else data.frames[known]
        labels = np.searchsorted(columns, data.columns[known])
        return cls(_scaled(frames, scaling, data.source), labels)

    def subset(self, rows: np.ndarray) -> "ScaledFrames":
        """Return the frames that ``rows`` numbers or marks."""
        return ScaledFrames(self.values[rows], self.labels[rows])


@dataclass(frozen=True)
class Samples:
    """Scaled frames in the order of their classes, as the SVM solvers take them."""

    frames: np.ndarray  # (n, dimension) float32
    starts: np.ndarray  # (classes + 1,) class c has rows starts[c] to starts[c + 1]
    folds: np.ndarray  # (n,) for cross-validation

    @property
    def sizes(self) -> np.ndarray:
        """The number of samples of each class."""
        return np.diff(self.starts)

    @property
    def labels(self) -> np.ndarray:
        """The class of each sample."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def subset(self, rows: np.ndarray) -> "Samples":
        """Return the samples in the rising ``rows``. Classes that are left empty drop out."""
        starts = np.unique(np.searchsorted(rows, self.starts))
        return Samples(self.frames[rows], starts, self.folds[rows])


def standardisation(frames: np.ndarray) -> Normalisation:
    """Return the scaling to zero mean and unit variance. A constant feature is only centred."""
    mean = frames.mean(axis=0, dtype=np.float64)
    squares = [((frames[block] - mean) ** 2).sum(axis=0) for block in _blocks(frames)]
    variance = np.sum(squares, axis=0) / len(frames)
    varies = (np.ptp(frames, axis=0) > 0) & (variance > 0)
    return Normalisation.standardising(mean, np.where(varies, variance, 1.0))


def _scaled(frames: np.ndarray, scaling: Normalisation, source: str) -> np.ndarray:
    """Scale frames into float32, with no float64 copy of the whole."""
    require_moderate_values(frames, scaling, source)
    scaled = np.empty(frames.shape, np.float32)
    for block in _blocks(frames):
        scaled[block] = scaling.apply(frames[block])
    return scaled


def _blocks(frames: np.ndarray) -> list[slice]:
    return [slice(first, first + _BLOCK_FRAMES) for first in range(0, len(frames), _BLOCK_FRAMES)]


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    """Return evenly spaced rows, no more than ``most`` of them."""
    return values[:: 1 + len(values) // most]


def class_shares(data: LabelledFrames, frames_per_class: int | None) -> np.ndarray:
    """Return the priors: each class's share of the frames that are sampled."""
    counts = np.minimum(data.frame_counts(), frames_per_class or np.inf)
    return np.asarray(counts / counts.sum())


def spread_evenly(
    labels: np.ndarray, frames_per_class: int | None, rng: np.random.Generator
) -> np.ndarray:
    """Choose up to ``frames_per_class`` rows of each class, and return them class by class.

    They are evenly spaced from a random start, since neighbouring frames are near-copies.
    """
    order = np.argsort(labels, kind="stable")
    class_starts = np.flatnonzero(np.diff(labels[order])) + 1
    chosen = []
    for rows in np.split(order, class_starts):
        if frames_per_class is not None and len(rows) > frames_per_class:
            shift = rng.integers(len(rows))
            rows = rows[(np.arange(frames_per_class) * len(rows) + shift) // frames_per_class]
        chosen.append(rows)
    return np.concatenate(chosen)


def draw_samples(
    data: LabelledFrames, scaling: Normalisation, *, frames_per_class: int | None, seed: int
) -> tuple[Samples, np.ndarray]:
    """Return a sample of the frames, and the column of each class that it has."""
    rng = np.random.default_rng(seed)
    rows = spread_evenly(data.columns, frames_per_class, rng)
    columns, starts = np.unique(data.columns[rows], return_index=True)
    if data.utterances is None:  # deal out each class's rows
        turns = np.empty(len(rows), int)
        turns[np.lexsort((rng.random(len(rows)), data.columns[rows]))] = np.arange(len(rows))
    else:  # an utterance stays together
        turns = rng.permutation(data.utterances.max() + 1)[data.utterances[rows]]
    frames = _scaled(data.frames[rows], scaling, data.source)
    return Samples(frames, starts=np.append(starts, len(rows)), folds=turns % FOLDS), columns
