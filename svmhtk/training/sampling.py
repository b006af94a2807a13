"""Labelled frames, and the standardised sample of them that a machine is trained on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmhtk.acoustic.model import AcousticModel
from svmhtk.errors import mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.hmm.topology import Topology

FOLDS = 5
_BLOCK_FRAMES = 1 << 16
_LARGEST_VALUE = 1e15  # its square, summed over the features, must fit float32


@dataclass(frozen=True)
class LabelledFrames:
    """Training data, with all that a model records about where they came from."""

    source: str  # for messages
    frames: np.ndarray  # (n, dimension)
    columns: np.ndarray  # (n,) each frame's class
    utterances: np.ndarray | None  # (n,) each frame's utterance; None for a table
    classes: tuple[str, ...]
    labels: tuple[int, ...]  # each class's number, as LIBSVM would know it
    topology: Topology
    front_end: dict[str, Any] = field(default_factory=dict)
    frame_period: int | None = None
    first_index: int = 1

    @classmethod
    def empty_for(cls, model: AcousticModel) -> "LabelledFrames":
        return cls(
            *("", np.empty((0, model.dimension)), np.empty(0, int), None),
            *(model.classes, model.class_labels, model.topology),
            first_index=model.first_index,
        )


@dataclass(frozen=True)
class Frames:
    values: np.ndarray  # (n, dimension) float32, scaled
    owners: np.ndarray  # (n,) each one's class, as the machine numbers them

    @classmethod
    def of(cls, data: LabelledFrames, scaling: Normalisation, columns: np.ndarray) -> "Frames":
        """Those of the machine's classes, whose ``columns`` rise."""
        if not (known := np.isin(data.columns, columns)).any():
            raise mismatch(data.source, "frames of the classes that are trained", "none")
        frames = data.frames if known.all() else data.frames[known]
        owners = np.searchsorted(columns, data.columns[known])
        return cls(_scaled(frames, scaling, data.source), owners)


@dataclass(frozen=True)
class Samples:
    frames: np.ndarray  # (n, dimension) float32, scaled, class by class
    starts: np.ndarray  # (classes + 1,) class c has rows starts[c] to starts[c + 1]
    folds: np.ndarray  # (n,) for cross-validation

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def subset(self, rows: np.ndarray) -> "Samples":
        """``rows`` must rise. Classes that are left empty drop out."""
        starts = np.unique(np.searchsorted(rows, self.starts))
        return Samples(self.frames[rows], starts, self.folds[rows])


def standardisation(frames: np.ndarray) -> Normalisation:
    """To zero mean and unit variance. A constant feature is only centred."""
    mean = frames.mean(axis=0, dtype=np.float64)
    blocks = (frames[at : at + _BLOCK_FRAMES] for at in range(0, len(frames), _BLOCK_FRAMES))
    variance = np.sum([((block - mean) ** 2).sum(axis=0) for block in blocks], axis=0) / len(frames)
    varies = (np.ptp(frames, axis=0) > 0) & (variance > 0)
    return Normalisation.standardising(mean, np.where(varies, variance, 1.0))


def require_moderate_values(frames: np.ndarray, scaling: Normalisation, source: str) -> None:
    with np.errstate(over="ignore"):
        extremes = scaling.apply(np.array([frames.min(axis=0), frames.max(axis=0)]))
    if not (largest := np.abs(extremes).max()) <= _LARGEST_VALUE:
        raise mismatch(source, f"values up to {_LARGEST_VALUE:g} once scaled", largest)


def _scaled(frames: np.ndarray, scaling: Normalisation, source: str) -> np.ndarray:
    """In float32, with no float64 copy of the whole."""
    require_moderate_values(frames, scaling, source)
    scaled = np.empty(frames.shape, np.float32)
    for first in range(0, len(frames), _BLOCK_FRAMES):
        scaled[first : first + _BLOCK_FRAMES] = scaling.apply(frames[first : first + _BLOCK_FRAMES])
    return scaled


def class_shares(data: LabelledFrames, most: int | None) -> np.ndarray:
    """The priors: each class's share of the frames, once sampled to at most ``most``."""
    counts = np.minimum(np.bincount(data.columns, minlength=len(data.classes)), most or np.inf)
    return np.asarray(counts / counts.sum())


def spread_evenly(owners: np.ndarray, most: int | None, rng: np.random.Generator) -> np.ndarray:
    """Choose up to ``most`` rows of each class, and return them class by class.

    They are evenly spaced from a random start, since neighbouring frames are near-copies.
    """
    order = np.argsort(owners, kind="stable")
    chosen = []
    for rows in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        if most is not None and len(rows) > most:
            rows = rows[(np.arange(most) * len(rows) + rng.integers(len(rows))) // most]
        chosen.append(rows)
    return np.concatenate(chosen)


def draw_samples(
    data: LabelledFrames, scaling: Normalisation, most: int | None, seed: int
) -> tuple[Samples, np.ndarray]:
    """Also return the column of each class that has frames."""
    rng = np.random.default_rng(seed)
    rows = spread_evenly(data.columns, most, rng)
    columns, starts = np.unique(data.columns[rows], return_index=True)
    if data.utterances is None:  # deal out each class's rows
        folds = np.empty(len(rows), int)
        folds[np.lexsort((rng.random(len(rows)), data.columns[rows]))] = np.arange(len(rows))
    else:  # an utterance stays together
        folds = rng.permutation(data.utterances.max() + 1)[data.utterances[rows]]
    frames = _scaled(data.frames[rows], scaling, data.source)
    return Samples(frames, np.append(starts, len(rows)), folds % FOLDS), columns
