"""Estimate one state's mixture of Gaussians from its own frames, which are standardised."""

from typing import NamedTuple

import numpy as np

from svmhtk.formats.mmf import Gaussian, State
from svmhtk.training.sampling import thinned

_FRAMES_PER_COMPONENT = 60
_MOST_FRAMES = 10_000  # of a state, for one estimate
_PRIOR_FRAMES = 3.0  # of unit variance: they keep a scarce or constant state from collapsing
_LEAST_VARIANCE = 0.01
_EM_STEPS = 3
_SPLIT_DEVIATIONS = 0.2  # each half of a Gaussian moves this far from its mean, as in HHEd


class Mixture(NamedTuple):
    """Gaussians with diagonal covariances."""

    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimension)
    variances: np.ndarray

    @classmethod
    def flat(cls, dimension: int) -> "Mixture":
        """Return the distribution of all the frames."""
        return cls(
            weights=np.ones(1), means=np.zeros((1, dimension)), variances=np.ones((1, dimension))
        )

    def as_state(self) -> State:
        """Return the mixture as an MMF holds it."""
        gconsts = np.log(2 * np.pi * self.variances).sum(axis=1)
        gaussians = map(Gaussian, self.means, self.variances, gconsts)
        return State(list(zip(self.weights.tolist(), gaussians, strict=True)))


def reestimate(mixture: Mixture, frames: np.ndarray, *, components: int) -> Mixture:
    """Split the heaviest Gaussians up to ``components``, frames allowing, and then run EM."""
    if len(frames) == 0:
        return Mixture.flat(frames.shape[1])
    frames = thinned(frames, _MOST_FRAMES).astype(np.float64)
    mixture = grown(mixture, components=components, frames=len(frames))
    squares = frames**2
    for _ in range(_EM_STEPS if len(mixture.weights) > 1 else 1):
        mixture = _em_step(mixture, frames, squares)
    return mixture


def grown(mixture: Mixture, *, components: int, frames: int) -> Mixture:
    """Split the heaviest Gaussians up to ``components``, as far as a state's ``frames`` allow."""
    while len(mixture.weights) < min(components, frames // _FRAMES_PER_COMPONENT):
        mixture = _split_heaviest(mixture)
    return mixture


def from_moments(moments: np.ndarray) -> Mixture:
    """Estimate a mixture from a row for each Gaussian, as ``moments.py`` adds them up."""
    moments = moments[moments[:, 0] >= min(1.0, moments[:, 0].max())]
    sums, squares = np.hsplit(moments[:, 1:], 2)
    if not moments[:, 0].any():
        return Mixture.flat(sums.shape[1])
    return _from_sums(moments[:, :1], sums, squares)


def _split_heaviest(mixture: Mixture) -> Mixture:
    weights, means, variances = (values.copy() for values in mixture)
    heaviest = weights.argmax()
    nudge = _SPLIT_DEVIATIONS * np.sqrt(variances[heaviest])
    weights[heaviest] /= 2
    means[heaviest] -= nudge
    return Mixture(
        weights=np.append(weights, weights[heaviest]),
        means=np.vstack([means, means[heaviest] + 2 * nudge]),
        variances=np.vstack([variances, variances[heaviest]]),
    )


def _em_step(mixture: Mixture, frames: np.ndarray, squares: np.ndarray) -> Mixture:
    """Take one step of EM. A component with less than one frame's worth is dropped."""
    weights, means, variances = mixture
    constants = np.log(weights) - (np.log(variances) + means**2 / variances).sum(axis=1) / 2
    logs = frames @ (means / variances).T - squares @ (0.5 / variances).T + constants
    posteriors = np.exp(logs - logs.max(axis=1, keepdims=True))
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    occupancies = posteriors.sum(axis=0)
    posteriors = posteriors[:, occupancies >= min(1.0, occupancies.max())]

    counts = posteriors.sum(axis=0)[:, None]
    return _from_sums(counts, posteriors.T @ frames, posteriors.T @ squares)


def _from_sums(counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> Mixture:
    means = sums / counts
    scatter = squares - counts * means**2
    variances = np.maximum((scatter + _PRIOR_FRAMES) / (counts + _PRIOR_FRAMES), _LEAST_VARIANCE)
    return Mixture(weights=counts[:, 0] / counts.sum(), means=means, variances=variances)
