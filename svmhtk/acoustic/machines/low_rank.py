"""A prototype machine for thousands of classes: kernels, a linear bottleneck, then the classes.

The input is cut into groups of a few features, and each group has prototypes p of its own. The
RBF kernel value exp(-|x - p|^2 / 2) of each is divided by the sum over its group, which gives its
*share*. With all the shares k, the bottleneck is h = B k, and class j has the output u_j . h + b_j.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from svmhtk.acoustic.machines.low_rank_scorer import LowRankScorer
from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch, require_shapes
from svmhtk.runtime.aligned import aligned_matrix
from svmhtk.runtime.instruction_sets import kernels

if TYPE_CHECKING:
    from svmhtk.acoustic.model import LowRankModel

_BLOCK_FRAMES = 128
_HALF_PRECISION_ARRAYS = ("prototypes", "bottleneck", "weights")


def kernel_shares(prototypes: np.ndarray, columns: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Fill ``out`` with each prototype's share. Both matrices are aligned, a frame to a column."""
    halved_norms = np.einsum("gpf,gpf->gp", prototypes, prototypes) / 2
    kernels.kernel_shares(prototypes, halved_norms, columns, out)
    return out


@dataclass(frozen=True, kw_only=True)
class LowRankMachine:
    """The parameters, all in float32."""

    type: ClassVar[str] = "low-rank prototypes"
    plain_method: ClassVar[str] = "softmax"
    has_expansion: ClassVar[bool] = False
    takes_scores: ClassVar[bool] = False

    prototypes: np.ndarray  # (groups, prototypes of a group, features of a group)
    bottleneck: np.ndarray  # (rank, all prototypes)
    weights: np.ndarray  # (classes, rank)
    bias: np.ndarray  # (classes,)

    def __post_init__(self) -> None:
        """Check the arrays here, since the compiled kernels index with them unchecked."""
        groups, size, _ = self.prototypes.shape
        require_shapes(
            bottleneck=(self.bottleneck.shape, (self.rank, groups * size)),
            weights=(self.weights.shape, (self.bias.size, self.rank)),
            bias=(self.bias.shape, (self.bias.size,)),
        )
        for name in (*_HALF_PRECISION_ARRAYS, "bias"):
            if not (array := getattr(self, name)).size or not np.isfinite(array).all():
                raise ValueError(f"{name} is empty, or has NaN or infinity")

    @property
    def dimension(self) -> int:
        """The number of features in all the groups together."""
        groups, _, width = self.prototypes.shape
        return int(groups * width)

    @cached_property
    def rank(self) -> int:
        """The number of values in the bottleneck."""
        return len(self.bottleneck)

    @property
    def class_labels(self) -> tuple[int, ...]:
        """The classes count from 1, and all have outputs."""
        return tuple(range(1, len(self.bias) + 1))

    def require_support_for(self, method: str, source: str) -> None:
        """Refuse every scoring method but the softmax."""
        if method != self.plain_method:
            raise mismatch(source, "--method softmax for a low-rank machine", method)

    def scorer(self, model: "LowRankModel", options: ScoringOptions) -> LowRankScorer:
        """Return the scorer of the model that has this machine."""
        return LowRankScorer(model, options)

    def bottlenecks(self, frames: np.ndarray) -> np.ndarray:
        """Return a row of h for each row of ``frames``.

        Every block has the same shape, so that a frame's result depends on no other frame.
        """
        columns = aligned_matrix(self.dimension, _BLOCK_FRAMES)
        shares = aligned_matrix(self.bottleneck.shape[1], _BLOCK_FRAMES)
        columns[:] = 0
        rows = np.empty((len(frames), self.rank), np.float32)
        for first in range(0, len(frames), _BLOCK_FRAMES):
            block = frames[first : first + _BLOCK_FRAMES]
            columns[:, : len(block)] = block.T
            products = self.bottleneck @ kernel_shares(self.prototypes, columns, shares)
            rows[first : first + len(block)] = products.T[: len(block)]
        return rows

    def summary(self) -> dict[str, object]:
        """Return the machine's rows in the output of ``info``."""
        groups, size, width = self.prototypes.shape
        return {
            "Machines": f"{len(self.bias)} outputs of {groups * size} {self.type}",
            "Kernel": f"rbf, normalised within each of {groups} groups of {width} features",
            "Support vectors": groups * size,
            "Bottleneck": self.rank,
        }

    def stored(self) -> StoredMachine:
        """Return what a model file must keep. Half precision is enough for the large matrices."""
        arrays = {name: getattr(self, name).astype(np.float16) for name in _HALF_PRECISION_ARRAYS}
        return StoredMachine({"type": self.type}, arrays | {"bias": self.bias})

    @classmethod
    def restored(cls, stored: StoredMachine) -> "LowRankMachine":
        """Rebuild a machine from a model file."""
        names = (*_HALF_PRECISION_ARRAYS, "bias")
        return cls(**{name: stored.arrays[name].astype(np.float32) for name in names})
