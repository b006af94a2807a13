"""Find the times of words that are known."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from svmhtk.decoding.paths import Path
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.errors import Parameter, mismatch
from svmhtk.formats.config import NO_CONFIG, Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.silence import PAUSE
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.hmm.topology import FIRST_EMITTING_STATE, Topology
from svmhtk.recognition.lexicon import Lexicon
from svmhtk.recognition.score_sources import ScoreSource


class ForcedAligner:
    """A source of scores and a dictionary. Any number of threads may share one.

    The word ``boundary`` is put at both ends of every transcript. The phone ``silence`` may come
    before, between and after the words. By default there is no penalty, so a pause costs nothing.
    ``topology`` replaces the source's own.
    """

    def __init__(
        self,
        source: ScoreSource,
        dictionary: Dictionary,
        *,
        settings: SearchSettings | None = None,
        config: Config = NO_CONFIG,
        boundary: str | None = None,
        silence: str | None = None,
        topology: Topology | None = None,
    ) -> None:
        self.source, self.topology = source, topology or source.topology
        self.settings = settings or SearchSettings().for_alignment(source.usual_grammar_scale)
        self.boundary = boundary
        self.lexicon = Lexicon(dictionary, self.topology, config=config, silence=silence)
        self._pause = PAUSE if silence else None
        if boundary and not self.lexicon.has(boundary):
            raise mismatch(Parameter("boundary"), f"a word from {dictionary.path}", repr(boundary))

    def for_first_pass(self) -> "ForcedAligner":
        """Return an aligner with default beams, whose paths have their states."""
        other = copy(self)
        other.settings = self.settings.for_first_pass(self.source.usual_grammar_scale)
        return other

    def states(self, scores: UtteranceScores, words: Sequence[str], name: str) -> np.ndarray:
        """Return the score column of each frame, or raise ``NoPathError``."""
        return frame_columns(self.search(scores, words, name), self.topology)

    def search(
        self, scores: UtteranceScores, words: Sequence[str], name: str, *, place: str | None = None
    ) -> Path:
        """Align scores that exist already. ``place`` says in messages where the words are from."""
        if self.boundary:
            words = [self.boundary, *words, self.boundary]
        network = transcript_network(words, place or name, self._pause)
        finder = self.lexicon.path_finder(network, self.settings)
        return finder.search(scores.values, self.settings, name=name).best


def frame_columns(path: Path, topology: Topology) -> np.ndarray:
    """Return the score column of each frame of a path whose states were traced."""
    columns, starts = [], []
    for word in path.words:
        for model in word.models:
            hmm = topology.hmms[model.name]
            for state in model.states:
                columns.append(hmm.columns[state.number - FIRST_EMITTING_STATE])
                starts.append(state.start)
    lengths = np.diff(starts, append=path.words[-1].end)
    return np.repeat(np.array(columns, np.int32), lengths)
