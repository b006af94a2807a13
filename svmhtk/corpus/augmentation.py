"""Altered copies of training recordings: faster, slower, noisier, and in other conditions."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from svmhtk.corpus.simulation.conditions import in_random_condition
from svmhtk.corpus.simulation.noises import random_slope, swelling_noise
from svmhtk.frontend.reader import Alteration

_NOISE_LEVELS = (10.0, 30.0)  # dB below the recording
_BACKGROUND_LEVELS = (5.0, 20.0)


def at_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    """Resample within the band, which moves pitch and formants too, as another speaker would."""
    size = _padded_size(samples)
    new_size = size // 256 * round(256 / speed)  # a size that the FFT is quick at
    resampled = np.fft.irfft(np.fft.rfft(samples, size), new_size)
    return np.asarray(resampled[: len(samples) * new_size // size] * new_size / size)


def with_noise(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add noise at a random level, and of a random colour between white and brown."""
    gains = random_slope(np.fft.rfftfreq(_padded_size(samples)), rng)
    white = np.fft.rfft(rng.standard_normal(_padded_size(samples)))
    return _plus_noise(samples, np.fft.irfft(white * gains), _NOISE_LEVELS, rng)


def with_background(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add a louder noise, whose spectrum has random peaks and dips that swell and fade.

    From it a model learns that a background may have any spectrum, and is still no speech.
    """
    return _plus_noise(samples, swelling_noise(len(samples), rng), _BACKGROUND_LEVELS, rng)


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
    conditions: int = 0  # further copies, each in a random condition
    rooms: tuple[str, ...] = ()  # files of measured impulse responses, for most reverberant copies
    seed: int = 0

    @property
    def count(self) -> int:
        """The most copies that a recording gets."""
        return len(self.speeds) + self.noisy + bool(self.background_share) + self.conditions

    def alterations(self, number: int, rate: float) -> list[Alteration | None]:
        """Return the way to make each copy of utterance ``number``, or None for one it lacks.

        ``rate`` is that of its samples, in Hz.
        """
        alterations: list[Alteration | None] = [partial(at_speed, speed=s) for s in self.speeds]
        if self.noisy:
            alterations.append(partial(with_noise, rng=np.random.default_rng([self.seed, number])))
        if self.background_share:
            rng = np.random.default_rng([self.seed, number, 1])
            is_chosen = rng.random() < self.background_share
            alterations.append(partial(with_background, rng=rng) if is_chosen else None)
        for copy in range(self.conditions):
            seed = (self.seed, number, 2 + copy)
            alterations.append(partial(in_random_condition, rate=rate, rooms=self.rooms, seed=seed))
        return alterations


def stretched(columns: np.ndarray, frames: int) -> np.ndarray:
    """Stretch an utterance's alignment to fit a copy that has ``frames`` frames."""
    return np.asarray(columns[(2 * np.arange(frames) + 1) * len(columns) // (2 * frames)])
