"""Keyword spotting: a stream whose network has a garbage model between the keywords."""

from dataclasses import replace

import numpy as np

from svmhtk.decoding.paths import Path
from svmhtk.formats.live_results import Result
from svmhtk.hmm.free_loop import LoopScores
from svmhtk.recognition.stream import Cut, Stream
from svmhtk.recognition.verification import EVEN_MISFIT, Evidence

# A keyword that fits better than the garbage model, so far below the free loop, is a candidate.
_GARBAGE_LEVEL = -0.75 * EVEN_MISFIT
_HANDICAP = 0.25 * EVEN_MISFIT  # since a keyword may choose its place in the speech
_SETTLING_FRAMES = 20  # for which the best path must have gone on after a keyword


class KeywordStream(Stream):
    """Each keyword is a final result of its own. Other speech gives none."""

    def _hold(self, scores: np.ndarray, loop_scores: LoopScores) -> np.ndarray:
        rows = super()._hold(scores, loop_scores)
        rows[:, -1] = loop_scores.gains + _GARBAGE_LEVEL * loop_scores.spread
        return rows

    def _cut_for(self, path: Path) -> Cut | None:
        for number, word in enumerate(path.words):
            if word.pronunciation.output and word.end <= self._count - _SETTLING_FRAMES:
                return Cut(replace(path, words=path.words[: number + 1]), word.end)
        return super()._cut_for(path)

    def _partial_results(self, path: Path) -> list[Result]:
        return []

    def _final_results(self, path: Path, frames: int) -> list[Result]:
        if not path.written_words():
            return []
        verification, results = self._verification(path), []
        for number, word in enumerate(path.words):
            misfit, contrast = verification.of_word(number)
            confidence = Evidence(misfit + _HANDICAP, contrast).confidence
            if word.pronunciation.output and confidence >= self._threshold:
                results.append(self._result([word], confidence, final=True))
        return results
