"""A machine's layers with their products in 16-bit integers, for alignment.

That is twice as fast, and moves a score by some thousandths. Recognition does not use it, since
its scores are to be those that HVite is given.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from svmhtk.acoustic.machines.low_rank_layer import LowRankLayer, Steps
from svmhtk.acoustic.machines.rough_projection import RoughProjection
from svmhtk.acoustic.machines.scorer import OutputLayer
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.runtime.instruction_sets import kernels

_BATCH_PROTOTYPES = 96  # whose products are summed in registers


class RoughLayer:
    """The arrays of rough_bottlenecks.pxi, with any ``scaling`` of the input built in."""

    def __init__(self, layer: LowRankLayer, scaling: Normalisation | None = None) -> None:
        groups, size, _ = layer.prototypes.shape
        scaling = scaling or Normalisation.identity(layer.dimension)
        self.prototypes, self.halved_norms = layer.prototypes, layer.halved_norms
        self.gains = scaling.gain.astype(np.float32)
        self.offsets = (scaling.offset - scaling.origin * scaling.gain).astype(np.float32)

        # A group's shares sum to 1, so a unit is at most the sum of its groups' largest weights.
        weights = layer.bottleneck.reshape(layer.rank, groups, size)
        largest = np.abs(weights).max(axis=2) + 1e-30
        most_steps = 0.9 * 2**31 / kernels.ROUGH_WHOLE_SHARE  # the rest is for rounding up
        step = np.maximum(largest.sum(axis=1) / most_steps, largest.max(axis=1) / 32767)
        self.steps = (step / kernels.ROUGH_WHOLE_SHARE).astype(np.float32)

        units, batch = kernels.ROUGH_UNITS, min(groups, max(1, _BATCH_PROTOTYPES // size))
        whole = np.rint(weights / step[:, None, None]).astype("<i2")
        padded = np.pad(whole, ((0, -layer.rank % units), (0, -groups % batch), (0, size % 2)))
        pairs = padded.view("<i4").reshape(len(padded) // units, units, -(-groups // batch), -1)
        self.weights = np.ascontiguousarray(pairs.transpose(2, 0, 3, 1), np.int32)

    def bottlenecks(self, frames: np.ndarray) -> np.ndarray:
        """Return a row of B k for each row of ``frames``, which have not been scaled."""
        if frames.shape[1] != len(self.gains):
            raise ValueError(f"expected frames of {len(self.gains)} values, found {frames.shape}")
        frames = np.asarray(frames, np.float32)
        rows = np.empty((len(frames), len(self.steps)), np.float32)
        kernels.rough_bottlenecks(self, frames, rows)
        return rows


def rough_steps(
    layers: Sequence[LowRankLayer], interpolation: Projection | None, scaling: Normalisation
) -> Steps:
    """Return a machine's steps in 16 bits. ``scaling`` is that of the first layer's input."""
    return Steps(
        layers=[
            RoughLayer(one, None if n else scaling).bottlenecks for n, one in enumerate(layers)
        ],
        projections=[RoughProjection(one.projection).apply for one in layers if one.projection],
        interpolation=RoughProjection(interpolation).apply if interpolation else None,
    )


class RoughOutputLayer(OutputLayer):
    """An output layer whose scores of all the states at once come from 16-bit products."""

    def every_state(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self._rough.apply(rows) + self.bias)

    @cached_property
    def _rough(self) -> RoughProjection:
        return RoughProjection(Projection((0,), self.weights.T))
