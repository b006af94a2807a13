"""Altered copies of training recordings: faster, slower and noisier."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from svmhtk.errors import SvmhtkError
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.runtime import parallel

_SPEEDS = (0.9, 1.1)
_NOISE_LEVELS = (10.0, 30.0)  # dB below the recording
_NOISE_CORNER = 1 / 160  # of the sample rate: the spectrum is flat below it


def at_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    """Band-limited resampling, which moves pitch and formants too, as another speaker would."""
    size = _padded_size(samples)
    new_size = size // 256 * round(256 / speed)  # a size that the FFT is quick at
    resampled = np.fft.irfft(np.fft.rfft(samples, size), new_size)
    return np.asarray(resampled[: len(samples) * new_size // size] * new_size / size)


def with_noise(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At a random level, and of a random colour between white and brown."""
    size = _padded_size(samples)
    slope = (1 + np.fft.rfftfreq(size) / _NOISE_CORNER) ** -rng.random()
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * slope)[: len(samples)]
    level = samples.std() * 10 ** (-rng.uniform(*_NOISE_LEVELS) / 20)
    return np.asarray(samples + noise * level / (noise.std() or 1))


def _padded_size(samples: np.ndarray) -> int:
    """The zeros keep the end from wrapping round to the start."""
    return 1 << (len(samples) + 256).bit_length()


def altered_copies(
    entries: Sequence[Entry], reader: FeatureReader, kinds: Collection[str], seed: int, threads: int
) -> dict[Entry, list[np.ndarray]]:
    """The features of each recording's copies. ``kinds`` may have "speed" and "noise"."""

    def copies(number: int) -> list[np.ndarray]:
        changes = [partial(at_speed, speed=speed) for speed in _SPEEDS] * ("speed" in kinds)
        if "noise" in kinds:
            changes.append(partial(with_noise, rng=np.random.default_rng([seed, number])))
        frames = []
        for change in changes:
            with suppress(SvmhtkError):  # a faster copy may be shorter than one window
                frames.append(reader.read(entries[number], change).frames)
        return frames

    results = parallel.map_in_order(copies, range(len(entries)), threads)
    return dict(zip(entries, results, strict=True))


def stretched(columns: np.ndarray, frames: int) -> np.ndarray:
    """An utterance's alignment, for a copy with so many frames."""
    return np.asarray(columns[(2 * np.arange(frames) + 1) * len(columns) // (2 * frames)])
