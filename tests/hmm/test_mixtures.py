"""The compiled Gaussian mixtures against float64."""

import numpy as np
import oracles
import pytest

from svmhtk.formats.mmf import Gaussian, State
from svmhtk.hmm.mixtures import MixtureScorer


@pytest.mark.parametrize("frames", [1, 13, 300])
def test_mixtures_against_float64(simd, frames):
    rng = np.random.default_rng(frames)

    def component():
        return Gaussian(rng.normal(1e4, 3, 5), rng.uniform(0.01, 4, 5), rng.normal())

    states = [State([(w, component()) for w in rng.dirichlet([5] * size)]) for size in (1, 16, 3)]
    x = rng.normal(1e4, 6, (frames, 5))
    wanted = np.transpose([oracles.mixture_log_density(state.mixture, x) for state in states])
    np.testing.assert_allclose(np.vstack([*MixtureScorer(states).blocks(x)]), wanted, rtol=1e-9)
