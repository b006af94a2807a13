"""Training frames with their neighbours, their linear discriminants, and the stored projection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection

_BLOCK_FRAMES = 8192


@dataclass(frozen=True, kw_only=True)
class SplicedFrames:
    """Frames that are spliced only when asked for, which spares all but one copy of each."""

    padded: np.ndarray  # stretches of frames, each with its context at both ends; may be mapped
    centres: np.ndarray  # (n,) the rows that are labelled frames
    labels: np.ndarray  # (n,)
    offsets: tuple[int, ...]

    @classmethod
    def of(
        cls, padded: np.ndarray, labels: Sequence[np.ndarray], offsets: tuple[int, ...]
    ) -> "SplicedFrames":
        """Take stretches that lie end to end, with an array of ``labels`` for each."""
        lengths = [len(stretch) for stretch in labels]
        padding_before = np.arange(len(labels)) * (max(offsets) - min(offsets)) - min(offsets)
        centres = np.arange(sum(lengths)) + np.repeat(padding_before, lengths)
        return cls(padded=padded, centres=centres, labels=np.concatenate(labels), offsets=offsets)

    @property
    def dimension(self) -> int:
        """The number of values in a spliced frame."""
        return len(self.offsets) * int(self.padded.shape[1])

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        neighbours = self.centres[rows, None] + np.array(self.offsets)
        return np.reshape(self.padded.take(neighbours, axis=0), (len(rows), self.dimension))

    def subset(self, rows: np.ndarray) -> "SplicedFrames":
        """Return the frames that ``rows`` numbers or marks, with the same neighbours."""
        return replace(self, centres=self.centres[rows], labels=self.labels[rows])


class Discriminants(NamedTuple):
    """The directions that best separate some classes, best first."""

    directions: np.ndarray  # (spliced features, directions)
    separations: np.ndarray  # each direction's share of variance between the classes
    variances: np.ndarray  # of the frames along each, which the ridge keeps below 1


def linear_discriminants(
    frames: SplicedFrames, rows: np.ndarray, count: int, *, ridge: float
) -> Discriminants:
    """Return ``count`` directions by linear discriminant analysis (LDA) of standardised frames.

    They solve B v = lambda (T + ridge I) v, for the covariance B of the class means and the total
    covariance T. Differences are sums of the neighbouring frames, so T alone is singular.
    """
    rows = rows[np.argsort(frames.labels[rows], kind="stable")]
    sizes = np.bincount(frames.labels[rows])
    sums = np.zeros((len(sizes), frames.dimension))
    products = np.zeros((frames.dimension, frames.dimension))
    for block in np.split(rows, range(_BLOCK_FRAMES, len(rows), _BLOCK_FRAMES)):
        values = frames[block].astype(float)
        labels, starts = np.unique(frames.labels[block], return_index=True)
        sums[labels] += np.add.reduceat(values, starts)
        products += values.T @ values
    mean = sums.sum(axis=0) / len(rows)
    between = sums.T @ (sums / np.maximum(sizes, 1)[:, None]) / len(rows) - np.outer(mean, mean)
    total = products / len(rows) - np.outer(mean, mean)

    variances, axes = np.linalg.eigh(total)
    whitening = axes / np.sqrt(variances + ridge)
    # With few classes, the trace of T makes the spare directions those that vary most.
    separations, rising = np.linalg.eigh(whitening.T @ (between + 1e-6 * total) @ whitening)
    directions = whitening @ rising[:, ::-1][:, :count]
    return Discriminants(
        directions, separations[::-1][:count], (directions * (total @ directions)).sum(axis=0)
    )


def for_raw_features(
    matrix: np.ndarray, offsets: tuple[int, ...], standardising: np.ndarray
) -> tuple[Projection, Normalisation]:
    """Fold the affine ``standardising`` of each frame into a projection, and a centring after it.

    ``matrix`` is (spliced features, outputs).
    """
    outputs = matrix.shape[1]
    by_offset = matrix.T.reshape(outputs, len(offsets), -1) @ standardising
    folded = by_offset[:, :, :-1].reshape(outputs, -1).T.astype(np.float32)
    centring = Normalisation(
        source="learnt",
        origin=-by_offset[:, :, -1].sum(axis=1),
        gain=np.ones(outputs),
        offset=np.zeros(outputs),
    )
    return Projection(offsets, folded), centring
