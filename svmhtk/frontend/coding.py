"""HCopy's analysis: samples to MELSPEC, FBANK, MFCC or PLP statics."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svmhtk.errors import mismatch
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters
from svmhtk.frontend.plp import plp_cepstra
from svmhtk.frontend.settings import CEPSTRAL_BASES, CODED_BASES, FrontEnd

_BLOCK_FRAMES = 512  # bounds the memory that windows and spectra take
_LOG_ZERO = -1e10  # HTK's log energy of an all-zero frame


class FrameTimes(NamedTuple):
    """The spacing and the length of a recording's windows, in seconds."""

    step: float
    window: float

    def boundary(self, frame: float) -> float:
        """Return the time halfway between the centres of a frame and of the one before it."""
        return frame * self.step + (self.window - self.step) / 2


def window_and_shift(settings: FrontEnd, period: float) -> tuple[int, int]:
    """Return both in samples. As in HTK, any fraction of a sample is dropped."""
    return int(settings.windowsize / period), int((settings.targetrate or 0) / period)


def code_audio(samples: np.ndarray, period: float, settings: FrontEnd, path: str) -> Parameters:
    """Return the static part of the target kind, for mono samples on the 16-bit scale."""
    target = settings.targetkind
    if target is None or settings.targetrate is None:
        found = "audio, and no TARGETKIND and TARGETRATE to code it (give a config with -C)"
        raise mismatch(path, "HTK features", found)
    if target.base not in CODED_BASES or ("0" in target and target.base not in CEPSTRAL_BASES):
        expected = "TARGETKIND MFCC or PLP, or FBANK or MELSPEC without _0, to code audio"
        raise mismatch(path, expected, target)
    length, shift = window_and_shift(settings, period)
    if length < 2 or shift < 1:
        expected = f"WINDOWSIZE and TARGETRATE (in 100 ns) above the sample period {period:g}"
        raise mismatch(path, expected, f"{settings.windowsize:g} and {settings.targetrate:g}")
    if len(samples) < length:
        raise mismatch(path, f"at least one window of {length} samples", len(samples))

    fft_size = 2 ** (length - 1).bit_length()  # the first power of two that holds a window
    if settings.doublefft:
        fft_size *= 2
    filters, centres = _mel_filters(fft_size, period, settings, path)
    windows = sliding_window_view(samples, length)[::shift]
    channels = np.empty((len(windows), settings.numchans))
    energy = np.empty(len(windows))
    for first in range(0, len(windows), _BLOCK_FRAMES):
        block = slice(first, first + _BLOCK_FRAMES)
        spectra, energy[block] = _analyse(windows[block], fft_size, settings)
        channels[block] = spectra @ filters

    if target.base == "PLP":
        cepstra, log_gains = plp_cepstra(channels, centres, settings, path)
        columns = [settings.cepscale * cepstra * _lifter(settings)]
        if "0" in target:
            columns.append(settings.cepscale * log_gains)
    else:
        columns = [change_base(channels, "MELSPEC", target.base, settings, path)]
        if target.base == "MFCC":  # HTK does not scale what it converts from stored features
            columns[0] *= settings.cepscale
        if "0" in target:
            c0_gain = settings.cepscale * math.sqrt(2 / settings.numchans)
            columns.append(c0_gain * _log_channels(channels).sum(axis=1))
    if "E" in target:
        columns.append(_log_energy(energy, settings))
    kind = Kind(target.base, frozenset(target.extras))
    frames = np.column_stack(columns).astype(np.float32)
    return Parameters(frames, period=int(settings.targetrate), kind=kind, sample_period=period)


