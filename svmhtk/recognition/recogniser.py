"""Find the words of an utterance."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

from svmhtk.decoding import n_best
from svmhtk.decoding.confidences import with_confidences
from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.path_finder import PathFinder
from svmhtk.decoding.paths import Path
from svmhtk.decoding.search import RunningSearch
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.slf_lattices import to_slf
from svmhtk.decoding.word_details import WordDetails
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.config import NO_CONFIG, Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.slf import Lattice
from svmhtk.hmm.free_loop import FreeLoop
from svmhtk.hmm.silence import listed_silence
from svmhtk.hmm.state_scores import Scores, UtteranceScores
from svmhtk.hmm.word_weights import NetworkKind
from svmhtk.recognition.lexicon import Lexicon
from svmhtk.recognition.score_sources import ScoreSource, default_settings
from svmhtk.recognition.verification import Verification

_NO_SCORES = (None, 0, -math.inf)


@dataclass(frozen=True, kw_only=True)
class Alternatives:
    """What a search that keeps competitors knows besides the best path."""

    best: Path
    lattice: WordLattice
    settings: SearchSettings
    details: WordDetails | None  # if models or states are traced
    balance: float  # between the scores and log probabilities
    verify: Callable[[Path], Verification]  # against other speech and noise

    def best_paths(self, count: int) -> list[Path]:
        """Return the best path of each of the ``count`` best word sequences."""
        others = (
            path
            for path in n_best.best_paths(self.lattice)
            if path.dictionary_words() != self.best.dictionary_words()
        )
        competitors = list(islice(others, count - 1))
        if self.details:
            competitors = [
                self.details.added_to(path, self.settings.grammar_scale) for path in competitors
            ]
        return [self.best, *competitors]

    def best_with_confidences(self) -> Path:
        """Return the best path, with the probability that each word is right.

        A word must beat both the lattice's other words and whatever the network lacks.
        """
        path = with_confidences(self.best, self.lattice, self.balance)
        return self.verify(path).weighed(path)

    def to_slf(self, period: int) -> Lattice:
        """Return the lattice as HVite writes it, for frames that are ``period`` apart."""
        return to_slf(self.lattice, period, self.details if self.settings.trace_models else None)


@dataclass(frozen=True, kw_only=True)
class Recognition:
    """The result for one utterance."""

    best: Path
    alternatives: Alternatives | None = None  # if the settings keep competitors
    fallbacks: int = 0  # frames that were left to cvxpy


def kind_of(language: Lattice | ArpaFile | None) -> NetworkKind:
    """Tell which of a model's weights suit a language. A lattice is taken to have scores."""
    if isinstance(language, ArpaFile):
        return "ngram"
    if language is None or any(link.language not in _NO_SCORES for link in language.links):
        return "weighted"
    return "loop"


class Recogniser:
    """A source of scores, a dictionary and a language. Any number of threads may share one.

    ``language`` is a word network, an n-gram, or None if each utterance brings its own network.
    ``settings`` default to the source's for that kind of language.
    ``silence`` is the phone of the word ``PAUSE``, for a
    network that has it. An n-gram finds its own, as does a network for which the recogniser
    ``adds_pauses``.
    """

    def __init__(
        self,
        source: ScoreSource,
        dictionary: Dictionary,
        language: Lattice | ArpaFile | None,
        *,
        settings: SearchSettings | None = None,
        config: Config = NO_CONFIG,
        silence: str | None = None,
        adds_pauses: bool = False,
    ) -> None:
        self.source = source
        self.dictionary = dictionary
        self.kind = kind_of(language)
        self.settings = settings or default_settings(source, self.kind)
        if isinstance(language, ArpaFile) or adds_pauses:
            silence = listed_silence(dictionary, source.topology)
        self._lexicon = Lexicon(dictionary, source.topology, config=config, silence=silence)
        self._network = language if isinstance(language, Lattice) else None
        self._shared_finder = None
        if isinstance(language, ArpaFile):
            self._shared_finder = self._lexicon.ngram_path_finder(language)
        elif language is not None:
            self._shared_finder = self._lexicon.path_finder(
                language, self.settings, is_reused=True, adds_pauses=adds_pauses
            )

    @property
    def has_grammar_scores(self) -> bool:
        """Whether the grammar scale can make a difference."""
        return self._finder().network.has_grammar_scores

    @cached_property
    def free_loop(self) -> FreeLoop:
        """What the words are verified against."""
        return FreeLoop(self.source.topology, listed_silence(self.dictionary, self.source.topology))

    def start(self) -> RunningSearch:
        """Start the search of an utterance whose scores are still to come."""
        return RunningSearch(self._finder().network, self.settings)

    def details(self, scores: Scores) -> WordDetails:
        """Prepare to find the states inside one utterance's words."""
        return self._lexicon.details(scores, SearchSettings(trace_states=True))

    def for_first_pass(self) -> "Recogniser":
        """Return a quicker recogniser of the same words, whose paths have their states."""
        other = copy(self)
        has_ngrams = bool(self._shared_finder and self._shared_finder.network.ngrams)
        other.settings = self.settings.for_first_pass(
            self.source.usual_grammar_scale, has_ngrams=has_ngrams
        )
        if self._network is not None and not self.settings.detailed:
            other._shared_finder = self._lexicon.path_finder(self._network, other.settings)
        return other

    def search(
        self,
        scores: UtteranceScores,
        name: str,
        *,
        network: Lattice | None = None,
        settings: SearchSettings | None = None,
    ) -> Recognition:
        """Search one utterance's scores, or raise ``NoPathError``.

        ``network`` and ``settings`` replace the recogniser's own for this one search.
        """
        settings = settings or self.settings
        finder = self._finder(network)
        details = self._lexicon.details(scores.values, settings) if settings.detailed else None
        if details and finder.network.ngrams:  # it is cheaper to look into the few words that won
            untraced = replace(settings, trace_models=False, trace_states=False)
            best, lattice = finder.search(scores.values, untraced, name=name)
            best = details.added_to(best, settings.grammar_scale)
        else:
            best, lattice = finder.search(scores.values, settings, name=name)

        alternatives = None
        if lattice:
            alternatives = Alternatives(
                best=best,
                lattice=lattice,
                settings=settings,
                details=details,
                balance=settings.balance(self.source.usual_grammar_scale),
                verify=partial(self._verify, scores.values),
            )
        return Recognition(best=best, alternatives=alternatives, fallbacks=scores.fallbacks)

    def _verify(self, scores: Scores, path: Path) -> Verification:
        traced = self.details(scores).added_to(path, self.settings.grammar_scale)
        return Verification.of_utterance(traced, scores, self.free_loop, self.source)

    def _finder(self, network: Lattice | None = None) -> PathFinder:
        if network is not None:
            return self._lexicon.path_finder(network, self.settings)
        if self._shared_finder is None:
            raise ValueError("this recogniser needs a network with each utterance")
        return self._shared_finder
