"""Training frames with their neighbours, and the linear discriminants of those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk.frontend.normalisation import Normalisation

NO_LABEL = -1  # of a frame that serves only as a neighbour
_RIDGE = 1e-3  # differences are sums of the neighbouring frames, so the scatter is singular


@dataclass(frozen=True, kw_only=True)
class SplicedFrames:
    """Frames that are spliced only when asked for, which spares all but one copy of each."""

    padded: np.ndarray  # the scaled utterances, each with its ends repeated
    centres: np.ndarray  # (n,) the rows that are labelled frames
    labels: np.ndarray  # (n,)
    offsets: tuple[int, ...]

    @classmethod
    def of(
        cls,
        utterances: Sequence[tuple[np.ndarray, np.ndarray]],
        scaling: Normalisation,
        offsets: tuple[int, ...],
    ) -> "SplicedFrames":
        """Scale and join utterances, each of which is its frames and their labels."""
        context_width = max(map(abs, offsets))
        padding = ((context_width, context_width), (0, 0))
        padded_frames, padded_labels = [], []
        for frames, labels in utterances:
            padded_frames.append(np.pad(scaling.apply(frames).astype(np.float32), padding, "edge"))
            padded_labels.append(np.pad(labels, context_width, constant_values=NO_LABEL))
        labels = np.concatenate(padded_labels)
        centres = np.flatnonzero(labels != NO_LABEL)
        return cls(
            padded=np.vstack(padded_frames),
            centres=centres,
            labels=labels[centres],
            offsets=offsets,
        )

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


def linear_discriminants(frames: SplicedFrames, rows: np.ndarray, count: int) -> np.ndarray:
    """Return the ``count`` directions with the most variance between classes (LDA), as columns.

    They solve the generalised eigenproblem B v = lambda T v, for the covariance B of the class
    means and the total covariance T. Each has unit total variance.
    """
    from scipy.linalg import eigh

    labels, dimension = frames.labels[rows], frames.dimension
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), dimension))
    products = np.zeros((dimension, dimension))
    for label in np.flatnonzero(sizes):
        own = frames[rows[labels == label]].astype(float)
        sums[label] = own.sum(axis=0)
        products += own.T @ own
    mean = sums.sum(axis=0) / len(rows)
    class_means = sums / np.maximum(sizes, 1)[:, None]
    between = sums.T @ class_means / len(rows) - np.outer(mean, mean)
    total = products / len(rows) - np.outer(mean, mean)
    with threadpool_limits(1):  # SciPy has a BLAS of its own, which has only now been loaded
        # With few classes, the trace of T makes the spare directions those that vary most.
        _, rising = eigh(between + 1e-6 * total, total + _RIDGE * np.eye(dimension))
    return np.asarray(rising[:, ::-1][:, :count])
