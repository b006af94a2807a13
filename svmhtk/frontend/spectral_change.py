"""Move boundaries towards the places where the spectrum changes most, as a phonetician would.

A model's windows are too long to show a change sharply, and its boundaries fall between frames.
So each boundary becomes the mean of the times near it, weighted by the square of the change there.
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


def moved_to_changes(times: np.ndarray, samples: np.ndarray, rate: float) -> np.ndarray:
    """Refine some rising ``times``, in seconds from the first sample. The two outer ones stay."""
    shift = max(1, round(_STEP * rate))
    changes, step = _squared_changes(samples, rate, shift), shift / rate
    inner, lengths = times[1:-1], np.diff(times)
    nearby = np.round(inner / step).astype(int)[:, None] + np.arange(-_REACH, _REACH + 1)
    distances = nearby * step - inner[:, None]
    weights = changes.take(nearby, mode="clip") + 1e-9
    weights *= np.exp(-0.5 * (distances / _DEVIATION) ** 2)
    moves = (weights * distances).sum(axis=1) / weights.sum(axis=1)
    moves = np.clip(moves, -_MOST_SHRINKING * lengths[:-1], _MOST_SHRINKING * lengths[1:])
    return np.asarray(times + np.pad(moves, 1))


def _squared_changes(samples: np.ndarray, rate: float, shift: int) -> np.ndarray:
    """Return, for every ``shift`` samples, the squared distance between the spectra around."""
    length = max(2, round(_WINDOW * rate))
    spectra = np.zeros((1 + max(0, len(samples) - length - 1) // shift, _BANDS), np.float32)
    if len(samples) > length:
        extractor = _band_extractor(vector_kernels(), rate, length, shift)
        extractor.extract(
            np.ascontiguousarray(samples, np.float32), spectra, np.empty(len(spectra))
        )
    np.log(spectra + _LEAST_POWER, out=spectra)

    padded = np.pad(spectra, ((_STEPS_A_SIDE, _STEPS_A_SIDE), (0, 0)), mode="edge")
    difference = np.zeros_like(spectra)
    for lag in range(1, _STEPS_A_SIDE + 1):
        difference += padded[_STEPS_A_SIDE + lag :][: len(spectra)]
        difference -= padded[_STEPS_A_SIDE - lag :][: len(spectra)]
    # Each value belongs to the centre of its window, and is wanted at the steps themselves.
    centres = np.arange(len(spectra)) + (length + 1) / 2 / shift
    squares = np.einsum("tb,tb->t", difference, difference)
    return np.asarray(np.interp(np.arange(len(samples) // shift + 1), centres, squares))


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
