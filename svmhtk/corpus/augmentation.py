"""Altered copies of training recordings: faster, slower and noisier."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from svmhtk.frontend.reader import Alteration

_NOISE_LEVELS = (10.0, 30.0)  # dB below the recording
_NOISE_CORNER = 1 / 160  # of the sample rate: the spectrum is flat below it
_BACKGROUND_LEVELS = (5.0, 20.0)
_BACKGROUND_BANDS = 10  # evenly spaced on about the mel scale, each with a gain of its own
_BAND_DEVIATION = 8.0  # of those gains, in dB
_SWELL_DEVIATIONS = (0.0, 8.0)  # of each band about its gain, in dB; a copy takes one at random
_HOP = 256  # samples
_HOPS_A_SWELL = 6  # a tenth of a second at 16 kHz
_MEL_CORNER = 1 / 23  # of the sample rate, which is 700 Hz at 16 kHz


def at_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    """Resample within the band, which moves pitch and formants too, as another speaker would."""
    size = _padded_size(samples)
    new_size = size // 256 * round(256 / speed)  # a size that the FFT is quick at
    resampled = np.fft.irfft(np.fft.rfft(samples, size), new_size)
    return np.asarray(resampled[: len(samples) * new_size // size] * new_size / size)


def with_noise(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add noise at a random level, and of a random colour between white and brown."""
    gains = _random_slope(np.fft.rfftfreq(_padded_size(samples)), rng)
    white = np.fft.rfft(rng.standard_normal(_padded_size(samples)))
    return _plus_noise(samples, np.fft.irfft(white * gains), _NOISE_LEVELS, rng)


def with_background(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add a louder noise, whose spectrum has random peaks and dips that swell and fade.

    From it a model learns that a background may have any spectrum, and is still no speech.
    """
    mels = np.log1p(np.fft.rfftfreq(2 * _HOP) / _MEL_CORNER)
    hops = len(samples) // _HOP + 2
    moments = 2 + hops // _HOPS_A_SWELL
    decibels = rng.normal(0, _BAND_DEVIATION, _BACKGROUND_BANDS)
    swells = rng.normal(0, rng.uniform(*_SWELL_DEVIATIONS), (moments, _BACKGROUND_BANDS))
    bands = mels / mels[-1] * (_BACKGROUND_BANDS - 1)
    by_hop = _interpolated(decibels + swells, np.arange(hops) / _HOPS_A_SWELL)
    gains = np.exp(_interpolated(by_hop.T, bands).T * np.float32(math.log(10) / 20))
    gains *= _random_slope(np.fft.rfftfreq(2 * _HOP), rng)

    # Each hop has a burst of noise with its own spectrum, and the sine windows' powers sum to 1.
    white = rng.standard_normal((hops, 2 * len(mels)), np.float32).view(np.complex64)
    bursts = np.fft.irfft(white * gains) * np.sin(np.pi * (np.arange(2 * _HOP) + 0.5) / (2 * _HOP))
    noise = (bursts[:-1, _HOP:] + bursts[1:, :_HOP]).ravel()
    return _plus_noise(samples, noise, _BACKGROUND_LEVELS, rng)


def _interpolated(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the rows that would lie at some fractional row numbers."""
    lower = np.minimum(positions.astype(int), len(rows) - 2)
    rows, shares = rows.astype(np.float32), (positions - lower).astype(np.float32)[:, None]
    return np.asarray(rows[lower] * (1 - shares) + rows[lower + 1] * shares)


def _random_slope(frequencies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.asarray((1 + frequencies / _NOISE_CORNER) ** -rng.random())


def _plus_noise(
    samples: np.ndarray, noise: np.ndarray, levels: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    """Add the start of ``noise``, at a random one of the ``levels``."""
    noise = noise[: len(samples)]
    level = samples.std() * 10 ** (-rng.uniform(*levels) / 20)
    return np.asarray(samples + noise * level / (noise.std() or 1))


def _padded_size(samples: np.ndarray) -> int:
    """Return an FFT size with enough zeros to keep the end from wrapping round to the start."""
    return 1 << (len(samples) + 256).bit_length()


@dataclass(frozen=True, kw_only=True)
class CopySettings:
    """The altered copies that each recording gets."""

    speeds: tuple[float, ...] = ()
    noisy: bool = False
    background_share: float = 0.0  # of the recordings, which get a copy with a background
    seed: int = 0

    def alterations(self, number: int) -> list[Alteration | None]:
        """Return the way to make each copy of utterance ``number``, or None for one it lacks."""
        alterations: list[Alteration | None] = [partial(at_speed, speed=s) for s in self.speeds]
        if self.noisy:
            alterations.append(partial(with_noise, rng=np.random.default_rng([self.seed, number])))
        if self.background_share:
            rng = np.random.default_rng([self.seed, number, 1])
            is_chosen = rng.random() < self.background_share
            alterations.append(partial(with_background, rng=rng) if is_chosen else None)
        return alterations


def stretched(columns: np.ndarray, frames: int) -> np.ndarray:
    """Stretch an utterance's alignment to fit a copy that has ``frames`` frames."""
    return np.asarray(columns[(2 * np.arange(frames) + 1) * len(columns) // (2 * frames)])
