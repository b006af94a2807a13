"""Noises of random kinds, at any level. None needs a recording of noise."""

import math
from functools import cache

import numpy as np

_NOISE_CORNER = 1 / 160  # of the sample rate: the spectrum is flat below it
_BACKGROUND_BANDS = 10  # evenly spaced on about the mel scale, each with a gain of its own
_BAND_DEVIATION = 8.0  # of those gains, in dB
_SWELL_DEVIATIONS = (0.0, 8.0)  # of each band about its gain, in dB; a copy takes one at random
_HOP = 256  # samples
_HOPS_A_SWELL = 6  # a tenth of a second at 16 kHz
_MEL_CORNER = 1 / 23  # of the sample rate, which is 700 Hz at 16 kHz
_BANK_SIZE = 1 << 19
_KINDS = {
    "coloured": 0.3,
    "swelling": 0.2,
    "babble": 0.25,
    "hum": 0.07,
    "music": 0.12,
    "clicks": 0.06,
}
_TALKERS = (2, 5)  # at each of two speeds; half-open
_BABBLE_SPEEDS = ((0.75, 0.95), (1.05, 1.35))
_HARMONICS = np.arange(1, 41)
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])  # semitones


def random_noise(
    speech: np.ndarray, size: int, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """Return the spectrum of ``size`` samples of a noise. Babble is made of ``speech``."""
    from scipy import fft

    match rng.choice(list(_KINDS), p=list(_KINDS.values())):
        case "coloured":
            frequencies = np.linspace(0, 0.5, size // 2 + 1, dtype=np.float32)
            white = _white(2 * len(frequencies), rng).view(np.complex64)
            return np.asarray(white * random_slope(frequencies, rng))
        case "swelling":
            noise = swelling_noise(size, rng)
        case "babble":
            noise = _babble(speech, size, rng)
        case "hum":
            noise = _hum(size, rate, rng)
        case "music":
            noise = _music(size, rate, rng)
        case _:
            noise = _clicks(size, rate, rng)
    return np.asarray(fft.rfft(noise.astype(np.float32, copy=False)))


def swelling_noise(length: int, rng: np.random.Generator) -> np.ndarray:
    """Return a noise whose spectrum has random peaks and dips that swell and fade."""
    mels = np.log1p(np.fft.rfftfreq(2 * _HOP) / _MEL_CORNER)
    hops = length // _HOP + 2
    moments = 2 + hops // _HOPS_A_SWELL
    decibels = rng.normal(0, _BAND_DEVIATION, _BACKGROUND_BANDS)
    swells = rng.normal(0, rng.uniform(*_SWELL_DEVIATIONS), (moments, _BACKGROUND_BANDS))
    bands = mels / mels[-1] * (_BACKGROUND_BANDS - 1)
    by_hop = _interpolated(decibels + swells, np.arange(hops) / _HOPS_A_SWELL)
    gains = np.exp(_interpolated(by_hop.T, bands).T * np.float32(math.log(10) / 20))
    gains *= random_slope(np.fft.rfftfreq(2 * _HOP), rng)

    # Each hop has a burst of noise with its own spectrum, and the sine windows' powers sum to 1.
    white = rng.standard_normal((hops, 2 * len(mels)), np.float32).view(np.complex64)
    bursts = np.fft.irfft(white * gains) * np.sin(np.pi * (np.arange(2 * _HOP) + 0.5) / (2 * _HOP))
    return np.ravel(bursts[:-1, _HOP:] + bursts[1:, :_HOP])[:length]


def _interpolated(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the rows that would lie at some fractional row numbers."""
    lower = np.minimum(positions.astype(int), len(rows) - 2)
    rows, shares = rows.astype(np.float32), (positions - lower).astype(np.float32)[:, None]
    return np.asarray(rows[lower] * (1 - shares) + rows[lower + 1] * shares)


def random_slope(frequencies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return gains between white and brown, at frequencies that are shares of the sample rate."""
    return np.asarray((1 + frequencies / _NOISE_CORNER) ** -rng.random())


def _white(length: int, rng: np.random.Generator) -> np.ndarray:
    start = rng.integers(_BANK_SIZE)
    if length <= _BANK_SIZE:
        return _white_bank()[start : start + length]
    return rng.standard_normal(length, np.float32)


@cache
def _white_bank() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(2 * _BANK_SIZE, np.float32)


def _babble(speech: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Mix shifted copies of the speech, at other speeds, and reversed so that it has no words."""
    from scipy import fft

    size = fft.next_fast_len(len(speech) + 4, real=True)
    spectrum, babble = fft.rfft(speech[::-1], size), np.zeros(length, np.float32)
    for speeds in _BABBLE_SPEEDS:
        voice = fft.irfft(
            spectrum, fft.next_fast_len(round(size / rng.uniform(*speeds)), real=True)
        )
        looped = np.tile(voice, 2 + length // len(voice))
        for start in rng.integers(len(voice), size=rng.integers(*_TALKERS)):
            babble += looped[start : start + length] * rng.uniform(0.5, 1)
    return babble


def _hum(length: int, rate: float, rng: np.random.Generator) -> np.ndarray:
    """The harmonics of the mains or of a motor."""
    period = round(rate / rng.choice([50, 60, 100, 120, rng.uniform(30, 300)]))
    amplitudes = rng.standard_normal(2 * len(_HARMONICS)).view(complex)
    spectrum = np.append(0, amplitudes * _HARMONICS ** -rng.uniform(0.3, 1.5))
    return np.tile(np.fft.irfft(spectrum, period).astype(np.float32), length // period + 1)[:length]


def _music(length: int, rate: float, rng: np.random.Generator) -> np.ndarray:
    """A chord on each beat, held or plucked. With one note and few harmonics it is a beep."""
    from scipy import fft

    beat = fft.next_fast_len(round(rng.uniform(0.15, 0.9) * rate), real=True)
    beats, harmonics = length // beat + 1, _HARMONICS[: rng.choice([1, 3, 8, 16])]
    shape = (beats, rng.integers(1, 5))
    octaves = rng.integers(3, size=shape) + rng.choice(_SCALE, shape) / 12
    pitches = rng.uniform(80, 300) * 2**octaves
    bins = np.rint(pitches[..., None] * harmonics * beat / rate).astype(int)
    amplitudes = harmonics ** -rng.uniform(0.5, 2) * np.exp(2j * np.pi * rng.random(bins.shape))
    spectra = np.zeros((beats, beat // 2 + 2), np.complex64)  # irfft drops the last column
    spectra[np.arange(beats)[:, None, None], np.minimum(bins, beat // 2 + 1)] = amplitudes
    times = np.linspace(0, 1, beat, dtype=np.float32)
    ramps = np.minimum(1, 40 * np.minimum(times, 1 - times))
    return np.ravel(fft.irfft(spectra, beat) * (ramps * np.exp(-rng.uniform(0, 4) * times)))[
        :length
    ]


def _clicks(length: int, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Short bursts that ring, as of keys, steps or dishes."""
    decay = rng.uniform(0.001, 0.02) * rate  # in samples
    times = np.arange(math.ceil(5 * decay), dtype=np.float32)
    ringing = rng.uniform(0, 3) * np.sin(rng.uniform(0.03, 2) * times)
    envelope, noise = np.exp(-times / decay), np.zeros(length + len(times), np.float32)
    for start in rng.integers(length, size=1 + rng.poisson(rng.uniform(1, 8) * length / rate)):
        burst = (_white(len(times), rng) + ringing) * envelope
        noise[start : start + len(times)] += burst * rng.lognormal(0, 0.5)
    return noise[:length]
