"""The search with an n-gram, against the enumeration of all sentences."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pytest
from helpers.ngrams import as_arpa, random_ngrams, sentence_logs
from helpers.triphones import COLUMNS, chain_score, models_of, random_triphones, random_words

from svmhtk.decoding.confidences import with_confidences
from svmhtk.decoding.n_best import best_paths
from svmhtk.decoding.prefix_tree import build_prefix_tree
from svmhtk.decoding.search import RunningSearch, search
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.vocabulary import common_vocabulary
from svmhtk.decoding.word_details import WordDetails
from svmhtk.hmm.contexts import ContextExpansion, PhoneContexts

PAUSES = ["sil", "sp"]


class Case:
    def __init__(self, seed, most_frames=5):
        rng = np.random.default_rng(seed)
        self.topology = random_triphones(rng)
        self.dictionary = random_words(
            rng, ["a", "b", "c", "noise"], [0.3, 0.3, 0.3, 0.1], lengths=[0, 0.4, 0.3, 0.2, 0.1]
        )
        # The language model lacks Z, and the dictionary lacks V.
        self.ngrams = random_ngrams(rng, "VWXY", order=1 + seed % 4)
        expansion = ContextExpansion.NONE if seed % 5 == 0 else ContextExpansion.CROSS_WORD
        self.contexts = PhoneContexts(self.topology, expansion)
        self.edge = self.contexts.edge_context("sil")
        self.scores = -5 * rng.random((rng.integers(1, most_frames + 1), COLUMNS))
        scale, penalty, pronunciation_scale = rng.uniform([0, -1, 0], [1.5, 4, 2])
        self.settings = SearchSettings(
            grammar_scale=scale, penalty=penalty, pronunciation_scale=pronunciation_scale
        )
        model = as_arpa(self.ngrams).parse()
        vocabulary = common_vocabulary(self.dictionary, model, PAUSES)
        self.network = build_prefix_tree(
            model, vocabulary, self.contexts, pauses=PAUSES, edge=self.edge
        )

    def search(self, **changes):
        return search(self.network, self.scores, replace(self.settings, **changes))

    def sentences(self, said=(), phones=(), may_pause=True):
        """Every string of pronunciations and pauses that fits the frames, with its phones."""
        if len(phones) > len(self.scores):
            return
        yield said, phones
        for pause in PAUSES if may_pause else ():
            yield from self.sentences(said, (*phones, pause), may_pause=False)
        for word in "WXY":
            for entry in self.dictionary.words[word]:
                yield from self.sentences((*said, entry), phones + entry.phones)

    def models(self, phones):
        if self.contexts.cross_words:
            return models_of(phones, self.topology, self.edge)
        return [self.topology.physical_of[phone] for phone in phones]

    def exact_scores(self):
        """The best score of each string of words."""
        settings, best = self.settings, defaultdict(lambda: -math.inf)
        for said, phones in self.sentences():
            words = tuple(entry.word for entry in said)
            score = chain_score(self.models(phones), self.topology, self.scores, may_skip=False)
            score += settings.grammar_scale * sum(sentence_logs(self.ngrams, words))
            for entry in said:
                score += settings.penalty + settings.pronunciation_scale * math.log(
                    entry.probability
                )
            best[words] = max(best[words], score)
        return best


@pytest.mark.slow
def test_the_best_path_is_that_of_brute_force():
    lengths = set()
    for seed in range(160):
        case = Case(seed)
        exact, best = case.exact_scores(), case.search().best
        # The look-ahead and the n-grams are float32.
        assert best.score == pytest.approx(max(exact.values()), abs=1e-4), seed
        assert exact[tuple(best.dictionary_words())] == pytest.approx(best.score, abs=1e-4)
        lengths.add(len(best.dictionary_words()))

        with_lattice = case.search(lattice_beam=50.0)
        assert with_lattice.best == best
        paths = list(islice(best_paths(with_lattice.lattice), 8))
        assert len({tuple(path.dictionary_words()) for path in paths}) == len(paths)
        assert all(a.score >= b.score - 1e-9 for a, b in pairwise(paths))
        assert all(p.score <= exact[tuple(p.dictionary_words())] + 1e-4 for p in paths)
    assert lengths >= {0, 1, 2, 3, 4}


@pytest.mark.slow
def test_every_lattice_path_has_its_true_language_and_acoustic_scores():
    paths = 0
    for seed in range(60):
        case = Case(seed, most_frames=25)
        lattice = case.search(lattice_beam=6.0).lattice
        details = WordDetails(case.contexts, case.scores, trace_states=False, edge=case.edge)
        for path in islice(best_paths(lattice), 10):
            paths += 1
            *wanted, ending = sentence_logs(case.ngrams, path.dictionary_words())
            words = [word for word in path.words if word.pronunciation.word]
            assert [word.language for word in words] == pytest.approx(wanted, abs=1e-4)
            last = path.words[-1].left_at
            assert path.score - last == pytest.approx(
                case.settings.grammar_scale * ending, abs=1e-4
            )

            detailed = details.added_to(path, case.settings.grammar_scale)
            phones = [phone for word in path.words for phone in word.pronunciation.phones]
            names = [model.name for word in detailed.words for model in word.models]
            assert names == case.models(phones)
        for visits, acoustic in zip(details.of_arcs(lattice), lattice.acoustic, strict=True):
            assert sum(visit.score for visit in visits) >= acoustic - 1e-3
    assert paths > 300


def all_paths(lattice, node=None):
    node = len(lattice.words) - 1 if node is None else node
    if node == 0:
        yield []
    for arc in np.flatnonzero(lattice.targets == node):
        for earlier in all_paths(lattice, lattice.sources[arc]):
            yield [*earlier, arc]


@pytest.mark.slow
def test_rescoring_and_confidences_against_all_of_a_lattices_paths():
    doubts = 0
    for seed in range(60):
        case = Case(seed, most_frames=7)
        best, lattice = case.search(lattice_beam=4.0)
        paths = [lattice.path(arcs, lattice.gains) for arcs in all_paths(lattice)]

        def rescored(path, case=case):
            words = path.dictionary_words()
            language = sum(sentence_logs(case.ngrams, words))
            change = (3 - case.settings.grammar_scale) * language
            return path.score + change + (-2 - case.settings.penalty) * len(words)

        found = lattice.best_under(grammar_scale=3, penalty=-2)
        assert found.score == pytest.approx(max(map(rescored, paths)), abs=1e-3)

        weights = np.exp(np.array([path.score for path in paths]) / 2)
        for word in with_confidences(best, lattice, balance=1).words:

            def says_it(path, frame, word=word):
                (there,) = (other for other in path.words if other.start <= frame < other.end)
                return there.pronunciation.word == word.pronunciation.word

            shares = [
                weights[[says_it(path, frame) for path in paths]].sum() / weights.sum()
                for frame in range(word.start, word.end)
            ]
            assert word.confidence == pytest.approx(min(max(shares), 0.99), abs=1e-9)
            doubts += word.confidence < 0.9
    assert doubts > 20


@pytest.mark.slow
def test_collecting_records_keeps_the_best_path_and_its_competitors():
    case = Case(7)
    case.scores = -5 * np.random.default_rng(0).random((20_000, COLUMNS))
    plain, (best, lattice) = case.search().best, case.search(lattice_beam=3.0)
    assert best == plain
    assert next(best_paths(lattice)).score == pytest.approx(best.score, abs=1e-6)
    assert len(lattice.sources) > 2 * len(best.words)
    language = sum(word.language for word in best.words)
    words = best.dictionary_words()
    marked = ["<s>", *words]
    wanted = sum(
        sentence_logs(case.ngrams, marked[max(1, n - 4) : n + 1])[-2] for n in range(1, len(marked))
    )
    assert language == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize("limit", [{"beam": 3.0}, {"word_beam": 0.1}, {"most_models": 2}])
def test_pruning_never_gains_and_sometimes_loses(limit):
    losses = 0
    for seed in range(40):
        case = Case(seed, most_frames=25)
        exact, pruned = case.search().best, case.search(**limit)
        assert not pruned or pruned.best.score <= exact.score + 1e-4
        losses += not pruned or pruned.best.score < exact.score - 1e-4
        loose = {name: type(value)(1000 * value) for name, value in limit.items()}
        assert case.search(**loose).best == exact
    assert losses > 3


@pytest.mark.parametrize("seed", range(8))
def test_a_search_that_is_fed_in_parts_finds_the_same_path(seed):
    case = Case(seed, most_frames=40)
    settings = replace(case.settings, beam=6.0, word_beam=1.0)
    running = RunningSearch(case.network, settings)
    for part in np.split(case.scores, [0, 1, 2, 2, 9]):
        running.feed(part)
        running.partial_path()
    assert running.finish() == search(case.network, case.scores, settings)
