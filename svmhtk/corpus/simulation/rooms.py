"""Impulse responses of rooms, measured or simulated, with the direct path at time 0."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.audio import open_audio
from svmhtk.frontend.resampling import mono_samples
from svmhtk.storage.digests import stamp

LONGEST_RESPONSE = 1.0  # seconds
_MEASURED_SHARE = 0.75
_UNCHANGED_SHARE = 0.5  # of the measured responses, which keep their own distance
_RT60 = (0.15, 1.0)  # seconds
_DIRECT_TO_REVERBERANT = (-12.0, 10.0)  # dB
_DIRECT_SECONDS = 0.0025
_ONSET = 0.3  # of the peak, which in a large room may be a reflection
_BAND_EDGES = (500, 1500, 3500)  # Hz; each band decays faster than the one below
_REFLECTIONS = 10
_REFLECTION_DELAYS = (0.003, 0.05)  # seconds


def random_response(paths: Sequence[str], rate: float, rng: np.random.Generator) -> np.ndarray:
    """Return a room's response at a random distance. Most are from ``paths``, if there are any."""
    if paths and rng.random() < _MEASURED_SHARE:
        response = measured_response(paths[int(rng.integers(len(paths)))], rate).copy()
        if rng.random() < _UNCHANGED_SHARE:
            return response
    else:
        response = simulated_response(rng.uniform(*_RT60), rate, rng)
    direct, reverberant = np.split(response, [math.ceil(_DIRECT_SECONDS * rate)])
    if reverberant.any():
        ratio = 10 ** (rng.uniform(*_DIRECT_TO_REVERBERANT) / 20)
        reverberant *= np.linalg.norm(direct) / np.linalg.norm(reverberant) / ratio
    return response


def simulated_response(rt60: float, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Return a direct path, early reflections, and noise that falls by 60 dB in ``rt60`` s."""
    bands, length = _noise_bands(rate), math.ceil(min(rt60, LONGEST_RESPONSE) * rate)
    start = rng.integers(bands.shape[1] - length)
    decays = math.log(1000) / rt60 * rng.uniform(1, 1.35) ** (np.arange(len(bands)) - 1)
    envelopes = np.exp(np.outer(-decays / rate, np.arange(length)).astype(np.float32))
    response: np.ndarray = (bands[:, start : start + length] * envelopes).sum(axis=0)
    response[: round(rng.uniform(_DIRECT_SECONDS, 0.015) * rate)] = 0
    strength = np.linalg.norm(response)
    delays = (rng.uniform(*_REFLECTION_DELAYS, _REFLECTIONS) * rate).astype(int)
    response[delays] += rng.normal(0, 0.3 * strength, _REFLECTIONS) * envelopes[1, delays]
    response[0] = strength
    return response


@cache
def _noise_bands(rate: float) -> np.ndarray:
    """Return a bank of white noise, split into bands: (bands, samples)."""
    size = 1 << math.ceil(math.log2(4 * LONGEST_RESPONSE * rate))
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(size))
    band_of = np.searchsorted(_BAND_EDGES, np.fft.rfftfreq(size, 1 / rate))
    in_band = band_of == np.arange(len(_BAND_EDGES) + 1)[:, None]
    return np.fft.irfft(spectrum * in_band).astype(np.float32)


def measured_response(path: str, rate: float) -> np.ndarray:
    """Return the first channel of a file at ``rate``, from its direct path on. It is shared."""
    return _read_response(path, rate, str(stamp(path)))


@cache
def _read_response(path: str, rate: float, version: str) -> np.ndarray:
    with open_audio(path) as audio:
        samples = mono_samples(audio, channel=0, rate=rate)
    if not samples.any():
        raise mismatch(path, "an impulse response", "only silence")
    peak = np.abs(samples).max()
    onset, longest = np.argmax(np.abs(samples) >= _ONSET * peak), int(LONGEST_RESPONSE * rate)
    response = samples[onset : onset + longest] / peak
    fade = np.minimum(1, np.linspace(5, 0, longest, dtype=np.float32))  # over the last fifth
    return np.asarray(response * fade[: len(response)])
