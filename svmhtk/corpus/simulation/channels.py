"""What a microphone, a telephone line, a codec and a noise gate do. None of it delays a signal."""

from functools import cache

import numpy as np

from svmhtk.formats.audio import FULL_SCALE

TELEPHONE_RATE = 8000
_MICROPHONE_POINTS = 8  # evenly spaced in mels, each with a gain of its own
_MICROPHONE_DEVIATION = 4.0  # dB
_CODEC_HOP, _CODEC_BAND = 256, 8  # samples, and bins that share a quantiser's step
_GATE_BLOCK = 0.01  # seconds
_GATE_HOLD = 10  # blocks that stay open on each side of a sound
_GATE_ABOVE_FLOOR, _GATE_BELOW_SPEECH = 8.0, 25.0  # dB: a quiet block meets both


def microphone_gains(hertz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a smooth random frequency response, with a tilt and a loss of bass."""
    mels, points = np.log1p(hertz / 700), np.linspace(0, 1, _MICROPHONE_POINTS)
    decibels = rng.normal(0, _MICROPHONE_DEVIATION, len(points)) + rng.uniform(-10, 10) * points
    gains = 10 ** (np.interp(mels / mels[-1], points, decibels) / 20)
    return np.asarray(gains * _high_pass(hertz, rng.uniform(20, 250), order=2))


def telephone_gains(hertz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the response of a resampler to 8 kHz, or of a line of about 300 to 3400 Hz."""
    if rng.random() < 0.5:
        return low_pass(hertz, rng.uniform(3600, 3900), TELEPHONE_RATE / 2)
    edge = rng.uniform(3100, 3600)
    bass = _high_pass(hertz, rng.uniform(150, 400), order=int(rng.integers(2, 7)))
    return np.asarray(bass * low_pass(hertz, edge, edge + rng.uniform(200, 400)))


def low_pass(hertz: np.ndarray, edge: float, stop: float) -> np.ndarray:
    """Return gains that fall from 1 at ``edge`` to 0 at ``stop``."""
    return np.asarray(0.5 + 0.5 * np.cos(np.pi * np.clip((hertz - edge) / (stop - edge), 0, 1)))


def _high_pass(hertz: np.ndarray, edge: float, order: int) -> np.ndarray:
    """Butterworth's magnitude."""
    rise = (hertz / edge) ** order
    return np.asarray(rise / np.hypot(1, rise))


def with_codec_artefacts(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Quantise short-time spectra coarsely and drop their weak bands, as a transform codec does."""
    from scipy import fft

    hop = _CODEC_HOP
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    padded = np.pad(samples, (hop, hop + -len(samples) % hop))
    spectra = fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, 2 * hop)[::hop] * window)
    bands = np.ascontiguousarray(spectra[:, :hop]).view(np.float32)
    bands = bands.reshape(len(spectra), -1, 2 * _CODEC_BAND)
    levels = np.sqrt(np.einsum("tbk,tbk->tb", bands, bands) / bands.shape[2]) + 1e-6
    steps = levels[..., None] * rng.uniform(0.5, 2)
    floors = levels.max(axis=1, keepdims=True) * 10 ** (-rng.uniform(30, 55) / 20)
    bands = np.rint(bands / steps) * (steps * (levels > floors)[..., None])
    frames = fft.irfft(bands.reshape(len(spectra), -1).view(np.complex64), 2 * hop) * window
    return np.ravel(frames[:-1, hop:] + frames[1:, :hop])[: len(samples)]


def in_16_bits(samples: np.ndarray) -> np.ndarray:
    """Clip and round."""
    return np.asarray(np.rint(np.clip(samples, -FULL_SCALE, FULL_SCALE - 1)))


def companded(samples: np.ndarray, law: str) -> np.ndarray:
    """Return 16-bit samples after G.711's ``law``, which is ULAW or ALAW."""
    return np.asarray(_companding_table(law).take(samples.astype(np.int32) + FULL_SCALE))


@cache
def _companding_table(law: str) -> np.ndarray:
    import io

    import soundfile

    every_value, file = np.arange(-FULL_SCALE, FULL_SCALE).astype(np.int16), io.BytesIO()
    soundfile.write(
        file, np.maximum(every_value, 1 - FULL_SCALE), TELEPHONE_RATE, law, format="WAV"
    )
    file.seek(0)
    return np.asarray(soundfile.read(file, dtype="int16")[0], np.float32)


def gated(samples: np.ndarray, clean: np.ndarray, clean_rate: float) -> np.ndarray:
    """Zero the stretches that are clearly quiet in ``clean``, of which ``samples`` are a copy."""
    block = round(_GATE_BLOCK * clean_rate)
    blocks = np.pad(clean, (0, -len(clean) % block)).reshape(-1, block)
    decibels = 10 * np.log10(blocks.var(axis=1) + 1e-3)
    floor, speech = np.percentile(decibels, [5, 95])
    is_sound = decibels >= min(floor + _GATE_ABOVE_FLOOR, speech - _GATE_BELOW_SPEECH)
    is_open = np.convolve(is_sound, np.ones(2 * _GATE_HOLD + 1))[_GATE_HOLD:-_GATE_HOLD] > 0
    edges = np.minimum(np.arange(len(blocks) + 1) * block, len(clean)) * len(samples) // len(clean)
    return np.asarray(samples * np.repeat(is_open, np.diff(edges)))
