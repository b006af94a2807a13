"""The dense search against the plain recursion, and against token passing where paths tie."""

import math

import numpy as np
import pytest
from helpers.random_systems import build_network, plain_best_score, random_system

from svmhtk import SvmhtkError
from svmhtk.decoding.dense_network import dense_network
from svmhtk.decoding.search import search, search_densely
from svmhtk.decoding.settings import SearchSettings


@pytest.mark.slow
def test_random_networks(simd):
    paths = irregular = 0
    for seed in range(500):
        rng = np.random.default_rng(seed)
        system, scores = random_system(rng), -5 * rng.random((rng.integers(1, 30), 6))
        scale, penalty, pronunciation_scale = rng.uniform([0, -3, 0], 3)
        if seed % 2:  # so that words which sound alike tie
            scale = pronunciation_scale = 0.0
        settings = SearchSettings(
            grammar_scale=scale, penalty=penalty, pronunciation_scale=pronunciation_scale
        )
        try:
            network = build_network(*system)
        except SvmhtkError:
            continue
        if (dense := dense_network(network)) is None:
            continue
        found = search_densely(network, dense.weighted(settings), scores, settings)
        assert found == search(network, scores, settings), seed
        wanted = plain_best_score(*system, scores, settings)
        assert (found.best.score if found else -math.inf) == pytest.approx(wanted, abs=1e-9), seed
        paths += bool(found)
        irregular += bool(found and len(dense.irregular_slots))
    assert paths > 100
    assert irregular > 50
