"""Move boundaries towards the places where the spectrum changes most, as a phonetician would.

A model's windows are too long to show a change sharply, and its boundaries fall between frames.
So each boundary becomes the mean of the times near it, weighted by the square of the change there.
Before that, a phone beside a pause gives up whatever sounds like that pause. A model that sees far
around a frame is free to start a word early, and to end it late.
"""

from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from svmhtk.frontend.analysis import Analysis, FilterBank, fft_size_for, mel
from svmhtk.runtime.instruction_sets import vector_kernels

_STEP = 0.005  # seconds, as are the next two
_WINDOW = 0.015
_DEVIATION = 0.010  # of the Gaussian that says how near a time is
_STEPS_A_SIDE = 2  # whose spectra are compared across a time
_REACH = 6  # steps
_BANDS = 16
_LEAST_POWER = 100.0  # on the 16-bit scale; changes below this are rounding
_MOST_SHRINKING = 0.4  # of an interval, from each end
_PAUSE_STEPS, _LEAST_PAUSE_STEPS = 20, 4  # beside a phone, which show the pause's spectrum
_PAUSE_DISTANCE = 1.8  # from that spectrum, in nats a band, within which a step is like it
_ONE_BAND_SHARE = 0.4  # of its distance, which counts alone, since a tone fills few bands
_LEAST_PHONE_STEPS = 8  # that a phone keeps


def refined_boundaries(
    times: np.ndarray, is_pause: np.ndarray, samples: np.ndarray, rate: float
) -> np.ndarray:
    """Refine some rising ``times``, in seconds from the first sample. The two outer ones stay.

    ``is_pause`` has a value for each interval between them.
    """
    shift, length = max(1, round(_STEP * rate)), max(2, round(_WINDOW * rate))
    spectra, step = _log_spectra(samples, rate, length, shift), shift / rate
    lag = (length + 1) / 2 / shift  # each spectrum belongs to the centre of its window
    times = step * (lag + _with_wider_pauses(times / step - lag, is_pause, spectra))
    centres, steps = np.arange(len(spectra)) + lag, np.arange(len(samples) // shift + 1)
    return _moved_to_changes(times, np.interp(steps, centres, _squared_changes(spectra)), step)


def _with_wider_pauses(places: np.ndarray, is_pause: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Move the edges of pauses into the phones beside them. ``places`` count the spectra."""
    places = places.copy()
    for edge in 1 + np.flatnonzero(is_pause[:-1] != is_pause[1:]):
        start, at, end = np.ceil(places[edge - 1 : edge + 2]).clip(0).astype(int)
        earlier, later = spectra[start:at][::-1], spectra[at:end]  # both from the edge outwards
        pause, phone = (earlier, later) if is_pause[edge - 1] else (later, earlier)
        # A short pause between words may be only a faint part of them.
        is_outer = edge in (1, len(places) - 2) and is_pause[0 if edge == 1 else -1]
        if len(pause) >= (_LEAST_PAUSE_STEPS if is_outer else _PAUSE_STEPS):
            usual = np.median(pause[:_PAUSE_STEPS], axis=0)
            by_band = np.abs(phone[:-_LEAST_PHONE_STEPS] - usual)
            distances = np.maximum(by_band.mean(axis=1), _ONE_BAND_SHARE * by_band.max(axis=1))
            taken = np.append(0, np.cumsum(_PAUSE_DISTANCE - distances)).argmax()
            places[edge] += taken if is_pause[edge - 1] else -taken
    return places


def _moved_to_changes(times: np.ndarray, changes: np.ndarray, step: float) -> np.ndarray:
    inner, lengths = times[1:-1], np.diff(times)
    nearby = np.round(inner / step).astype(int)[:, None] + np.arange(-_REACH, _REACH + 1)
    distances = nearby * step - inner[:, None]
    weights = changes.take(nearby, mode="clip") + 1e-9
    weights *= np.exp(-0.5 * (distances / _DEVIATION) ** 2)
    moves = (weights * distances).sum(axis=1) / weights.sum(axis=1)
    moves = np.clip(moves, -_MOST_SHRINKING * lengths[:-1], _MOST_SHRINKING * lengths[1:])
    return np.asarray(times + np.pad(moves, 1))


def _log_spectra(samples: np.ndarray, rate: float, length: int, shift: int) -> np.ndarray:
    """Return the log power in each band, for a window of ``length`` every ``shift`` samples."""
    spectra = np.zeros((1 + max(0, len(samples) - length - 1) // shift, _BANDS), np.float32)
    if len(samples) > length:
        extractor = _band_extractor(vector_kernels(), rate, length, shift)
        extractor.extract(
            np.ascontiguousarray(samples, np.float32), spectra, np.empty(len(spectra))
        )
    return np.asarray(np.log(spectra + _LEAST_POWER, out=spectra))


def _squared_changes(spectra: np.ndarray) -> np.ndarray:
    """Return the squared distance between the spectra before and after each."""
    padded = np.pad(spectra, ((_STEPS_A_SIDE, _STEPS_A_SIDE), (0, 0)), mode="edge")
    difference = np.zeros_like(spectra)
    for lag in range(1, _STEPS_A_SIDE + 1):
        difference += padded[_STEPS_A_SIDE + lag :][: len(spectra)]
        difference -= padded[_STEPS_A_SIDE - lag :][: len(spectra)]
    return np.asarray(np.einsum("tb,tb->t", difference, difference))


@lru_cache(maxsize=4)
def _band_extractor(simd: ModuleType, rate: float, length: int, shift: int) -> Any:
    """Each window starts with one more sample, which serves only for the pre-emphasis."""
    fft_size = fft_size_for(length + 1)
    positions = mel(rate / fft_size * np.arange(1, fft_size // 2)) / mel(rate / 2) * (_BANDS + 1)
    analysis = Analysis(
        base="MELSPEC",
        shift=shift,
        taper=np.append(0, np.hamming(length)),
        fft_size=fft_size,
        pre_emphasis=0.97,
        uses_power=True,
        filters=FilterBank.of(positions, first_bin=1, channels=_BANDS),
    )
    return simd.FeatureExtractor(analysis)
