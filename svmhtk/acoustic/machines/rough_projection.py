"""A projection in 16-bit integers, for alignment. An output moves by a thousandth of its spread."""

import numpy as np

from svmhtk.frontend.projection import Projection
from svmhtk.runtime.aligned import aligned_matrix
from svmhtk.runtime.instruction_sets import kernels

_MOST_INPUT = 4095  # steps, to which the largest of one call's inputs is scaled


class RoughProjection:
    """The arrays of rough_projection.pxi."""

    def __init__(self, projection: Projection) -> None:
        self._offsets, (_, self._outputs) = np.array(projection.offsets), projection.matrix.shape
        by_offset = projection.matrix.reshape(len(self._offsets), -1, self._outputs)
        sizes, width = np.abs(projection.matrix), kernels.ROUGH_PANEL_OUTPUTS
        most_sum = 0.9 * 2**31 / _MOST_INPUT  # the rest is for rounding up
        self._step = max(sizes.sum(axis=0).max() / most_sum, sizes.max() / 32767, 1e-30)
        padding = ((0, 0), (0, by_offset.shape[1] % 2), (0, -self._outputs % width))
        whole = np.pad(np.rint(by_offset / self._step).astype("<i2"), padding)
        pairs = whole.reshape(-1, 2, whole.shape[2] // width, width).transpose(2, 0, 3, 1)
        self._pairs = (
            aligned_matrix(pairs.size // (2 * width), width).view(np.int32).reshape(pairs.shape[:3])
        )
        self._pairs[:] = np.ascontiguousarray(pairs).view("<i4")[..., 0]

    def apply(self, frames: np.ndarray) -> np.ndarray:
        """Project the frames of one whole utterance."""
        step = max(frames.max(initial=0), -frames.min(initial=0), 1e-30) / _MOST_INPUT
        whole = np.zeros((len(frames), frames.shape[1] + frames.shape[1] % 2), "<i2")
        with np.errstate(invalid="ignore"):  # the step carries a NaN on to the outputs
            whole[:, : frames.shape[1]] = np.rint(frames * np.float32(1 / step))
        panels, _, width = self._pairs.shape
        projected = np.empty((len(frames), panels * width), np.float32)
        kernels.project_roughly(
            whole.view("<i4"), self._offsets, self._pairs, step * self._step, projected
        )
        return projected[:, : self._outputs]
