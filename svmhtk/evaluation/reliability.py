"""How often a frame's likeliest class is right, at each level of confidence."""

from dataclasses import dataclass

import numpy as np

BINS = 10


@dataclass(frozen=True)
class Reliability:
    """Sums over the frames whose highest posterior falls in each tenth of [0, 1]."""

    frames: np.ndarray
    confidence: np.ndarray
    correct: np.ndarray

    @classmethod
    def of(cls, posteriors: np.ndarray, truth: np.ndarray) -> "Reliability":
        highest, right = posteriors.max(axis=1), posteriors.argmax(axis=1) == truth
        bins = np.minimum(highest * BINS, BINS - 1).astype(int)
        return cls(*(np.bincount(bins, weights, BINS) for weights in (None, highest, right)))

    def __add__(self, other: "Reliability") -> "Reliability":
        return Reliability(*(vars(self)[name] + sums for name, sums in vars(other).items()))

    @property
    def calibration_error(self) -> float:
        """The gap between confidence and accuracy, averaged over the frames' bins."""
        return float(np.abs(self.confidence - self.correct).sum() / self.frames.sum())
