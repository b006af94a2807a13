"""Carry any number of low-rank scores, s_j = u_j . h + b_j, through an unmodified HVite.

With unit variances, a Gaussian's log density is x . m - |m|^2 / 2, plus terms that are the same for
every state. So a frame is h and a zero. State j's mean is u_j and sqrt(max c - c_j), where
c_j = |u_j|^2 + 2 b_j, and its density is then s_j plus such terms.
"""

import math

import numpy as np

from svmhtk.formats.mmf import Gaussian


def encode_bottlenecks(bottlenecks: np.ndarray) -> np.ndarray:
    """Return the frames that HVite reads."""
    return np.pad(bottlenecks, ((0, 0), (0, 1)))


def low_rank_gaussians(weights: np.ndarray, bias: np.ndarray) -> list[Gaussian]:
    """Return the Gaussian of each state."""
    costs = np.square(weights, dtype=float).sum(axis=1) + 2 * bias
    means = np.column_stack([weights, np.sqrt(costs.max() - costs)])
    variance = np.ones(means.shape[1])
    gconst = len(variance) * math.log(2 * math.pi)
    return [Gaussian(mean=mean, variance=variance, gconst=gconst) for mean in means]
