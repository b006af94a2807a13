"""Give each frame its neighbours' features too, and reduce them by a linear map."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmhtk.runtime.aligned import aligned_matrix
from svmhtk.runtime.instruction_sets import kernels

_LARGEST_OFFSET = 1000


@dataclass(frozen=True)
class Projection:
    """A linear map of the frames at some offsets from the present one.

    An utterance's first and last frames are repeated.
    """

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

    def apply(self, frames: np.ndarray, span: slice = slice(None)) -> np.ndarray:
        """Project the frames of one whole utterance, or only a ``span`` of them, by its step."""
        first, end, step = span.indices(len(frames))
        panels, _, width = self._panels.shape
        projected = np.empty((len(range(first, end, step)), panels * width), np.float32)
        frames = np.ascontiguousarray(frames, np.float32)
        kernels.project(frames, np.array(self.offsets), self._panels, first, projected, step)
        return projected[:, : self.matrix.shape[1]]

    @cached_property
    def _panels(self) -> np.ndarray:
        """The matrix, cut into the groups of columns that projection.pxi takes."""
        (inputs, outputs), width = self.matrix.shape, kernels.PANEL_OUTPUTS
        padded = np.pad(self.matrix, ((0, 0), (0, -outputs % width)))
        panels = aligned_matrix(padded.size // width, width).reshape(-1, inputs, width)
        panels[:] = padded.reshape(inputs, -1, width).transpose(1, 0, 2)
        return panels
