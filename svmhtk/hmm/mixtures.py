"""Scores from an HTK model set's diagonal Gaussian mixtures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from svmhtk.formats.mmf import State
from svmhtk.hmm.state_scores import ScoresOnDemand
from svmhtk.runtime.instruction_sets import kernels

_LEAST_WEIGHT = 1e-5  # HTK passes over lighter components
_IGNORING_GAIN = 1e-10  # that of a variance of 1e30 is less


@dataclass(frozen=True, kw_only=True)
class Mixtures:
    """The mixtures of some states, laid out for cython_ext/scoring/gaussians.pxi."""

    input_type: ClassVar[type] = np.float64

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
    def state_count(self) -> int:
        """The number of states."""
        return len(self.starts) - 1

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

    def every_state(self, rows: np.ndarray) -> np.ndarray:
        """Return the log density of each state's best component, which is nearly its score."""
        gains, scaled_means = self.terms.transpose(2, 1, 0)
        frames = rows.astype(float)
        logs = np.hstack([-(frames**2), 2 * frames]) @ np.vstack([gains**2, gains * scaled_means])
        logs += self.constants - (scaled_means**2).sum(axis=0)
        return np.asarray(np.maximum.reduceat(logs, self.starts[:-1], axis=1))

    def of_states(self, states: np.ndarray) -> "Mixtures":
        """Return the mixtures of only some states."""
        kept = [np.arange(self.starts[state], self.starts[state + 1]) for state in states]
        components = np.concatenate(kept)
        return Mixtures(
            starts=np.cumsum([0, *map(len, kept)], dtype=np.int32),
            constants=self.constants[components],
            terms=self.terms[components],
        )

    def smoothed(self) -> "Mixtures":
        """Return themselves, since a frame's density knows nothing of its neighbours."""
        return self

    def block(self, frames: int) -> tuple[object, np.ndarray]:
        """Return a compiled block that fills columns on demand, and the scores that it fills."""
        out = np.zeros((frames, len(self.starts)))
        return kernels.MixtureBlock(self.terms, self.constants, self.starts, out), out

    def scores(self, frames: np.ndarray) -> ScoresOnDemand:
        """Return the log densities of some frames."""
        if frames.shape[1] != self.dimension:
            raise ValueError(f"expected {self.dimension} columns, found {frames.shape[1]}")
        return ScoresOnDemand(self, frames)
