"""The front end for samples that come in blocks. It gives the features of the whole recording."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svmhtk.formats.parameters import Parameters
from svmhtk.frontend.extraction import extract_statics, window_and_shift
from svmhtk.frontend.normaliser import Normaliser
from svmhtk.frontend.qualifiers import convert_kind
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.resampling import Resampler
from svmhtk.frontend.settings import FrontEnd

_LOWEST_HERTZ = 250  # in a frame's level, which hum and rumble should not raise
_Results = TypeVar("_Results")


class SlidingWindow(Generic[_Results]):
    """Applies to a stream of rows a ``function`` that gives a row for each, from its neighbours.

    It may look so far ``before`` and ``after``. Each window starts at a multiple of ``step``.
    """

    def __init__(
        self, function: Callable[[np.ndarray], _Results], before: int, after: int, step: int = 1
    ) -> None:
        self._function = function
        self._before, self._after, self._step = before, after, step
        self._rows: list[np.ndarray] = []
        self._settled = 0  # of those rows

    def feed(self, rows: np.ndarray, *, is_last: bool) -> tuple[_Results, slice] | None:
        """Return a window's results, with the span that is newly settled. Later ones are estimates.

        Return None until there is a row.
        """
        window = np.concatenate([*self._rows, rows]) if len(rows) or self._rows else rows
        if not len(window):
            return None
        results = self._function(window)
        first = self._settled
        end = len(window) if is_last else max(first, len(window) - self._after)
        dropped = max(0, end - self._before) // self._step * self._step
        self._rows, self._settled = [window[dropped:]], end - dropped
        return results, slice(first, end)


class FeatureStream:
    """One recording at ``rate`` Hz. Its mean and energy are normalised as CAUSALNORM has it."""

    def __init__(self, reader: FeatureReader, rate: float, name: str) -> None:
        new_rate = reader.new_rate(1e7 / rate, name)
        self._resampler = Resampler(rate, new_rate) if new_rate else None
        self._settings = settings = replace(reader.settings, causalnorm=True)
        self._period, self._name = settings.sourcerate or 1e7 / rate, name
        self._normaliser = Normaliser(settings, name)
        self._length, self._shift = window_and_shift(settings, self._period)
        self._samples = np.empty(0, np.float32)  # from the start of the next frame
        self._skipped = 0  # samples before that start which are still to come
        self._levels = np.empty(0)  # of the frames whose differences are not settled
        self._taper = np.hanning(self._length + 2)[1:-1] / self._length
        self._lowest_bin = round(_LOWEST_HERTZ * self._length * self._period / 1e7)

        assert settings.targetkind
        statics = extract_statics(np.zeros(self._length), self._period, settings, name)
        self._no_statics: Parameters = replace(statics, frames=statics.frames[:0])
        windows = (settings.deltawindow, settings.accwindow, settings.thirdwindow)
        reach = sum(windows[: settings.targetkind.differences])
        convert = partial(_converted, self._no_statics, settings, name)
        self._differences = SlidingWindow(convert, before=reach, after=reach)

    def feed(self, samples: np.ndarray, *, is_last: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Take mono samples on the 16-bit scale. Return the next frames, and their levels in dB."""
        if self._resampler:
            samples = self._resampler.feed(samples, is_last=is_last)
        joined = np.concatenate([self._samples, samples], dtype=np.float32)
        samples, statics = joined[self._skipped :], self._no_statics
        if len(samples) >= self._length:
            statics = extract_statics(
                samples, self._period, self._settings, self._name, self._normaliser
            )
            self._levels = np.append(self._levels, self._levels_of(samples))
        used = self._skipped + len(statics.frames) * self._shift
        self._samples, self._skipped = joined[used:], max(0, used - len(joined))
        window = self._differences.feed(statics.frames, is_last=is_last)
        frames = window[0][window[1]] if window else statics.frames
        levels, self._levels = self._levels[: len(frames)], self._levels[len(frames) :]
        return frames, levels

    def _levels_of(self, samples: np.ndarray) -> np.ndarray:
        windows = sliding_window_view(samples, self._length)[:: self._shift]
        spectra = np.fft.rfft(windows * self._taper)[:, self._lowest_bin :]
        return np.asarray(10 * np.log10(1 + np.square(np.abs(spectra)).sum(axis=1)))


def _converted(like: Parameters, settings: FrontEnd, name: str, statics: np.ndarray) -> np.ndarray:
    return convert_kind(replace(like, frames=statics), settings, name).frames
