"""N-best lists and word lattices, against enumeration and against HVite's own lattice."""

import math
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from helpers.random_systems import build_network, plain_best_score, random_system, rescore
from oracles import REFERENCE, TASK, accepted_sequences, assert_same_labels

from svmhtk import SvmhtkError
from svmhtk.decoding.durations import least_frames
from svmhtk.decoding.n_best import best_paths
from svmhtk.decoding.search import best_path, search
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_details import WordDetails
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.slf import Lattice, Link, Node, read_slf
from svmhtk.hmm.contexts import PhoneContexts

SCORES = [REFERENCE / "scores" / f"utt{number}.sco" for number in range(5)]
HMMS, WORDS = ("-H", TASK / "hmmdefs"), (TASK / "dict", TASK / "hmmlist")


def systems(count):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        system = random_system(rng)
        try:
            network = build_network(*system, keep_phones=True)
        except SvmhtkError:
            continue
        yield rng, system, network


def words_of(path):
    return tuple(word.pronunciation.word for word in path.words)


def routes(lattice, most_words):
    """Every walk from start to end, as its words and its summed link scores."""
    stack = [(0, (), 0.0)]
    while stack:
        node, words, total = stack.pop()
        words += (lattice.nodes[node].word,) * bool(lattice.nodes[node].word)
        if len(words) <= most_words:
            if node == len(lattice.nodes) - 1:
                yield words, total
            stack += [(k.end, words, total + k.language) for k in lattice.links if k.start == node]


@pytest.mark.slow
def test_alternatives_against_enumeration():
    """The word-pair approximation may miss a path, but never the best for a given last word."""
    competitors = 0
    for rng, (lattice, dictionary, topology), network in systems(700):
        scores = -5 * rng.random((rng.integers(2, 7), 6))
        scale, penalty, pronunciation_scale = rng.uniform([0, -3, 0], [3, 0, 3])
        settings = SearchSettings(
            grammar_scale=scale, penalty=penalty, pronunciation_scale=pronunciation_scale, tokens=50
        )
        best = best_path(network, scores, settings)
        found = search(network, scores, settings)
        assert (best is None) == (found is None)
        if not found:
            continue
        paths = list(islice(best_paths(found.lattice), 6))
        assert paths[0].score == pytest.approx(best.score, abs=1e-9)
        assert len(set(map(words_of, paths))) == len(paths)
        assert all(a.score >= b.score - 1e-9 for a, b in pairwise(paths))
        details = WordDetails(PhoneContexts(topology), scores, trace_states=True)
        for path in paths:  # each is a real path, with the score that it claims
            detailed = details.added_to(path, settings.grammar_scale)
            assert rescore(detailed, topology, scores, settings) == len(scores) or not path.words
        if max(len(path.words) for path in paths) > 5:
            continue
        exact = {}
        for words, language in routes(lattice, 6):
            chain = [Node(), *map(Node, words), Node()]
            line = Lattice(chain, [Link(n, n + 1, 0.0) for n in range(len(chain) - 1)])
            score = plain_best_score(line, dictionary, topology, scores, settings)
            score += settings.grammar_scale * language
            exact[words] = max(score, exact.get(words, -math.inf))
        assert all(path.score <= exact[words_of(path)] + 1e-9 for path in paths)
        for last, path in {words_of(path)[-1:]: path for path in reversed(paths)}.items():
            wanted = max(score for words, score in exact.items() if words[-1:] == last)
            assert path.score == pytest.approx(wanted, abs=1e-9)
            competitors += path is not paths[0]
    assert competitors > 10


@pytest.mark.parametrize("limits", [{}, {"beam": 4.0}, {"word_beam": 1.0, "most_models": 3}])
@pytest.mark.parametrize("tracing", [{}, {"trace_models": True, "trace_states": True}])
def test_one_lattice_search_also_gives_the_plain_best_path(limits, tracing):
    paths = 0
    for rng, _, network in systems(250):
        scores = -5 * rng.random((12, 6))
        plain = SearchSettings(**limits, **tracing)
        best = best_path(network, scores, plain)
        lattice = search(network, scores, replace(plain, tokens=4))
        assert (lattice.best if lattice else None) == best
        paths += best is not None
    assert paths > 20


def test_the_frames_needed_are_the_fewest_that_have_a_path():
    for _, _, network in systems(100):
        fits = (n for n in range(60) if best_path(network, np.zeros((n, 6)), SearchSettings()))
        assert least_frames(network) == next(fits, math.inf)


def test_loose_limits_change_nothing_and_tight_ones_never_gain():
    pruned = {"word_beam": 0, "most_models": 0}
    for rng, _, network in systems(150):
        scores, settings = -5 * rng.random((15, 6)), SearchSettings()
        if not (best := best_path(network, scores, settings)):
            continue
        assert best_path(network, scores, replace(settings, word_beam=1e4, most_models=99)) == best
        for name, value in (("word_beam", 0.01), ("most_models", 1)):
            path = best_path(network, scores, replace(settings, **{name: value}))
            assert not path or path.score <= best.score + 1e-9
            pruned[name] += not path or path.score < best.score - 1e-9
    assert min(pruned.values()) > 5


@pytest.mark.parametrize("detail", [[], ["-m"]])
def test_lattices_hold_the_best_path_and_read_back(svmhtk, detail):
    weights = ("-s", 2, "-p", -1, *detail)
    first = ("decode", *HMMS, "-w", TASK / "bigram.slf", *weights)
    svmhtk(*first, "-l", "*", "-i", "plain.mlf", *WORDS, *SCORES)
    svmhtk(*first, "-n", 4, "-z", "lat", "-l", "*", "-i", "lat/first.mlf", *WORDS, *SCORES)
    assert Path("lat/first.mlf").read_text() == Path("plain.mlf").read_text()
    again = ("decode", *HMMS, "-w", "-L", "lat", *weights, "-l", "*", "-i", "again.mlf")
    svmhtk(*again, *WORDS, *SCORES)
    assert_same_labels("again.mlf", "plain.mlf")
    assert ("d=:sil," in Path("lat/utt1.lat").read_text()) == bool(detail)


def test_links_agree_with_hvite(svmhtk):
    lattices = ["-n", "32", "-z", "lat", "-l", "."]
    svmhtk("decode", *HMMS, "-w", TASK / "bigram.slf", *lattices, *WORDS, SCORES[1])

    def links(lattice):
        ends = [(node.word, node.variant, node.time) for node in lattice.nodes]
        return {(ends[k.start], ends[k.end]): (k.acoustic, k.language) for k in lattice.links}

    ours, theirs = links(read_slf("utt1.lat")), links(read_slf(REFERENCE / "expected/utt1.lat"))
    for link, scores in theirs.items():
        assert ours[link] == pytest.approx(scores, abs=0.011)


def test_alternatives_are_sentences_of_the_grammar(svmhtk):
    network = REFERENCE / "expected/nested.slf"
    svmhtk("decode", *HMMS, "-w", network, "-n", "8", "5", "-m", "-i", "out.mlf", *WORDS, SCORES[1])
    alternatives = read_mlf("out.mlf")[0].transcription
    said = {tuple(k.auxiliary[0][0] for k in labels if k.auxiliary) for labels in alternatives}
    assert len(said) == 5
    assert said <= accepted_sequences(read_slf(network), max(map(len, said)))
