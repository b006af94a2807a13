"""Estimate one state's mixture of Gaussians from the moments of its standardised frames."""

from typing import NamedTuple

import numpy as np

from svmhtk.formats.mmf import Gaussian, State

_FRAMES_PER_COMPONENT = 60
_PRIOR_FRAMES = 3.0  # of unit variance: they keep a scarce or constant state from collapsing
_LEAST_VARIANCE = 0.01
_SPLIT_DEVIATIONS = 0.2  # each half of a Gaussian moves this far from its mean, as in HHEd


class Mixture(NamedTuple):
    """Gaussians with diagonal covariances."""

    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimension)
    variances: np.ndarray

    def as_state(self) -> State:
        """Return the mixture as an MMF holds it."""
        gconsts = np.log(2 * np.pi * self.variances).sum(axis=1)
        gaussians = map(Gaussian, self.means, self.variances, gconsts)
        return State(list(zip(self.weights.tolist(), gaussians, strict=True)))


def grown(mixture: Mixture, *, components: int, frames: int) -> Mixture:
    """Split the heaviest Gaussians up to ``components``, as far as a state's ``frames`` allow."""
    while len(mixture.weights) < min(components, frames // _FRAMES_PER_COMPONENT):
        mixture = _split_heaviest(mixture)
    return mixture


def from_moments(moments: np.ndarray) -> Mixture:
    """Estimate a mixture from a row for each Gaussian, as ``moments.py`` adds them up."""
    moments = moments[moments[:, 0] >= min(1.0, moments[:, 0].max())]  # a frame's worth at least
    counts, (sums, squares) = moments[:, :1], np.hsplit(moments[:, 1:], 2)
    if not counts.any():  # so take the distribution of all the frames
        return Mixture(weights=np.ones(1), means=sums[:1], variances=np.ones_like(sums[:1]))
    means = sums / counts
    scatter = squares - counts * means**2
    variances = np.maximum((scatter + _PRIOR_FRAMES) / (counts + _PRIOR_FRAMES), _LEAST_VARIANCE)
    return Mixture(weights=counts[:, 0] / counts.sum(), means=means, variances=variances)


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
