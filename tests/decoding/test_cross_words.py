"""Networks with cross-word contexts, against the enumeration of all their paths."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from helpers.triphones import COLUMNS, chain_score, models_of, random_triphones, random_words

from svmhtk import SvmhtkError
from svmhtk.decoding.expansion import expand_network
from svmhtk.decoding.n_best import best_paths
from svmhtk.decoding.search import best_path, search
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_details import WordDetails
from svmhtk.formats.slf import Lattice, Link, Node
from svmhtk.hmm.contexts import ContextExpansion, PhoneContexts

SIDES = [("left", "right"), ("left", "right"), ("left",), ("right",)]


def random_case(seed):
    rng = np.random.default_rng(seed)
    topology = random_triphones(rng, SIDES[seed % len(SIDES)])
    phones, odds = ["a", "b", "c", "sil", "sp", "noise"], [0.22, 0.22, 0.22, 0.1, 0.17, 0.07]
    dictionary = random_words(rng, phones, odds, lengths=[0.05, 0.4, 0.3, 0.15, 0.1])
    count = rng.integers(3, 7)
    nodes = [Node(rng.choice([*dictionary.words, None, None])) for _ in range(count)]
    pairs = [(n, n + 1) for n in range(count - 1)]
    pairs += [(rng.integers(count - 1), rng.integers(1, count)) for _ in range(3)]
    lattice = Lattice(nodes, [Link(int(a), int(b), -rng.random()) for a, b in pairs])
    scores = -5 * rng.random((rng.integers(1, 7), COLUMNS))
    scale, penalty, pronunciation_scale = rng.uniform([0, -3, 0], 3)
    settings = SearchSettings(
        grammar_scale=scale, penalty=penalty, pronunciation_scale=pronunciation_scale
    )
    return lattice, dictionary, topology, scores, settings, ["", "sil"][rng.integers(2)]


def walks(lattice, dictionary, frames):
    """Each string of pronunciations that fits the frames, and its best sum of link scores."""
    best, seen, stack = {}, {}, [(0, (), 0.0)]
    while stack:
        node, said, total = stack.pop()
        word = lattice.nodes[node].word
        for longer in [(*said, entry) for entry in dictionary.words[word]] if word else [said]:
            needed = sum(phone != "sp" for entry in longer for phone in entry.phones)
            if needed > frames or len(longer) > 12 or seen.get((node, longer), -99) >= total:
                continue
            seen[node, longer] = total
            if node == len(lattice.nodes) - 1:
                best[longer] = total
            stack += [(k.end, longer, total + k.language) for k in lattice.links if k.start == node]
    return best


def exact_score(said, language, topology, scores, settings, edge):
    models = models_of([phone for entry in said for phone in entry.phones], topology, edge)
    costs = sum(
        settings.penalty + settings.pronunciation_scale * math.log(e.probability) for e in said
    )
    return chain_score(models, topology, scores) + costs + settings.grammar_scale * language


def cases(count):
    for seed in range(count):
        lattice, dictionary, topology, scores, settings, edge = random_case(seed)
        contexts = PhoneContexts(topology, ContextExpansion.CROSS_WORD)
        try:
            expand_network(lattice, dictionary, PhoneContexts(topology))
        except SvmhtkError as error:
            assert "at least one frame" in str(error)
            continue
        exact = {
            said: exact_score(said, language, topology, scores, settings, edge)
            for said, language in walks(lattice, dictionary, len(scores)).items()
        }
        yield (lattice, dictionary, contexts), scores, settings, edge, exact


@pytest.mark.slow
def test_the_best_path_is_that_of_brute_force():
    found = 0
    for system, scores, settings, edge, exact in cases(500):
        wanted = max(exact.values(), default=-math.inf)
        joined = best_path(expand_network(*system, edge=edge), scores, settings)
        assert (joined.score if joined else -math.inf) == pytest.approx(wanted, abs=1e-9)
        if not joined:
            continue
        found += 1
        traced = replace(settings, trace_models=True)
        path = best_path(expand_network(*system, edge=edge, keep_phones=True), scores, traced)
        said = tuple(word.pronunciation for word in path.words)
        assert path.score == pytest.approx(wanted, abs=1e-9)
        assert exact[said] == pytest.approx(wanted, abs=1e-9)
        phones = [phone for entry in said for phone in entry.phones]
        names = [model.name for word in path.words for model in word.models]
        assert names == models_of(phones, system[2].topology, edge)
    assert found > 200


@pytest.mark.parametrize("competitors", [{"tokens": 20}, {"lattice_beam": 30.0}])
def test_competitors_are_real_paths_with_the_right_models(competitors):
    others = 0
    for system, scores, settings, edge, exact in cases(250):
        found = search(expand_network(*system, edge=edge), scores, replace(settings, **competitors))
        if not found:
            continue
        details = WordDetails(system[2], scores, trace_states=False, edge=edge)
        paths = list(islice(best_paths(found.lattice), 5))
        assert paths[0].score == pytest.approx(max(exact.values()), abs=1e-9)
        others += len(paths) - 1
        for path in paths:
            assert path.score <= exact[tuple(word.pronunciation for word in path.words)] + 1e-9
        for visits, acoustic in zip(
            details.of_arcs(found.lattice), found.lattice.acoustic, strict=True
        ):
            assert sum(visit.score for visit in visits) >= acoustic - 1e-4
    assert others > 50
