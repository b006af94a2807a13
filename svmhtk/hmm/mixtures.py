"""Scores from an HTK model set's diagonal Gaussian mixtures."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from svmhtk.formats.mmf import State
from svmhtk.runtime.instruction_sets import vector_kernels

_LEAST_WEIGHT = 1e-5  # HTK passes over lighter components
_BLOCK_FRAMES = 256


class MixtureScorer:
    """The mixtures of some states, laid out for cython_ext/gaussians.pxi."""

    def __init__(self, states: Sequence[State]) -> None:
        mixtures = [
            [(weight, gaussian) for weight, gaussian in state.mixture if weight > _LEAST_WEIGHT]
            for state in states
        ]
        components = [component for mixture in mixtures for component in mixture]
        self._starts = np.cumsum([0, *map(len, mixtures)], dtype=np.int32)
        self._constants = np.array(
            [math.log(weight) - gaussian.gconst / 2 for weight, gaussian in components]
        )
        # (x - mean)^2 / (2 variance) = (x gain - mean gain)^2
        gains = 1 / np.sqrt(2 * np.array([gaussian.variance for _, gaussian in components]))
        means = np.array([gaussian.mean for _, gaussian in components])
        self._terms = np.stack([gains, means * gains], axis=2)

    def blocks(self, frames: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the (frames, states) log densities, a block at a time."""
        if frames.shape[1] != self._terms.shape[1]:
            raise ValueError(f"expected {self._terms.shape[1]} columns, found {frames.shape[1]}")
        simd = vector_kernels()
        for first in range(0, len(frames), _BLOCK_FRAMES):
            block = np.ascontiguousarray(frames[first : first + _BLOCK_FRAMES], np.float64)
            scores = np.empty((len(block), len(self._starts) - 1))
            simd.score_mixtures(block, self._terms, self._constants, self._starts, scores)
            yield scores
