"""Utterance verification: how sure it is that some words were said, and not something else.

A frame's *deficit* is how far the words' path scores below the free phone loop, in spreads (see
hmm/garbage.py), which suit any model. The *misfit* of some words is the mean deficit of their
phones, plus a share of that of their worst stretch. Phones count alike whatever their lengths, so
one that is squeezed in shows. The stretch shows a wrong word
among right ones, and speech that the path passes over as silence.

Steady noise fits some one state throughout, and thus any word that has that state. So a word must
also have *contrast*: around it, the loop must beat the best single state.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmhtk.decoding.paths import Path, WordVisit
from svmhtk.hmm.free_loop import FreeLoop, LoopScores
from svmhtk.hmm.state_scores import Scores, every_state
from svmhtk.recognition.aligner import frame_columns
from svmhtk.recognition.score_sources import ScoreSource

# tools/live/calibrate.py prints these two. The first is the misfit whose confidence is a half.
EVEN_MISFIT = 0.36
MISFIT_PER_NAT = 0.06
_STRETCH_FRAMES, _STRETCH_SHARE = 40, 0.3
_EVEN_CONTRAST, _CONTRAST_PER_NAT = 0.22, 0.015
_AROUND_FRAMES = 30
_NEIGHBOURS = 2  # on each side
_BLOCK_FRAMES = 512


class Evidence(NamedTuple):
    """How some words fit their frames, in spreads."""

    misfit: float
    contrast: float

    @property
    def confidence(self) -> float:
        """The probability that they were said, and neither other speech nor noise."""
        against_speech = _logistic((EVEN_MISFIT - self.misfit) / MISFIT_PER_NAT)
        return against_speech * _logistic((self.contrast - _EVEN_CONTRAST) / _CONTRAST_PER_NAT)


class Verification:
    """A path whose states were traced, its score in each frame, and the loop's scores."""

    def __init__(
        self, path: Path, own_scores: np.ndarray, loop: LoopScores, source: ScoreSource
    ) -> None:
        self._words, self._loop = path.words, loop
        self._unit = float(np.mean(loop.spread[loop.is_sound if loop.is_sound.any() else ...]))
        # Noise has flat scores, and in its own spreads a swell would look like a word.
        self._contrast_unit = max(self._unit, source.least_spread)
        deficits = (loop.gains[: len(own_scores)] - own_scores) / self._unit
        self._sums = np.append(0.0, np.cumsum(deficits, dtype=float))

    @classmethod
    def of_utterance(
        cls, path: Path, scores: Scores, loop: FreeLoop, source: ScoreSource
    ) -> "Verification":
        """Run the loop over a whole utterance. Only a block of its scores is held at a time."""
        columns = frame_columns(path, source.topology)
        tokens, own_scores, parts = loop.start(), [], []
        for first in range(0, len(scores), _BLOCK_FRAMES):
            block = every_state(scores[first : first + _BLOCK_FRAMES])
            own_scores.append(scores_along(block, columns[first : first + _BLOCK_FRAMES]))
            parts.append(loop.feed(block, tokens))
        return cls(path, np.concatenate(own_scores), LoopScores.joined(parts), source)

    def of_path(self) -> Evidence:
        """Return the evidence for all the words, and for the pauses among them."""
        return self._evidence(self._words)

    def of_word(self, number: int) -> Evidence:
        """Return the evidence for one word alone."""
        return self._evidence(self._words[number : number + 1])

    def in_context(self, number: int) -> Evidence:
        """Return that for one word, of which its neighbours give half. A short word says little."""
        own = self.of_word(number)
        near = self._evidence(self._words[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS + 1])
        return own._replace(misfit=(own.misfit + near.misfit) / 2)

    def weighed(self, path: Path) -> Path:
        """Return the same path, with each written word's confidence times its evidence's."""
        words = [
            replace(word, confidence=word.confidence * self.in_context(number).confidence)
            if word.confidence and word.pronunciation.output and word.end > word.start
            else word
            for number, word in enumerate(path.words)
        ]
        return replace(path, words=words)

    def _evidence(self, visits: Sequence[WordVisit]) -> Evidence:
        words = [word for word in visits if word.pronunciation.output and word.end > word.start]
        if not words:
            return Evidence(misfit=math.inf, contrast=0.0)
        phones = [phone for word in words for phone in word.models if phone.end > phone.start]
        starts, ends = np.array([(phone.start, phone.end) for phone in phones]).T
        of_phones = np.mean((self._sums[ends] - self._sums[starts]) / (ends - starts))
        sums = self._sums[visits[0].start : visits[-1].end + 1]
        length = min(_STRETCH_FRAMES, len(sums) - 1)
        of_stretch = np.max(sums[length:] - sums[:-length]) / _STRETCH_FRAMES
        misfit = float(of_phones + _STRETCH_SHARE * of_stretch)
        return Evidence(misfit, contrast=max(map(self._contrast, words)))

    def _contrast(self, word: WordVisit) -> float:
        around = slice(max(0, word.start - _AROUND_FRAMES), word.end + _AROUND_FRAMES)
        gains, states = self._loop.gains[around], self._loop.states[around]
        return float(gains.mean() - states.mean(axis=0).max()) / self._contrast_unit


def scores_along(scores: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return each frame's score in its own column, as far as there are ``columns``."""
    return np.asarray(scores[np.arange(len(columns)), columns])


def _logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
