"""Find the words of an utterance."""

from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.path_finder import PathFinder
from svmhtk.decoding.paths import Path
from svmhtk.decoding.search import SearchSettings
from svmhtk.decoding.word_details import WordDetails
from svmhtk.formats.config import NO_CONFIG, Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.slf import Lattice
from svmhtk.recognition.lexicon import Lexicon
from svmhtk.recognition.score_sources import ScoreSource, UtteranceScores

Source = TypeVar("Source", bound=ScoreSource, covariant=True)


@dataclass(frozen=True, kw_only=True)
class Alternatives:
    """What a search with several tokens a state knows besides the best path."""

    lattice: WordLattice
    dictionary: Dictionary
    details: WordDetails | None  # if models or states are traced

    def best_paths(self, count: int) -> list[Path]:
        """Return the best path of each of the ``count`` best word sequences."""
        best = self.lattice.best
        others = (
            path
            for path in self.lattice.paths()
            if path.dictionary_words() != best.dictionary_words()
        )
        rivals = list(islice(others, count - 1))
        if self.details:
            grammar_scale = self.lattice.settings.grammar_scale
            rivals = [self.details.added_to(path, grammar_scale) for path in rivals]
        return [best, *rivals]

    def to_slf(self, period: int) -> Lattice:
        """Return the lattice as HVite writes it, for frames that are ``period`` apart."""
        details = self.details if self.lattice.settings.trace_models else None
        return self.lattice.to_slf(self.dictionary, period, details)


@dataclass(frozen=True, kw_only=True)
class Recognition:
    """The result for one utterance."""

    best: Path
    alternatives: Alternatives | None = None  # if the settings have several tokens a state
    fallbacks: int = 0  # frames that were left to cvxpy


class Recogniser(Generic[Source]):
    """A source of scores, a dictionary and a word network. Any number of threads may share one.

    ``network`` is None if each utterance brings its own. ``settings`` default to the source's.
    ``silence`` is the phone of the word ``PAUSE``, for a network that has it.
    """

    def __init__(
        self,
        source: Source,
        dictionary: Dictionary,
        network: Lattice | None,
        *,
        settings: SearchSettings | None = None,
        config: Config = NO_CONFIG,
        silence: str | None = None,
    ) -> None:
        self.source = source
        self.settings = settings or source.default_settings
        self._lexicon = Lexicon(dictionary, source.topology, config=config, silence=silence)
        self._shared_finder = None
        if network is not None:
            self._shared_finder = self._lexicon.path_finder(network, self.settings)

    @property
    def has_grammar_scores(self) -> bool:
        """Whether the grammar scale can make a difference."""
        return bool(self._finder().network.link_scores.any())

    def recognise(
        self, frames: np.ndarray, name: str, *, network: Lattice | None = None
    ) -> Recognition:
        """Score one utterance's features and search them, or raise ``NoPathError``."""
        return self.search(self.source.score(frames, name), name, network=network)

    def search(
        self,
        scores: UtteranceScores,
        name: str,
        *,
        network: Lattice | None = None,
        settings: SearchSettings | None = None,
    ) -> Recognition:
        """Search scores that exist already.

        ``network`` and ``settings`` replace the recogniser's own for this one search.
        """
        settings = settings or self.settings
        finder = self._finder(network)
        if settings.tokens == 1:
            best = finder.best_path(scores.blocks, settings, name=name, frames=scores.frames)
            return Recognition(best=best, fallbacks=scores.fallbacks)

        blocks = list(scores.blocks)
        lattice = finder.lattice(blocks, settings, name=name, frames=scores.frames)
        details = None
        if settings.detailed:
            details = WordDetails(
                self.source.topology, np.concatenate(blocks), trace_states=settings.trace_states
            )
        alternatives = Alternatives(
            lattice=lattice, dictionary=self._lexicon.dictionary, details=details
        )
        return Recognition(best=lattice.best, alternatives=alternatives, fallbacks=scores.fallbacks)

    def _finder(self, network: Lattice | None = None) -> PathFinder:
        if network is not None:
            return self._lexicon.path_finder(network, self.settings)
        if self._shared_finder is None:
            raise ValueError("this recogniser needs a network with each utterance")
        return self._shared_finder
