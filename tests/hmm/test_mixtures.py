"""The compiled Gaussian mixtures against float64."""

import numpy as np
import oracles
import pytest
from helpers.random_systems import build_network

from svmhtk.decoding.search import best_path
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.mmf import Gaussian, State
from svmhtk.hmm.mixtures import Mixtures
from svmhtk.hmm.topology import left_to_right


@pytest.mark.parametrize("frames", [1, 13, 300])
def test_mixtures_against_float64(simd, frames):
    rng = np.random.default_rng(frames)

    def component():
        return Gaussian(rng.normal(1e4, 3, 5), rng.uniform(0.01, 4, 5), rng.normal())

    states = [State([(w, component()) for w in rng.dirichlet([5] * size)]) for size in (1, 16, 3)]
    x = rng.normal(1e4, 6, (frames, 5))
    wanted = np.transpose([oracles.mixture_log_density(state.mixture, x) for state in states])

    # Scores exist only once a search has asked for them, so search through each state in turn.
    scores = Mixtures.of(states).scores(x)
    dictionary = Dictionary(
        "", {name: [Pronunciation(name, name, 1, (name,), "")] for name in "abc"}
    )
    topology = left_to_right("abc", "", self_loops=np.full(3, 0.5))
    for column, name in enumerate("abc"):
        network = build_network(transcript_network([name], ""), dictionary, topology)
        ends = range(1, frames + 1)
        totals = [best_path(network, scores[:end], SearchSettings()).score for end in ends]
        each = np.diff(totals, prepend=0) - np.log(0.5)
        np.testing.assert_allclose(each, wanted[:, column], rtol=1e-9)
