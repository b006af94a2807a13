"""Find the times of words that are known."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from svmhtk.decoding.path_finder import BeamWidening
from svmhtk.decoding.paths import Path
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.errors import mismatch
from svmhtk.formats.config import NO_CONFIG, Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.silence import PAUSE
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.hmm.topology import FIRST_EMITTING_STATE, Topology
from svmhtk.recognition.lexicon import Lexicon
from svmhtk.recognition.score_sources import ScoreSource

# With no penalty, so that a pause costs nothing.
STATE_ALIGNMENT = SearchSettings(trace_models=True, trace_states=True)


class Aligner:
    """A source of scores and a dictionary. Any number of threads may share one.

    The word ``boundary`` is put at both ends of every transcript. The phone ``silence`` may come
    before, between and after the words. ``widening`` tries wider beams where no path survives.
    """

    def __init__(
        self,
        source: ScoreSource,
        dictionary: Dictionary,
        *,
        settings: SearchSettings = STATE_ALIGNMENT,
        config: Config = NO_CONFIG,
        boundary: str | None = None,
        silence: str | None = None,
        widening: BeamWidening | None = None,
    ) -> None:
        self.source = source
        self.settings = settings
        self.boundary = boundary
        self._lexicon = Lexicon(dictionary, source.topology, config=config, silence=silence)
        self._pause = PAUSE if silence else None
        self._widening = widening
        if boundary and not self._lexicon.has(boundary):
            raise mismatch("-b", f"a word from {dictionary.path}", repr(boundary))

    def for_first_pass(self) -> "Aligner":
        """Return an aligner with default beams, whose paths have their states."""
        other = copy(self)
        other.settings = self.settings.for_first_pass(self.source.usual_grammar_scale)
        return other

    def align(self, frames: np.ndarray, words: Sequence[str], name: str) -> Path:
        """Score one utterance's features and align them, or raise ``NoPathError``."""
        return self.search(self.source.score(frames, name), words, name)

    def search(
        self, scores: UtteranceScores, words: Sequence[str], name: str, *, place: str | None = None
    ) -> Path:
        """Align scores that exist already. ``place`` says in messages where the words are from."""
        if self.boundary:
            words = [self.boundary, *words, self.boundary]
        network = transcript_network(words, place or name, self._pause)
        finder = self._lexicon.path_finder(network, self.settings)
        return finder.search(scores.values, self.settings, name=name, widening=self._widening).best

    def frame_columns(self, path: Path) -> np.ndarray:
        """Return the score column of each frame of one of this aligner's paths."""
        return frame_columns(path, self.source.topology)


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
