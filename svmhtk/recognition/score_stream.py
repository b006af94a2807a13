"""From samples in blocks of any size to scores, in steps of one size."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.machines.scorer import Scorer
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.streaming import FeatureStream, SlidingWindow
from svmhtk.hmm.state_scores import Scores, every_state
from svmhtk.runtime.resources import ONE_THREAD

_STEP_SECONDS = 0.12  # a shorter step answers sooner, but scores its margins more often
_NAME = "the stream"  # in messages


class Step(NamedTuple):
    """What one step of samples adds."""

    scores: np.ndarray  # (frames, columns), for the next frames whose whole context is known
    estimates: Scores  # of the scores of all the frames after those
    levels: np.ndarray  # in dB, of the frames that are new; they end where the estimates do


class ScoreStream:
    """One recording at ``rate`` Hz. The steps are fixed, so the caller's blocks change nothing."""

    def __init__(self, reader: FeatureReader, scorer: Scorer, rate: float) -> None:
        self._features = FeatureStream(reader, rate, _NAME)
        score = partial(_score, scorer.without_guard())  # which would refuse a step of noise
        self._window = SlidingWindow(score, *scorer.context)
        self._samples = np.empty(math.ceil(_STEP_SECONDS * rate), np.float32)
        self._count = 0  # of those that are waiting

    def feed(self, samples: np.ndarray) -> Iterator[Step]:
        """Take mono samples on the 16-bit scale, and yield each step that they complete."""
        while len(samples):
            wanted = len(self._samples) - self._count
            some, samples = samples[:wanted], samples[wanted:]
            self._samples[self._count : self._count + len(some)] = some
            self._count += len(some)
            if self._count == len(self._samples):
                yield self._step(is_last=False)

    def finish(self) -> Step:
        """Return all the rest."""
        return self._step(is_last=True)

    def _step(self, *, is_last: bool) -> Step:
        samples, self._count = self._samples[: self._count], 0
        frames, levels = self._features.feed(samples, is_last=is_last)
        window = self._window.feed(frames, is_last=is_last)
        if window is None:
            return Step(np.empty((0, 0)), np.empty((0, 0)), levels)
        scores, settled = window
        return Step(every_state(scores[settled]), scores[settled.stop :], levels)


def _score(scorer: Scorer, frames: np.ndarray) -> Scores:
    return scorer.for_search(frames, _NAME, ONE_THREAD).values
