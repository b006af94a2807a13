"""Scores from an HTK model set's diagonal Gaussian mixtures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.formats.mmf import State
from svmhtk.runtime.instruction_sets import vector_kernels

_LEAST_WEIGHT = 1e-5  # HTK passes over lighter components
_IGNORING_GAIN = 1e-10  # that of a variance of 1e30 is less


@dataclass(frozen=True, kw_only=True)
class Mixtures:
    """The mixtures of some states, laid out for cython_ext/gaussians.pxi."""

    starts: np.ndarray  # of each state's components, and then their count
    constants: np.ndarray  # of each component
    terms: np.ndarray  # (components, features, 2)

    @classmethod
    def of(cls, states: Sequence[State]) -> "Mixtures":
        """Lay out the states, each of which becomes one column of scores."""
        mixtures = [
            [(weight, gaussian) for weight, gaussian in state.mixture if weight > _LEAST_WEIGHT]
            for state in states
        ]
        components = [component for mixture in mixtures for component in mixture]
        constants = [math.log(weight) - gaussian.gconst / 2 for weight, gaussian in components]
        # (x - mean)^2 / (2 variance) = (x gain - mean gain)^2
        gains = 1 / np.sqrt(2 * np.array([gaussian.variance for _, gaussian in components]))
        means = np.array([gaussian.mean for _, gaussian in components])
        return cls(
            starts=np.cumsum([0, *map(len, mixtures)], dtype=np.int32),
            constants=np.array(constants),
            terms=np.stack([gains, means * gains], axis=2),
        )

    @property
    def dimension(self) -> int:
        """The number of features in a frame."""
        return int(self.terms.shape[1])

    @property
    def means(self) -> np.ndarray:
        """The mean of each component."""
        return np.asarray(self.terms[:, :, 1] / self.terms[:, :, 0])

    @property
    def have_unit_variances(self) -> bool:
        """Whether all the variances are 1, as in the HMMs that carry low-rank scores."""
        return bool(np.allclose(self.terms[:, :, 0], math.sqrt(0.5)))

    @property
    def pass_scores_through(self) -> bool:
        """Whether each state has one Gaussian, at zero, which heeds only one of the features."""
        gains, scaled_means = self.terms.transpose(2, 0, 1)
        if not (len(self.starts) - 1 == len(self.constants) <= self.dimension > 1):
            return False
        return not scaled_means.any() and int((gains > _IGNORING_GAIN).sum()) == len(gains)


class MixtureScores:
    """The log densities of some frames. A state's are computed only if the search asks for them."""

    def __init__(self, mixtures: Mixtures, frames: np.ndarray) -> None:
        if frames.shape[1] != mixtures.dimension:
            raise ValueError(f"expected {mixtures.dimension} columns, found {frames.shape[1]}")
        self._mixtures = mixtures
        self._frames = frames

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, span: slice) -> "MixtureScores":
        return MixtureScores(self._mixtures, self._frames[span])

    def every_state(self) -> np.ndarray:
        """Return the log density of each state's best component, which is nearly its score."""
        gains, scaled_means = self._mixtures.terms.transpose(2, 1, 0)
        frames = self._frames.astype(float)
        logs = np.hstack([-(frames**2), 2 * frames]) @ np.vstack([gains**2, gains * scaled_means])
        logs += self._mixtures.constants - (scaled_means**2).sum(axis=0)
        return np.asarray(np.maximum.reduceat(logs, self._mixtures.starts[:-1], axis=1))

    def blocks(self) -> Iterator[tuple[np.ndarray, object]]:
        """Yield room for the scores of a few frames, with the capsule that fills its columns."""
        simd, mixtures = vector_kernels(), self._mixtures
        size = simd.MIXTURE_BLOCK_FRAMES
        room = np.zeros((size, len(mixtures.starts) - 1))
        block = simd.MixtureBlock(mixtures.terms, mixtures.constants, mixtures.starts, room)
        for first in range(0, len(self._frames), size):
            frames = np.ascontiguousarray(self._frames[first : first + size], np.float64)
            block.load(frames)
            yield room[: len(frames)], block.filler()
