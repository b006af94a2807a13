"""Give each frame its neighbours' features too, and reduce them by a linear map."""

from dataclasses import dataclass

import numpy as np

_BLOCK_FRAMES = 4096
_LARGEST_OFFSET = 1000


def spliced(frames: np.ndarray, offsets: tuple[int, ...], rows: np.ndarray) -> np.ndarray:
    """Return, for each frame t in ``rows``, the frames at t + offsets side by side.

    An utterance's first and last frames are repeated.
    """
    neighbours = np.clip(rows[:, None] + np.array(offsets), 0, len(frames) - 1)
    return np.reshape(frames[neighbours], (len(rows), len(offsets) * frames.shape[1]))


@dataclass(frozen=True)
class Projection:
    """A linear map of the frames at some offsets from the present one."""

    offsets: tuple[int, ...]
    matrix: np.ndarray  # (offsets times input features, output features)

    def __post_init__(self) -> None:
        near = all(
            type(offset) is int and abs(offset) <= _LARGEST_OFFSET for offset in self.offsets
        )
        if not (self.offsets and near) or len(self.matrix) % len(self.offsets):
            raise ValueError("the offsets do not fit the projection")

    @property
    def input_dimension(self) -> int:
        return len(self.matrix) // len(self.offsets)

    def apply(self, frames: np.ndarray) -> np.ndarray:
        """Project the frames of one whole utterance."""
        projected = np.empty((len(frames), self.matrix.shape[1]), np.float32)
        for first in range(0, len(frames), _BLOCK_FRAMES):
            rows = np.arange(first, min(first + _BLOCK_FRAMES, len(frames)))
            projected[rows] = self.of_rows(frames, rows)
        return projected

    def of_rows(self, frames: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Project some of an utterance's frames.

        The sums are in float64, so that the order in which BLAS adds makes no difference.
        """
        return np.asarray(
            spliced(frames, self.offsets, rows).astype(float) @ self.matrix, np.float32
        )
