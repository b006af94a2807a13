"""The models and states inside a lattice's words, which the lattice itself does not keep."""

from dataclasses import replace

import numpy as np

from svmhtk.decoding.paths import ModelVisit, Path
from svmhtk.decoding.search import SearchSettings, best_path
from svmhtk.decoding.search_network import SearchNetwork, build_network
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.hmm.topology import Topology


class WordDetails:
    """Finds what lies inside a word by aligning it to its own frames of one utterance."""

    def __init__(self, topology: Topology, scores: np.ndarray, *, trace_states: bool) -> None:
        self._topology = topology
        self._scores = scores
        self._settings = SearchSettings(trace_models=True, trace_states=trace_states)
        self._networks: dict[Pronunciation, SearchNetwork] = {}

    def models(
        self, pronunciation: Pronunciation, start: int, end: int, entered_at: float = 0.0
    ) -> tuple[ModelVisit, ...]:
        """Return the models of a word that a path enters with the score ``entered_at``."""
        path = best_path(self._network(pronunciation), [self._scores[start:end]], self._settings)
        assert path  # the lattice's search found one here
        (word,) = path.words
        return tuple(model.shifted(frames=start, score=entered_at) for model in word.models)

    def added_to(self, path: Path, grammar_scale: float) -> Path:
        """Return the path with the models of each of its words filled in."""
        words = []
        for word in path.words:
            entered_at = word.entered_at + grammar_scale * word.language
            models = self.models(word.pronunciation, word.start, word.end, entered_at)
            words.append(replace(word, models=models))
        return Path(path.score, words)

    def _network(self, pronunciation: Pronunciation) -> SearchNetwork:
        if pronunciation not in self._networks:
            word = pronunciation.word
            self._networks[pronunciation] = build_network(
                transcript_network([word], place=""),
                Dictionary(path="", words={word: [pronunciation]}),
                self._topology,
                keep_phones=True,
            )
        return self._networks[pronunciation]
