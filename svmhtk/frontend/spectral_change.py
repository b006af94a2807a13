"""Move boundaries towards the places where the spectrum changes most, as a phonetician would.

A model's windows are too long to show a change sharply, and its boundaries fall between frames.
So each boundary becomes the mean of the times near it, weighted by the square of the change there.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_STEP = 0.005  # seconds, as are the next two
_WINDOW = 0.015
_DEVIATION = 0.010  # of the Gaussian that says how near a time is
_STEPS_A_SIDE = 2  # whose spectra are compared across a time
_REACH = 6  # steps
_BANDS = 16
_LEAST_POWER = 100.0  # on the 16-bit scale; changes below this are rounding
_MOST_SHRINKING = 0.4  # of an interval, from each end
_BLOCK_STEPS = 2048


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
    fft_size = 1 << (length - 1).bit_length()
    mels = np.log1p(np.fft.rfftfreq(fft_size, 1 / rate) / 700)
    positions = mels[:, None] / mels[-1] * (_BANDS + 1) - np.arange(1, _BANDS + 1)
    filters = (1 - np.abs(positions)).clip(min=0).astype(np.float32)
    taper = np.hamming(length).astype(np.float32)

    windows = sliding_window_view(samples, min(length + 1, len(samples)))[::shift]
    spectra = np.zeros((len(windows), _BANDS), np.float32)
    for first in range(0, len(windows) if len(samples) > length else 0, _BLOCK_STEPS):
        block = windows[first : first + _BLOCK_STEPS]
        powers = np.abs(np.fft.rfft((block[:, 1:] - 0.97 * block[:, :-1]) * taper, fft_size)) ** 2
        spectra[first : first + _BLOCK_STEPS] = np.log(powers @ filters + _LEAST_POWER)

    padded = np.pad(spectra, ((_STEPS_A_SIDE, _STEPS_A_SIDE), (0, 0)), mode="edge")
    difference = np.zeros_like(spectra)
    for lag in range(1, _STEPS_A_SIDE + 1):
        difference += padded[_STEPS_A_SIDE + lag :][: len(spectra)]
        difference -= padded[_STEPS_A_SIDE - lag :][: len(spectra)]
    # Each value belongs to the centre of its window, and is wanted at the steps themselves.
    centres = np.arange(len(spectra)) + (length + 1) / 2 / shift
    squares = np.einsum("tb,tb->t", difference, difference)
    return np.asarray(np.interp(np.arange(len(samples) // shift + 1), centres, squares))
