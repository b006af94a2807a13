"""The tiers of a TextGrid, under the spectrogram of its recording."""

import os

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svmhtk.errors import mismatch
from svmhtk.evaluation.pictures import draw_alignment
from svmhtk.formats.audio import open_audio
from svmhtk.formats.textgrid import read_textgrid
from svmhtk.frontend.resampling import USUAL_RATE, mono_samples

_MOST_SECONDS = 20.0  # unless more are asked for
_WINDOW_SECONDS = 0.006  # a broad band, in which formants show
_MOST_COLUMNS = 4000
_FFT_SIZE = 256
_RANGE = 60.0  # in dB


def plot_alignment(
    textgrid_path: str, audio_path: str, *, seconds: tuple[float, float] | None, file_format: str
) -> bytes:
    """Return the picture of a stretch of ``seconds``, or of the recording's start."""
    tiers = read_textgrid(textgrid_path)
    with open_audio(audio_path) as whole:
        own_rate = 1e7 / whole.period
    start, stop = seconds or (0.0, _MOST_SECONDS)
    first, end = max(0, round(start * own_rate)), min(whole.length, round(stop * own_rate))
    if end - first < 2 * _WINDOW_SECONDS * own_rate:
        expected = f"--seconds within its {whole.seconds:g} s"
        raise mismatch(audio_path, expected, f"{start:g} to {stop:g}")
    rate = min(own_rate, USUAL_RATE)
    with open_audio(audio_path, (first, end)) as audio:
        samples = mono_samples(audio, channel=None, rate=rate)
    return draw_alignment(
        _spectrogram(samples, rate),
        title=os.path.basename(audio_path),
        seconds=(first / own_rate, end / own_rate),
        top_frequency=rate / 2,
        tiers=tiers,
        file_format=file_format,
    )


def _spectrogram(samples: np.ndarray, rate: float) -> np.ndarray:
    """Return (times, frequencies) from 0, the quietest that shows, to 1."""
    length = max(2, round(_WINDOW_SECONDS * rate))
    emphasised = np.pad(samples[1:] - 0.97 * samples[:-1], length // 2)
    windows = sliding_window_view(emphasised, length)[:: max(1, len(samples) // _MOST_COLUMNS)]
    levels = 20 * np.log10(np.abs(np.fft.rfft(windows * np.hanning(length), _FFT_SIZE)) + 1e-3)
    return np.asarray(np.clip(1 + (levels - levels.max()) / _RANGE, 0, 1))
