"""Keyword spotting: a stream whose network has a garbage model between the keywords."""

from dataclasses import replace

import numpy as np

from svmhtk.decoding.paths import Path
from svmhtk.formats.live_results import Result
from svmhtk.hmm.free_loop import LoopScores
from svmhtk.recognition.stream import Cut, Stream

_GARBAGE_LEVEL = -0.15  # spreads from the free loop: a keyword that fits better is a candidate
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
        verification = self._verification(path)
        results = [
            self._result([word], verification.of_word(number).confidence, final=True)
            for number, word in enumerate(path.words)
            if word.pronunciation.output
        ]
        return [result for result in results if result.confidence >= self._threshold]
