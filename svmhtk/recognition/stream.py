"""Live recognition: utterances are found in a stream of samples, searched and verified."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmhtk.decoding.paths import Path, WordVisit
from svmhtk.decoding.search import RunningSearch
from svmhtk.errors import Parameter, mismatch
from svmhtk.formats.live_results import Result
from svmhtk.frontend.resampling import require_usable_rate
from svmhtk.hmm.free_loop import FreeLoop, LoopScores
from svmhtk.recognition.aligner import frame_columns
from svmhtk.recognition.endpoints import SpeechDetector
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_stream import ScoreStream, Step
from svmhtk.recognition.system import ModelSystem
from svmhtk.recognition.verification import Verification, scores_along

_LEAD_FRAMES = 40  # that are held in silence, for the start of the next utterance
_TRAIL_FRAMES = 10  # the fewest that it ends with
_LONGEST_FRAMES = 2000  # of an utterance, which bounds the memory
_UNSETTLED_FRAMES = 150  # the latest, whose words may yet change
_PATIENCE = 4  # times the pause, in the middle of a sentence of the grammar
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 10.0


@dataclass(frozen=True, kw_only=True)
class StreamOptions:
    """What a user may choose."""

    rate: float | None = None  # of the samples, in Hz; None is the model's
    threshold: float = 0.5  # words of a lower confidence are rejected
    pause: float = 0.5  # the seconds of silence that end an utterance

    def __post_init__(self) -> None:
        if self.rate is not None:
            require_usable_rate(self.rate, Parameter("rate"))
        if not 0 <= self.threshold <= 1:
            raise mismatch(Parameter("threshold"), "a confidence from 0 to 1", self.threshold)
        if not _SHORTEST_PAUSE <= self.pause <= _LONGEST_PAUSE:
            expected = f"from {_SHORTEST_PAUSE:g} to {_LONGEST_PAUSE:g} seconds"
            raise mismatch(Parameter("pause"), expected, self.pause)


class Cut(NamedTuple):
    """Where speech that has no long pause is broken off."""

    path: Path  # of the words before it
    frame: int


class Stream:
    """One source of audio: ``start``, ``feed`` and ``finish``. It is for one thread at a time.

    Frames are held from the start of the present utterance, or in silence for a moment.
    """

    def __init__(
        self,
        system: ModelSystem,
        recogniser: Recogniser,
        loop: FreeLoop,
        rate: float,
        options: StreamOptions,
    ) -> None:
        self._system, self._recogniser, self._loop = system, recogniser, loop
        self._threshold = options.threshold
        reader = system.reader.audio_reader
        self.rate = rate
        self._frame_seconds = reader.frame_times(1e7 / self.rate).step
        self._pause_frames = round(options.pause / self._frame_seconds)
        self._buffer = np.empty((0, recogniser.source.topology.width), np.float32)
        self.start()

    def start(self) -> None:
        """Forget all that was heard. Times count from here."""
        reader, scorer = self._system.reader.audio_reader, self._system.scorer
        self._scores = ScoreStream(reader, scorer, self.rate)
        self._detector, self._loop_tokens = SpeechDetector(), self._loop.start()
        self._first = self._count = 0  # the first frame that is held, and their number
        self._loop_scores: list[LoopScores] = []  # of those frames
        self._search: RunningSearch | None = None  # during an utterance

    def feed(self, samples: np.ndarray) -> list[Result]:
        """Take mono samples on the 16-bit scale, and return the results that they bring."""
        return [result for step in self._scores.feed(samples) for result in self._advance(step)]

    def finish(self) -> list[Result]:
        """Return the last results, and start afresh."""
        self._take(self._scores.finish())
        results = self._finish_utterance() if self._search else []
        self.start()
        return results

    def _advance(self, step: Step) -> list[Result]:
        self._take(step)
        if self._search is None:
            self._drop(self._count - _LEAD_FRAMES)
            return []
        if self._has_ended(self._search):
            return self._finish_utterance()
        path = self._search.partial_path()
        if cut := self._cut_for(path):
            results = self._final_results(cut.path, cut.frame)
            self._drop(cut.frame)
            self._start_utterance()
            return results
        return self._partial_results(path)

    def _take(self, step: Step) -> None:
        """Hold a step's frames, and search them if there is speech."""
        is_sound = [np.empty(0, bool)]
        if len(step.scores):
            loop_scores = self._loop.feed(step.scores, self._loop_tokens)
            self._loop_scores.append(loop_scores)
            is_sound.append(loop_scores.is_sound)
            held = self._hold(step.scores, loop_scores)
            if self._search:
                self._search.feed(held)
        if len(step.estimates):  # which show a pause before the scores are settled
            is_sound.append(self._loop.garbage.background(step.estimates).is_sound)
        self._detector.feed(step.levels, np.concatenate(is_sound))
        is_new_speech = self._detector.hears_syllable and self._detector.speech_end > self._first
        if self._search is None and self._count and is_new_speech:
            self._start_utterance()

    def _hold(self, scores: np.ndarray, loop_scores: LoopScores) -> np.ndarray:
        """Add frames to those that are held, and return their rows."""
        first, self._count = self._count, self._count + len(scores)
        if self._count > len(self._buffer):
            room = np.empty((_LONGEST_FRAMES + 4 * len(scores), self._buffer.shape[1]), np.float32)
            self._buffer = np.concatenate([self._buffer[:first], room]) if first else room
            self._details = self._recogniser.details(self._buffer)
        rows = self._buffer[first : self._count]
        width = min(scores.shape[1], rows.shape[1])
        rows[:, :width] = scores[:, :width]
        return rows

    def _drop(self, frames: int) -> None:
        if frames > 0:
            self._buffer[: self._count - frames] = self._buffer[frames : self._count]
            self._loop_scores = [self._held_loop_scores().part(slice(frames, None))]
            self._first, self._count = self._first + frames, self._count - frames

    def _held_loop_scores(self) -> LoopScores:
        self._loop_scores = [LoopScores.joined(self._loop_scores)]
        return self._loop_scores[0]

    def _start_utterance(self) -> None:
        self._search = self._recogniser.start()
        self._search.feed(self._buffer[: self._count])
        self._verified_words: list[str] = []  # of the latest partial path
        self._partial_text = ""
        self._details = self._recogniser.details(self._buffer)

    def _has_ended(self, search: RunningSearch) -> bool:
        speech_end = self._detector.speech_end
        pause = self._detector.frames - speech_end
        if pause < self._pause_frames or self._first + self._count < speech_end + _TRAIL_FRAMES:
            return False
        return pause >= _PATIENCE * self._pause_frames or not self._awaits_words(search)

    def _awaits_words(self, search: RunningSearch) -> bool:
        """Tell whether all the speech so far is a good start, with which the grammar cannot end."""
        if self._recogniser.kind == "ngram" or not self._partial_text:
            return False
        partial, complete = search.partial_path(), search.complete_path()
        words_end = max(
            (word.end for word in partial.words if word.pronunciation.output), default=0
        )
        if self._first + words_end < self._detector.speech_end - _LEAD_FRAMES:
            return False
        if complete is None:
            return True
        if complete.written_words() == partial.written_words():
            return False
        return not self._result_of_path(complete, self._count, final=True).text

    def _finish_utterance(self) -> list[Result]:
        assert self._search
        found = self._search.finish()
        path = found.best if found else Path(0.0, [])
        if not found and self._recogniser.kind == "ngram":  # the sentence's end was pruned
            path = self._search.partial_path()
        results = self._final_results(path, self._count)
        self._search = None
        speech_frames = min(self._detector.speech_end - self._first, self._count)
        self._drop(max(speech_frames, self._count - _LEAD_FRAMES))
        return results

    def _cut_for(self, path: Path) -> Cut | None:
        """Break off an utterance that is too long: before a pause, or else after a word."""
        if self._count < _LONGEST_FRAMES:
            return None
        latest = self._count - _UNSETTLED_FRAMES
        words = [word for word in path.words if self._count // 2 <= word.start <= latest]
        pauses = [word for word in words if not word.pronunciation.output]
        if not words:
            return Cut(Path(0.0, []), latest)
        frame = (pauses or words)[-1].start
        return Cut(replace(path, words=[word for word in path.words if word.end <= frame]), frame)

    def _partial_results(self, path: Path) -> list[Result]:
        """Report the words so far when they change. Rejected ones take back what was reported."""
        words = path.written_words()
        if words == self._verified_words:
            return []
        self._verified_words = words
        result = self._result_of_path(path, self._count, final=False)
        is_new, self._partial_text = result.text != self._partial_text, result.text
        return [result] if is_new else []

    def _final_results(self, path: Path, frames: int) -> list[Result]:
        return [self._result_of_path(path, frames, final=True)]

    def _result_of_path(self, path: Path, frames: int, *, final: bool) -> Result:
        words = [word for word in path.words if word.pronunciation.output]
        confidence = self._verification(path).of_path().confidence if words else 0.0
        if words and confidence >= self._threshold:
            return self._result(words, confidence, final=final)
        end = min(max(self._detector.speech_end - self._first, 1), frames)
        start = int(self._held_loop_scores().is_sound[:end].argmax())
        return Result("", final, self._time(start), self._time(end), confidence)

    def _result(self, words: list[WordVisit], confidence: float, *, final: bool) -> Result:
        text = " ".join(word.pronunciation.output for word in words)
        return Result(
            text, final, self._time(words[0].start), self._time(words[-1].end), confidence
        )

    def _verification(self, path: Path) -> Verification:
        traced = self._details.added_to(path, self._recogniser.settings.grammar_scale)
        columns = frame_columns(traced, self._recogniser.source.topology)
        own_scores, source = scores_along(self._buffer, columns), self._recogniser.source
        return Verification(traced, own_scores, self._held_loop_scores(), source)

    def _time(self, frame: int) -> float:
        return round((self._first + frame) * self._frame_seconds, 3)
