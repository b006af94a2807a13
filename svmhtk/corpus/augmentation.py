"""Altered copies of training recordings: faster, slower and noisier."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from svmhtk.errors import SvmhtkError
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import Alteration, FeatureReader
from svmhtk.runtime.resources import Resources

Copies = dict[Entry, list[np.ndarray]]  # the features of each recording's copies

_NOISE_LEVELS = (10.0, 30.0)  # dB below the recording
_NOISE_CORNER = 1 / 160  # of the sample rate: the spectrum is flat below it
_BACKGROUND_LEVELS = (5.0, 20.0)
_BACKGROUND_BANDS = 10  # evenly spaced on about the mel scale, each with a gain of its own
_BAND_DEVIATION = 8.0  # of those gains, in dB
_MEL_CORNER = 1 / 23  # of the sample rate, which is 700 Hz at 16 kHz


def at_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    """Resample within the band, which moves pitch and formants too, as another speaker would."""
    size = _padded_size(samples)
    new_size = size // 256 * round(256 / speed)  # a size that the FFT is quick at
    resampled = np.fft.irfft(np.fft.rfft(samples, size), new_size)
    return np.asarray(resampled[: len(samples) * new_size // size] * new_size / size)


def with_noise(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add noise at a random level, and of a random colour between white and brown."""
    frequencies = np.fft.rfftfreq(_padded_size(samples))
    return _plus_noise(samples, _random_slope(frequencies, rng), _NOISE_LEVELS, rng)


def with_background(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add a louder noise, whose spectrum has random peaks and dips.

    From it a model learns that a background may have any spectrum, and is still no speech.
    """
    frequencies = np.fft.rfftfreq(_padded_size(samples))
    slope, mels = _random_slope(frequencies, rng), np.log1p(frequencies / _MEL_CORNER)
    bands = np.linspace(0, mels[-1], _BACKGROUND_BANDS)
    decibels = np.interp(mels, bands, rng.normal(0, _BAND_DEVIATION, _BACKGROUND_BANDS))
    return _plus_noise(samples, slope * 10 ** (decibels / 20), _BACKGROUND_LEVELS, rng)


def _random_slope(frequencies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.asarray((1 + frequencies / _NOISE_CORNER) ** -rng.random())


def _plus_noise(
    samples: np.ndarray, gains: np.ndarray, levels: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    """Add steady noise with these ``gains`` by frequency, at a random one of the ``levels``."""
    white = np.fft.rfft(rng.standard_normal(_padded_size(samples)))
    noise = np.fft.irfft(white * gains)[: len(samples)]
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
    seed: int = 0

    def alterations(self, number: int) -> list[Alteration]:
        """Return the way to make each copy of utterance ``number``."""
        alterations: list[Alteration] = [partial(at_speed, speed=speed) for speed in self.speeds]
        if self.noisy:
            alterations.append(partial(with_noise, rng=np.random.default_rng([self.seed, number])))
        return alterations


def altered_copies(
    entries: Sequence[Entry],
    reader: FeatureReader,
    *,
    speeds: Sequence[float],
    noisy: bool,
    seed: int,
    resources: Resources,
    background_share: float = 0.0,
) -> Copies:
    """Code a copy of each recording at each of ``speeds``, and if ``noisy`` one with noise.

    A random ``background_share`` of the recordings get one more, with a background.
    """
    settings = CopySettings(speeds=tuple(speeds), noisy=noisy, seed=seed)

    def copies_of(number: int) -> list[np.ndarray]:
        copies, alterations = [], settings.alterations(number)
        rng = np.random.default_rng([seed, number, 1])
        if rng.random() < background_share:
            alterations.append(partial(with_background, rng=rng))
        for alteration in alterations:
            with suppress(SvmhtkError):  # a faster copy may be shorter than one window
                copies.append(reader.read(entries[number], alteration).frames)
        return copies

    return dict(zip(entries, resources.map_in_order(copies_of, range(len(entries))), strict=True))


def stretched(columns: np.ndarray, frames: int) -> np.ndarray:
    """Stretch an utterance's alignment to fit a copy that has ``frames`` frames."""
    return np.asarray(columns[(2 * np.arange(frames) + 1) * len(columns) // (2 * frames)])