def change_base(
    values: np.ndarray, source: str, target: str, settings: FrontEnd, path: str
) -> np.ndarray:
    """Convert values of the base kind ``source`` onward, along MELSPEC, FBANK and MFCC."""
    if source == "MELSPEC" and target != source:
        values = _log_channels(values)
    if target != "MFCC" or target == source:
        return values
    # c_i = sqrt(2/M) sum_m F_m cos(pi i (m - 0.5) / M)
    count = values.shape[1]
    if settings.numceps > count:
        raise mismatch(path, f"NUMCEPS of at most the {count} channels", settings.numceps)
    orders = np.arange(1, settings.numceps + 1)
    basis = np.cos(np.pi / count * np.outer(np.arange(count) + 0.5, orders))
    return np.asarray(values @ (basis * _lifter(settings) * math.sqrt(2 / count)))


def _lifter(settings: FrontEnd) -> np.ndarray:
    """Return the weight of each cepstral coefficient i: 1 + Q/2 sin(pi i / Q)."""
    weights, lifter = np.ones(settings.numceps), settings.ceplifter
    if lifter:
        weights *= 1 + lifter / 2 * np.sin(np.pi * np.arange(1, settings.numceps + 1) / lifter)
    return weights


def _analyse(
    windows: np.ndarray, fft_size: int, settings: FrontEnd
) -> tuple[np.ndarray, np.ndarray]:
    """Return each window's spectrum and energy."""
    frames = windows.astype(np.float64)
    if settings.zmeansource:
        frames -= frames.mean(axis=1, keepdims=True)
    energy = np.einsum("ij,ij->i", frames, frames)
    # Pre-emphasis stays inside the frame, so its first sample has no predecessor.
    frames[:, 1:] -= settings.preemcoef * frames[:, :-1]
    frames[:, 0] *= 1 - settings.preemcoef
    if settings.usehamming:
        frames *= np.hamming(frames.shape[1])
    if not settings.rawenergy:
        energy = np.einsum("ij,ij->i", frames, frames)
    spectra = np.abs(np.fft.rfft(frames, fft_size))
    return spectra**2 if settings.usepower else spectra, energy


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return np.asarray(1127 * np.log1p(np.asarray(hertz) / 700))


def _mel_filters(
    fft_size: int, period: float, settings: FrontEnd, path: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (bins, channels) filter bank, and each channel's centre in Hz.

    The filters are triangles of peak 1, evenly spaced in mel.
    """
    step = 1e7 / (math.floor(period) * fft_size)  # HTK truncates the sample period here
    half = fft_size // 2
    low, high = 0.0, step * half  # in Hz
    first, last = 1, half - 1  # the bins between those
    if settings.hifreq > high:
        raise mismatch(path, f"HIFREQ up to the Nyquist frequency {high:g}", settings.hifreq)
    if settings.lofreq >= 0:
        low = settings.lofreq
        first = max(first, math.floor(settings.lofreq / step + 1.5))
    if settings.hifreq >= 0:
        high = settings.hifreq
        last = min(last, math.floor(settings.hifreq / step + 0.5) - 1)
    if low >= high:
        raise mismatch(path, f"LOFREQ below {high:g}", settings.lofreq)
    spacing = (_mel(high) - _mel(low)) / (settings.numchans + 1)
    positions = (_mel(step * np.arange(first, last + 1)) - _mel(low)) / spacing
    filters = np.zeros((half + 1, settings.numchans))
    centres = np.arange(1, settings.numchans + 1)
    filters[first : first + len(positions)] = (1 - abs(positions[:, None] - centres)).clip(min=0)
    return filters, 700 * np.expm1((_mel(low) + spacing * centres) / 1127)


def _log_channels(channels: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(np.maximum(channels, 1.0)))


def _log_energy(energy: np.ndarray, settings: FrontEnd) -> np.ndarray:
    logs = np.log(energy, out=np.full_like(energy, _LOG_ZERO), where=energy > 0)
    if not settings.enormalise:
        return np.asarray(logs)
    below_peak = np.minimum(logs.max() - logs, settings.silfloor * math.log(10) / 10)
    return np.asarray(1 - settings.escale * below_peak)
