"""A low-rank machine with its bottleneck in 16-bit integers, for alignment.

That is twice as fast, and moves a score by some thousandths. Recognition does not use it, since
its scores are to be those that HVite is given.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from svmhtk.frontend.normalisation import Normalisation
from svmhtk.runtime.instruction_sets import kernels

if TYPE_CHECKING:
    from svmhtk.acoustic.machines.low_rank import LowRankMachine


class RoughLowRankMachine:
    """The arrays of rough_bottlenecks.pxi, with the input's ``scaling`` built in."""

    def __init__(self, machine: LowRankMachine, scaling: Normalisation) -> None:
        groups, size, _ = machine.prototypes.shape
        self.prototypes = machine.prototypes
        self.halved_norms = np.einsum("gpf,gpf->gp", self.prototypes, self.prototypes) / 2
        self.gains = scaling.gain.astype(np.float32)
        self.offsets = (scaling.offset - scaling.origin * scaling.gain).astype(np.float32)

        # A group's shares sum to 1, so a unit is at most the sum of its groups' largest weights.
        weights = machine.bottleneck.reshape(machine.rank, groups, size)
        largest = np.abs(weights).max(axis=2) + 1e-30
        most_steps = 0.9 * 2**31 / kernels.ROUGH_WHOLE_SHARE  # the rest is for rounding up
        step = np.maximum(largest.sum(axis=1) / most_steps, largest.max(axis=1) / 32767)
        self.steps = (step / kernels.ROUGH_WHOLE_SHARE).astype(np.float32)

        units = kernels.ROUGH_UNITS
        whole = np.rint(weights / step[:, None, None]).astype("<i2")
        padded = np.pad(whole, ((0, -machine.rank % units), (0, 0), (0, size % 2)))
        pairs = padded.view("<i4").reshape(len(padded) // units, units, groups, -1)
        self.weights = np.ascontiguousarray(pairs.transpose(2, 0, 3, 1), np.int32)

    def bottlenecks(self, frames: np.ndarray) -> np.ndarray:
        """Return a row of h for each row of float32 ``frames``, which have not been scaled."""
        if frames.shape[1] != len(self.gains):
            raise ValueError(f"expected frames of {len(self.gains)} values, found {frames.shape}")
        rows = np.empty((len(frames), len(self.steps)), np.float32)
        kernels.rough_bottlenecks(self, frames, rows)
        return rows
