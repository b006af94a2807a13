"""The loudness of a recording over time: whether it has a signal, and what its words leave out."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from svmhtk.formats.alignments import AlignedWord

_STEP = 0.02  # seconds
_BLOCK_STEPS = 2000
_LEAST_POWER = 0.1  # on the 16-bit scale, about that of rounding
_LEAST_RANGE = 3.5  # decibels, by which even speech in loud noise rises above its background
_LEAST_SECONDS = 0.5  # a shorter recording may be one vowel

# A sound counts if it lasts long enough at either level: (decibels below the speech, seconds).
# The louder one is a word's. The quieter one needs longer than a breath takes.
_SOUNDS = ((14.0, 0.14), (28.0, 1.2))
_ABOVE_NOISE = 5.0  # decibels
_WORD_EDGE = 0.06  # seconds, in which a word's own sound may die away
_LONGEST_PAUSE = 1.5  # seconds, inside one stretch or at its ends


@dataclass(frozen=True)
class Levels:
    """The power in each ``step`` seconds, in decibels."""

    decibels: np.ndarray
    step: float

    @classmethod
    def of(cls, samples: np.ndarray, rate: float) -> "Levels":
        """Measure some samples, without hum and rumble."""
        size = max(2, round(_STEP * rate))
        steps = samples[: len(samples) // size * size].reshape(-1, size)
        powers = np.empty(len(steps))
        for first in range(0, len(steps), _BLOCK_STEPS):
            block = steps[first : first + _BLOCK_STEPS]
            lag = max(1, size // 80)  # a difference over 0.25 ms passes the band of the formants
            changes = block[:, lag:] - block[:, :-lag]
            powers[first : first + _BLOCK_STEPS] = np.einsum("ts,ts->t", changes, changes) / size
        return cls(10 * np.log10(powers + _LEAST_POWER), size / rate)

    def louder(self, other: "Levels") -> "Levels":
        """Return the levels of two channels together."""
        return Levels(np.maximum(self.decibels, other.decibels), self.step)

    @property
    def has_signal(self) -> bool:
        """False for digital silence, and for a hiss or a hum that never changes."""
        if len(self.decibels) * self.step < _LEAST_SECONDS:
            return bool(self.decibels.max(initial=0) > 0)
        smooth = np.convolve(self.decibels, np.ones(3) / 3, "valid")
        return bool(smooth.max() - _percentile(smooth, 5) >= _LEAST_RANGE)

    def untranscribed(self, words: Iterable[AlignedWord]) -> list[tuple[float, float]]:
        """Return the stretches of sound that none of the ``words`` covers."""
        spans = sorted((word.phones[0].start, word.phones[-1].end) for word in words if word.phones)
        in_word = np.zeros(len(self.decibels), bool)
        gaps, reached = [], 0.0
        for start, end in spans:
            in_word[round(start / self.step) : round(end / self.step)] = True
            gaps.append((reached, start))
            reached = max(reached, end)
        gaps.append((reached, len(in_word) * self.step))
        if not in_word.any():
            return []
        speech = _percentile(self.decibels[in_word], 75)
        noise = min(_percentile(self.decibels[in_word], 5), _percentile(self.decibels, 10))
        thresholds = [max(speech - below, noise + _ABOVE_NOISE) for below, _ in _SOUNDS]
        return [
            stretch
            for start, end in gaps
            if end - start >= _SOUNDS[0][1] + 2 * _WORD_EDGE
            for stretch in self._sounds_between(start, end, thresholds)
        ]

    def _sounds_between(
        self, start: float, end: float, thresholds: list[float]
    ) -> list[tuple[float, float]]:
        first = round((start + _WORD_EDGE) / self.step)
        decibels = self.decibels[first : round((end - _WORD_EDGE) / self.step)]
        audible = np.flatnonzero(decibels > min(thresholds))
        stretches = []
        for run in np.split(
            audible, 1 + np.flatnonzero(np.diff(audible) * self.step > _LONGEST_PAUSE)
        ):
            if any(
                np.count_nonzero(decibels[run] > threshold) * self.step >= seconds
                for threshold, (_, seconds) in zip(thresholds, _SOUNDS, strict=True)
            ):
                own_start, own_end = (first + run[0]) * self.step, (first + run[-1] + 1) * self.step
                own_start = start if own_start - start < _LONGEST_PAUSE else own_start
                own_end = end if end - own_end < _LONGEST_PAUSE else own_end
                stretches.append((round(float(own_start), 4), round(float(own_end), 4)))
        return stretches


def _percentile(values: np.ndarray, percent: float) -> float:
    """NumPy's takes longer to start than a sentence's levels take to sort."""
    return float(np.sort(values)[round(percent / 100 * (len(values) - 1))])
