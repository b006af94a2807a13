"""One layer of a low-rank machine: groups of RBF prototypes, and a linear bottleneck.

The input is cut into groups of a few features, and each group has prototypes p of its own. The
RBF kernel value exp(-|x - p|^2 / 2) of each is divided by the sum over its group, which gives its
*share*. With all the shares k, the bottleneck is B k.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmhtk.errors import require_shapes
from svmhtk.frontend.projection import Projection
from svmhtk.runtime.aligned import aligned_matrix
from svmhtk.runtime.instruction_sets import kernels

_BLOCK_FRAMES = 64
RowFunction = Callable[[np.ndarray], np.ndarray]


class Steps(NamedTuple):
    """The functions that a machine's rows pass through."""

    layers: Sequence[RowFunction]  # as ``LowRankLayer.bottlenecks``
    projections: Sequence[RowFunction]  # before each layer but the first
    interpolation: RowFunction | None


def kernel_shares(prototypes: np.ndarray, columns: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Fill ``out`` with each prototype's share. Both matrices are aligned, a frame to a column."""
    kernels.kernel_shares(prototypes, halved_norms(prototypes), columns, out)
    return out


def halved_norms(prototypes: np.ndarray) -> np.ndarray:
    """Return |p|^2 / 2 for each prototype."""
    return np.asarray(np.einsum("gpf,gpf->gp", prototypes, prototypes) / 2)


@dataclass(frozen=True, kw_only=True)
class LowRankLayer:
    """The parameters, all in float32."""

    projection: Projection | None = None  # from the layer below; the first layer's is the model's
    prototypes: np.ndarray  # (groups, prototypes of a group, features of a group)
    bottleneck: np.ndarray  # (rank, all prototypes)

    def __post_init__(self) -> None:
        """Check the arrays here, since the compiled kernels index with them unchecked."""
        groups, size, _ = self.prototypes.shape
        require_shapes(bottleneck=(self.bottleneck.shape, (self.rank, groups * size)))
        if self.projection:
            inputs = len(self.projection.offsets) * self.rank
            require_shapes(projection=(self.projection.matrix.shape, (inputs, self.dimension)))
        for array in (self.prototypes, self.bottleneck):
            if not array.size or not np.isfinite(array).all():
                raise ValueError("a layer is empty, or has NaN or infinity")

    @property
    def dimension(self) -> int:
        """The number of features in all the groups together."""
        groups, _, width = self.prototypes.shape
        return int(groups * width)

    @property
    def rank(self) -> int:
        """The number of values in the bottleneck."""
        return len(self.bottleneck)

    def bottlenecks(self, frames: np.ndarray) -> np.ndarray:
        """Return a row of B k for each row of the groups' features. It depends on no other row."""
        columns = aligned_matrix(self.dimension, _BLOCK_FRAMES)
        shares = aligned_matrix(self.bottleneck.shape[1], _BLOCK_FRAMES)
        columns[:] = 0
        rows = np.empty((len(frames), self.rank), np.float32)
        for first in range(0, len(frames), _BLOCK_FRAMES):
            block = frames[first : first + _BLOCK_FRAMES]
            columns[:, : len(block)] = block.T
            kernels.kernel_shares(self.prototypes, self.halved_norms, columns, shares)
            rows[first : first + len(block)] = self._narrowing.apply(shares.T[: len(block)])
        return rows

    @cached_property
    def halved_norms(self) -> np.ndarray:
        """|p|^2 / 2 for each prototype."""
        return halved_norms(self.prototypes)

    @cached_property
    def _narrowing(self) -> Projection:
        """B in our own kernel. BLAS would wake its threads for a stream's few rows."""
        return Projection((0,), self.bottleneck.T)
