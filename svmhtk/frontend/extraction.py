"""HCopy's analysis: samples to MELSPEC, FBANK, MFCC or PLP statics."""

import math
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters
from svmhtk.frontend.analysis import Analysis, FilterBank, fft_size_for, mel
from svmhtk.frontend.normaliser import Normaliser
from svmhtk.frontend.plp import perception_of
from svmhtk.frontend.settings import CEPSTRAL_BASES, EXTRACTED_BASES, FrontEnd
from svmhtk.runtime.instruction_sets import vector_kernels


class FrameTimes(NamedTuple):
    """The spacing and the length of a recording's windows, in seconds."""

    step: float
    window: float

    def boundary(self, frame: np.ndarray) -> np.ndarray:
        """Return the time halfway between the centres of each frame and of the one before it."""
        return np.asarray(frame * self.step + (self.window - self.step) / 2)


def window_and_shift(settings: FrontEnd, period: float) -> tuple[int, int]:
    """Return both in samples. As in HTK, any fraction of a sample is dropped."""
    return int(settings.windowsize / period), int((settings.targetrate or 0) / period)


class _Extraction(NamedTuple):
    """One front end, made ready for one sample rate."""

    extractor: Any  # the compiled one
    kind: Kind  # of the statics
    columns: int
    length: int  # of a window, in samples
    shift: int
    frame_period: int


_prepared: dict[tuple[FrontEnd, float, ModuleType], _Extraction] = {}
_MOST_PREPARED = 32


def extract_statics(
    samples: np.ndarray,
    period: float,
    settings: FrontEnd,
    path: str,
    normaliser: Normaliser | None = None,
) -> Parameters:
    """Return the static part of the target kind, for mono samples on the 16-bit scale.

    The parts of one recording share a ``normaliser``.
    """
    key = (settings, period, vector_kernels())
    extraction = _prepared.get(key)
    if not extraction or len(samples) < extraction.length:
        target = _checked_target(settings, period, len(samples), path)
        if len(_prepared) >= _MOST_PREPARED:
            _prepared.clear()
        extraction = _prepared[key] = _extraction_for(target, period, settings, path)
    count = 1 + (len(samples) - extraction.length) // extraction.shift
    frames, log_energies = np.empty((count, extraction.columns), np.float32), np.empty(count)
    extraction.extractor.extract(np.ascontiguousarray(samples, np.float32), frames, log_energies)
    (normaliser or Normaliser(settings, path)).apply(frames, log_energies)
    return Parameters(frames, extraction.frame_period, extraction.kind, sample_period=period)


def change_base(
    values: np.ndarray, source: str, target: str, settings: FrontEnd, path: str
) -> np.ndarray:
    """Convert values of the base kind ``source`` onward, along MELSPEC, FBANK and MFCC."""
    if source == "MELSPEC" and target != source:
        values = np.log(np.maximum(values, 1.0))
    if target != "MFCC" or target == source:
        return values
    # HTK does not apply CEPSCALE to what it converts from stored features.
    return np.asarray(values @ _cosine_transform(values.shape[1], settings, path).T)


def _checked_target(settings: FrontEnd, period: float, samples: int, path: str) -> Kind:
    """Return the target kind, if it can be extracted from that many samples."""
    target = settings.targetkind
    if target is None or settings.targetrate is None:
        found = (
            "audio, and no TARGETKIND and TARGETRATE to extract features (give a config with -C)"
        )
        raise mismatch(path, "HTK features", found)
    if target.base not in EXTRACTED_BASES or ("0" in target and target.base not in CEPSTRAL_BASES):
        expected = "TARGETKIND MFCC or PLP, or FBANK or MELSPEC without _0, to extract from audio"
        raise mismatch(path, expected, target)
    length, shift = window_and_shift(settings, period)
    if length < 2 or shift < 1:
        expected = f"WINDOWSIZE and TARGETRATE (in 100 ns) above the sample period {period:g}"
        raise mismatch(path, expected, f"{settings.windowsize:g} and {settings.targetrate:g}")
    if samples < length:
        raise mismatch(path, f"at least one window of {length} samples", samples)
    if period < 1:
        raise mismatch(f"{path}: header", "a sample rate up to 10 MHz", f"{1e7 / period:.0f} Hz")
    return target


def _extraction_for(target: Kind, period: float, settings: FrontEnd, path: str) -> _Extraction:
    """Make the tables. Only errors name ``path``, so other files may share them."""
    analysis = _analysis_for(target, period, settings, path)
    is_centred = settings.causalnorm and "Z" in target
    return _Extraction(
        extractor=vector_kernels().FeatureExtractor(analysis),
        kind=Kind(target.base, frozenset([*target.extras, *"Z" * is_centred])),
        columns=analysis.columns + ("E" in target),
        length=len(analysis.taper),
        shift=analysis.shift,
        frame_period=int(settings.targetrate or 0),
    )


def _analysis_for(target: Kind, period: float, settings: FrontEnd, path: str) -> Analysis:
    length, shift = window_and_shift(settings, period)
    fft_size = fft_size_for(length) * (2 if settings.doublefft else 1)
    filters, centres = _mel_filters(fft_size, period, settings, path)
    perception = outputs = None
    if target.base == "PLP":
        perception = perception_of(centres, settings, path)
        outputs = np.diag(np.append(_lifter(settings), 1))
    elif target.base == "MFCC":
        c0 = np.full(settings.numchans, math.sqrt(2 / settings.numchans))
        outputs = np.vstack([_cosine_transform(settings.numchans, settings, path), c0])
    if outputs is not None:
        outputs = settings.cepscale * outputs[: settings.numceps + ("0" in target)]
    return Analysis(
        base=target.base,
        shift=shift,
        taper=np.hamming(length) if settings.usehamming else np.ones(length),
        fft_size=fft_size,
        pre_emphasis=settings.preemcoef,
        uses_power=settings.usepower,
        filters=filters,
        removes_mean=settings.zmeansource,
        raw_energy=settings.rawenergy,
        perception=perception,
        outputs=outputs,
    )


def _cosine_transform(channels: int, settings: FrontEnd, path: str) -> np.ndarray:
    """Return the matrix of c_i = sqrt(2/M) sum_m F_m cos(pi i (m - 0.5) / M), with the lifter."""
    if settings.numceps > channels:
        raise mismatch(path, f"NUMCEPS of at most the {channels} channels", settings.numceps)
    orders = np.arange(1, settings.numceps + 1)
    basis = np.cos(np.pi / channels * np.outer(orders, np.arange(channels) + 0.5))
    return np.asarray(basis * _lifter(settings)[:, None] * math.sqrt(2 / channels))


def _lifter(settings: FrontEnd) -> np.ndarray:
    """Return the weight of each cepstral coefficient i: 1 + Q/2 sin(pi i / Q)."""
    weights, lifter = np.ones(settings.numceps), settings.ceplifter
    if lifter:
        weights *= 1 + lifter / 2 * np.sin(np.pi * np.arange(1, settings.numceps + 1) / lifter)
    return weights


def _mel_filters(
    fft_size: int, period: float, settings: FrontEnd, path: str
) -> tuple[FilterBank, np.ndarray]:
    """Return the filter bank, and each channel's centre in Hz.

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
    spacing = (mel(high) - mel(low)) / (settings.numchans + 1)
    positions = (mel(step * np.arange(first, last + 1)) - mel(low)) / spacing
    filters = FilterBank.of(positions, first_bin=first, channels=settings.numchans)
    centres = mel(low) + spacing * np.arange(1, settings.numchans + 1)
    return filters, 700 * np.expm1(centres / 1127)
