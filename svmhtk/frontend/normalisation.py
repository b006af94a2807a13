"""The scaling that features get before a machine sees them."""

from dataclasses import dataclass

import numpy as np

from svmhtk.formats.ranges import Ranges

RANGES = "svm-scale ranges"  # one source of a scaling


@dataclass(frozen=True)
class Normalisation:
    """The map (x - origin) * gain + offset for each feature, in float64."""

    source: str  # how the scaling was given, for display
    origin: np.ndarray
    gain: np.ndarray
    offset: np.ndarray

    @classmethod
    def identity(cls, dimension: int) -> "Normalisation":
        return cls(
            source="none",
            origin=np.zeros(dimension),
            gain=np.ones(dimension),
            offset=np.zeros(dimension),
        )

    @classmethod
    def standardising(cls, mean: np.ndarray, variance: np.ndarray) -> "Normalisation":
        return cls(
            source="mean and variance",
            origin=mean,
            gain=1 / np.sqrt(variance),
            offset=np.zeros_like(mean),
        )

    @classmethod
    def from_ranges(cls, ranges: Ranges, dimension: int, first_index: int) -> "Normalisation":
        """Scale as svm-scale does: without clipping, and zeroing constant or unlisted features."""
        origin, gain, offset = np.zeros((3, dimension))
        for index, (low, high) in ranges.extremes.items():
            if high > low:
                column = index - first_index
                origin[column] = low
                offset[column] = ranges.lower
                gain[column] = (ranges.upper - ranges.lower) / (high - low)
        return cls(source=RANGES, origin=origin, gain=gain, offset=offset)

    def as_ranges(self, first_index: int) -> Ranges:
        """Return the same scaling for svm-scale, as the values that become -1 and 1."""
        extremes = {}
        for column in np.flatnonzero(self.gain).tolist():
            low, high = ([-1, 1] - self.offset[column]) / self.gain[column] + self.origin[column]
            extremes[first_index + column] = (float(low), float(high))
        return Ranges(lower=-1.0, upper=1.0, extremes=extremes)

    def apply(self, frames: np.ndarray) -> np.ndarray:
        return np.asarray((frames - self.origin) * self.gain + self.offset)

    def invert(self, scaled: np.ndarray) -> np.ndarray:
        """Return frames that ``apply`` takes to these. A feature with no gain gets its origin."""
        zeros = np.zeros(scaled.shape)
        moved = np.divide(scaled - self.offset, self.gain, zeros, where=self.gain != 0)
        return np.asarray(self.origin + moved)
