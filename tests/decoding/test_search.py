"""The compiled search against a plain recursion, on small random systems."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers.random_systems import build_network, plain_best_score, random_system, rescore

from svmhtk import SvmhtkError
from svmhtk.decoding.search import best_path
from svmhtk.decoding.settings import SearchSettings
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice, Link, Node
from svmhtk.hmm.topology import left_to_right


@pytest.mark.slow
def test_random_networks():
    outcomes = {"found": 0, "no path": 0, "empty cycle": 0}
    for seed in range(400):
        rng = np.random.default_rng(seed)
        system, scores = random_system(rng), -5 * rng.random((rng.integers(1, 20), 6))
        scale, penalty, pronunciation_scale = rng.uniform([0, -3, 0], 3)
        settings = SearchSettings(
            grammar_scale=scale,
            penalty=penalty,
            pronunciation_scale=pronunciation_scale,
            trace_states=True,
        )
        try:
            network = build_network(*system, keep_phones=True)
        except SvmhtkError as error:
            assert "at least one frame" in str(error)
            outcomes["empty cycle"] += 1
            continue
        path = best_path(network, scores, settings)
        wanted = plain_best_score(*system, scores, settings)
        assert (path.score if path else -math.inf) == pytest.approx(wanted, abs=1e-9), seed
        joined = best_path(build_network(*system), scores, replace(settings, trace_states=False))
        assert (joined.score if joined else -math.inf) == pytest.approx(wanted, abs=1e-9), seed
        outcomes["found" if path else "no path"] += 1
        if path:
            assert rescore(path, system[2], scores, settings) == len(scores)
    assert outcomes["found"] > 100
    assert min(outcomes.values()) > 5


def word_loop():
    topology = left_to_right([f"{word}_s{state}" for word in "abc" for state in (2, 3)], "")
    words = {word: [Pronunciation(word, word, 1.0, (word,), "")] for word in "abc"}
    pairs = [(0, 1), *((1, n) for n in (2, 3, 4)), *((n, 5) for n in (2, 3, 4)), (5, 1), (5, 6)]
    nodes = [Node(word) for word in (None, None, *"abc", None, None)]
    lattice = Lattice(nodes, [Link(*pair) for pair in pairs])
    return build_network(lattice, Dictionary("", words), topology, keep_phones=True), topology


def test_a_long_path_survives_record_collection():
    network, topology = word_loop()
    spoken = np.random.default_rng(0).integers(3, size=10_000)
    scores = -20.0 * (np.repeat(2 * spoken[:, None] + [0, 1], 2)[:, None] != np.arange(6))
    settings = SearchSettings(trace_states=True)
    path = best_path(network, scores, settings)
    assert ["abc".index(word.pronunciation.word) for word in path.words] == spoken.tolist()
    assert rescore(path, topology, scores, settings) == len(scores)


def test_the_beam_drops_a_late_winner():
    network, _ = word_loop()
    scores = np.array([[0, -99, -5, -99, -99, -99], [-99, -20, -99, 0, -99, -99]], float)
    for beam, word in ((math.inf, "b"), (7, "b"), (4, "a")):
        path = best_path(network, scores, SearchSettings(beam=beam))
        assert [visit.pronunciation.word for visit in path.words] == [word]
