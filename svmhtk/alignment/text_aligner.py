"""Find the times of a typed transcript's words and phones, and say how well it fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmhtk.alignment.text_networks import TextNetwork, TextNetworks
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.decoding.paths import Path
from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import Parameter, mismatch
from svmhtk.formats.alignments import AlignedWord
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.textgrid import Interval
from svmhtk.frontend.extraction import FrameTimes
from svmhtk.hmm.silence import listed_silence
from svmhtk.hmm.spoken_noise import with_spoken_noise
from svmhtk.hmm.state_scores import Scores
from svmhtk.hmm.topology import SHORT_PAUSE
from svmhtk.lexicon.pronouncer import SPOKEN_NOISE, WrittenWord
from svmhtk.limits import require_within_limit
from svmhtk.recognition.aligner import ForcedAligner, frame_columns
from svmhtk.recognition.score_sources import ScoreSource

_FIT_FRAMES = 200  # the fit is judged on about this many frames, or on a tenth of a longer stretch
_FIT_BLOCK_FRAMES = 256
_NO_WORDS = Dictionary("no dictionary", {})


class TextAlignment(NamedTuple):
    """The words of one stretch of speech. The pauses are the gaps between them."""

    words: list[AlignedWord]
    fit: float  # at most 0; docs/align.md says what it measures


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """The place of some frames in their recording, in seconds."""

    start: float
    end: float
    frames: int
    times: FrameTimes

    def time_before(self, frame: int) -> float:
        """Return the time of the boundary before a frame. The outer ones are the stretch's ends."""
        if frame == 0:
            return self.start
        if frame == self.frames:
            return self.end
        return round(self.start + self.times.boundary(frame), 5)


class TextAligner:
    """An aligner whose words come with each transcript. Any number of threads may share one.

    ``silence`` names the phone for pauses, if it has no usual name.
    """

    def __init__(self, source: ScoreSource, config: Config, *, silence: str | None = None) -> None:
        if silence and silence not in source.topology.physical_of:
            raise mismatch(Parameter("silence"), "a name from the HMM list", repr(silence))
        self.silence = silence or listed_silence(_NO_WORDS, source.topology)
        scale = source.usual_grammar_scale
        self._aligner = ForcedAligner(
            source,
            _NO_WORDS,
            settings=SearchSettings(grammar_scale=scale, pronunciation_scale=scale).for_alignment(
                scale
            ),
            # HVite would pass over a list's triphones if it had all the monophones too.
            config=config.with_defaults({"FORCECXTEXP": "T"}, "align"),
            silence=self.silence,
            topology=with_spoken_noise(
                source.topology, SPOKEN_NOISE, pauses=[self.silence or "", SHORT_PAUSE]
            ),
        )
        self.source, self.topology = source, self._aligner.topology
        self._networks = TextNetworks(self.topology, self.silence)
        self._is_silent = np.zeros(self.topology.width, bool)
        for pause in self._networks.pauses:
            self._is_silent[list(self.topology.hmms[self.topology.physical_of[pause]].columns)] = 1

    def align(
        self, frames: np.ndarray, words: Sequence[WrittenWord], stretch: Stretch, name: str
    ) -> TextAlignment:
        """Align one utterance's features. ``name`` is for messages."""
        network = self._network(words, name)
        scores = self.source.score(frames, name).values
        path = self._best_path(network, scores, name)
        phones: list[list[Interval]] = [[] for _ in words]
        for visit in path.words:
            entry = visit.pronunciation
            if spelling := network.spellings.get((entry.word, entry.variant)):
                for phone, model in zip(spelling.phones, visit.models, strict=False):
                    if model.end > model.start:
                        times = map(stretch.time_before, (model.start, model.end))
                        phones[spelling.word].append(Interval(phone, *times))
        aligned = [
            AlignedWord(
                word.text, intervals[0].start, intervals[-1].end, intervals, str(word.origin)
            )
            for word, intervals in zip(words, phones, strict=True)
            if intervals
        ]
        return TextAlignment(
            aligned, self._fit(scores, frame_columns(path, self._aligner.topology))
        )

    def states(self, scores: Scores, words: Sequence[WrittenWord], name: str) -> np.ndarray:
        """Return the score column of each frame."""
        path = self._best_path(self._network(words, name), scores, name)
        return frame_columns(path, self._aligner.topology)

    def _network(self, words: Sequence[WrittenWord], name: str) -> TextNetwork:
        if not words:
            raise mismatch(name, "words in its transcript", "none")
        require_within_limit(len(words), "words in a transcript", name)
        return self._networks.of(words, name)

    def _best_path(self, network: TextNetwork, scores: Scores, name: str) -> Path:
        settings, lexicon = self._aligner.settings, self._aligner.lexicon
        finder = lexicon.path_finder(network.lattice, settings, dictionary=network.dictionary)
        try:
            return finder.search(scores, settings, name=name).best
        except NoPathError:
            if len(scores) < finder.least_frames:
                found = f"{len(scores)} frames where they need {finder.least_frames:.0f}"
                raise mismatch(name, "enough speech for its words", found) from None
            found = "no way through all the words"
            raise mismatch(name, "speech that fits its transcript", found) from None

    def _fit(self, scores: Scores, columns: np.ndarray) -> float:
        """Return the mean of the aligned state's score less the best state's.

        Frames that are silence by both measures say nothing of the words, and are left out.
        """
        step = min(10, max(1, len(columns) // _FIT_FRAMES))
        total, count = 0.0, 0
        for first in range(0, len(columns), step * _FIT_BLOCK_FRAMES):
            span = slice(first, first + step * _FIT_BLOCK_FRAMES, step)
            block, aligned = scores[span], columns[span]
            values = block if isinstance(block, np.ndarray) else block.every_state()
            rows, best = np.arange(len(values)), values[:, : len(self._is_silent)].argmax(axis=1)
            counts = ~(self._is_silent[aligned] & self._is_silent[best])
            total += float((values[rows, aligned] - values[rows, best])[counts].sum())
            count += int(counts.sum())
        return total / max(1, count)
