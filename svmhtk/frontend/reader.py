"""Turn a list entry, audio or stored parameters, into features of the target kind."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import BinaryIO

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.audio import Audio, audio_in, plain_wav, read_timit
from svmhtk.formats.binary import bytes_at, size_of
from svmhtk.formats.config import Config
from svmhtk.formats.containers import RawLayout, has_audio_signature
from svmhtk.formats.kaldi_archives import MATRIX_SIGNATURE, read_matrix
from svmhtk.formats.kinds import USER, Kind
from svmhtk.formats.npy import NPY_SIGNATURE, read_npy
from svmhtk.formats.parameters import (
    HEADER_BYTES,
    Header,
    Parameters,
    parameters_in,
    parse_header,
    require_finite,
)
from svmhtk.formats.script import Entry
from svmhtk.formats.sources import open_entry
from svmhtk.frontend.config_keys import flag, lookup
from svmhtk.frontend.extraction import FrameTimes, extract_statics, window_and_shift
from svmhtk.frontend.qualifiers import convert_kind
from svmhtk.frontend.resampling import is_same_rate, mono_samples, stated_period
from svmhtk.frontend.settings import FrontEnd
from svmhtk.storage.output import is_stream

log = logging.getLogger(__name__)

Alteration = Callable[[np.ndarray], np.ndarray]

UNKNOWN_RATE = "none (give --sample-rate HZ, sample_rate= in Python, or SOURCERATE in a config)"
LOG_ZERO = -1e30
_USUAL_PERIOD = 100_000
_HEADERLESS_CODINGS = {"NOHEAD": "PCM_16", "ALAW": "ALAW", "ULAW": "ULAW"}
_SOURCE_FORMATS = (
    "HTK", "WAV", "WAVE", "FLAC", "NIST", "TIMIT", "AIFF", "SUNAU8", *_HEADERLESS_CODINGS,
)  # fmt: skip


@dataclass(frozen=True)
class FeatureReader:
    """A front end, with all that a config says about how its input files are stored."""

    settings: FrontEnd
    source_format: str = "HTK"
    resamples: bool = False  # audio that has another rate than SOURCERATE, which it then needs
    headerless_period: float | None = None  # of the samples in files that do not say
    headerless_big_endian: bool = False  # BYTEORDER
    little_endian: bool = False  # of HTK files: NATURALREADORDER
    channel: int | None = None  # STEREOMODE; None averages
    # NumPy's and Kaldi's matrices say nothing of themselves.
    array_kind: Kind = USER  # SOURCEKIND
    array_period: float | None = None  # of their frames, if it is not TARGETRATE
    allows_log_zero: bool = False  # which is -inf
    _reported_rates: set[int] = field(default_factory=set, compare=False, repr=False)

    @classmethod
    def from_config(cls, config: Config, settings: FrontEnd | None = None) -> "FeatureReader":
        """Read the settings from ``config``, unless a model has given them as ``settings``."""
        byte_order = _choice(config, "BYTEORDER", ("VAX", "NONVAX", "SUN", "IEEE"))
        stereo_mode = _choice(config, "STEREOMODE", ("LEFT", "RIGHT"))
        source_format = _choice(config, "SOURCEFORMAT", _SOURCE_FORMATS)
        source_kind = lookup(config, "SOURCEKIND")
        names_features = source_kind and source_kind.value.upper() not in ("WAVEFORM", "ANON")
        return cls(
            settings or FrontEnd.from_config(config),
            source_format=source_format or "HTK",
            resamples=flag(config, "RESAMPLE"),
            headerless_period=stated_period(config),
            headerless_big_endian=byte_order not in (None, "VAX"),
            little_endian=flag(config, "NATURALREADORDER") and sys.byteorder == "little",
            channel={None: None, "LEFT": 0, "RIGHT": -1}[stereo_mode],
            array_kind=Kind.parse(source_kind.value, source_kind.place)
            if source_kind and names_features
            else USER,
        )

    def read(self, entry: Entry, alter: Alteration = np.asarray) -> Parameters:
        """Return the features of one entry, in the target kind.

        ``alter`` changes a recording's mono samples before feature extraction.
        """
        return convert_kind(self.read_unconverted(entry, alter), self.settings, entry.path)

    def holds_audio(self, entry: Entry) -> bool:
        """Tell whether a file holds samples rather than features. A pipe is taken to."""
        if is_stream(entry.path):
            return True
        with open_entry(entry) as file:
            start, header = self._start_of(file)
        if header:
            return header.kind.base == "WAVEFORM"
        return has_audio_signature(start) or self.needs_source_format

    def read_unconverted(self, entry: Entry, alter: Alteration = np.asarray) -> Parameters:
        """Return stored parameters as they are, or the statics extracted from audio."""
        reader = self.for_channel(entry.channel)
        with open_entry(entry) as file:
            is_whole_file = entry.segment is None and entry.offset is None
            if is_whole_file and (audio := plain_wav(file, entry.path)):  # the commonest input
                return reader.extract(audio, entry.path, alter)
            with self._contents(file, entry) as contents:
                if isinstance(contents, Audio):
                    return reader.extract(contents, entry.path, alter)
                return contents

    def for_channel(self, channel: int | None) -> "FeatureReader":
        """Return a reader of one channel of the audio, or with None this reader."""
        return self if channel is None else replace(self, channel=channel)

    def extract(self, audio: Audio, name: str, alter: Alteration = np.asarray) -> Parameters:
        """Return the statics of a recording. ``name`` is for messages."""
        period = self.settings.sourcerate or audio.period
        return extract_statics(alter(self.samples(audio, name)), period, self.settings, name)

    def samples(self, audio: Audio, name: str) -> np.ndarray:
        """Return the mono samples that are analysed, at the rate that ``true_rate`` gives."""
        return mono_samples(audio, channel=self.channel, rate=self.new_rate(audio.period, name))

    def new_rate(self, audio_period: float, name: str) -> float | None:
        """Return the rate in Hz to which a recording must be converted, if it must."""
        if self.resamples and self.settings.sourcerate is None and self.settings.extracts_features:
            expected = "the sample rate that the model was trained at, to analyse this audio"
            raise mismatch(name, expected, UNKNOWN_RATE)
        if self._has_right_rate(audio_period):
            return None
        rate = self.true_rate(audio_period)
        if not self.resamples:
            found = f"{1e7 / audio_period:.0f} Hz (RESAMPLE = T in a config converts it)"
            raise mismatch(f"{name}: header", f"a sample rate of {rate:.0f} Hz (SOURCERATE)", found)
        self._warn_of_missing_band(name, own_rate=round(1e7 / audio_period), rate=rate)
        return rate

    def true_rate(self, audio_period: float) -> float:
        """Return the rate in Hz at which a recording is analysed, which SOURCERATE may be near."""
        if self._has_right_rate(audio_period):
            return 1e7 / audio_period
        return 1e7 / (self.settings.sourcerate or audio_period)

    def frame_times(self, audio_period: float) -> FrameTimes:
        """Return the true times of the frames of a recording with this sample period."""
        length, shift = window_and_shift(self.settings, self.settings.sourcerate or audio_period)
        rate = self.true_rate(audio_period)
        return FrameTimes(step=shift / rate, window=length / rate)

    def _warn_of_missing_band(self, name: str, *, own_rate: int, rate: float) -> None:
        """Warn once for each rate whose Nyquist frequency is below the filter bank's top."""
        highest = self.settings.hifreq if self.settings.hifreq >= 0 else rate / 2
        if own_rate / 2 < highest and own_rate not in self._reported_rates:
            self._reported_rates.add(own_rate)
            message = (
                "%s: audio at %d Hz lacks the band from %.0f to %.0f Hz, which the model heard at "
                "%.0f Hz; it is resampled, but expect more errors"
            )
            log.warning(message, name, own_rate, own_rate / 2, highest, rate)

    def _has_right_rate(self, period: float) -> bool:
        return is_same_rate(period, self.settings.sourcerate or period)

    @contextmanager
    def _contents(self, file: BinaryIO, entry: Entry) -> Iterator[Audio | Parameters]:
        """Tell a file's format by its contents, and only then by the config."""
        start, header = self._start_of(file)
        is_htk_file = header is not None
        if not is_htk_file and (frames := self._array_in(file, entry, start)) is not None:
            frame_period = self.array_period or self.settings.targetrate or _USUAL_PERIOD
            yield Parameters(frames, period=int(frame_period), kind=self.array_kind)
        elif has_audio_signature(start, or_mp3=not (is_htk_file or self.needs_source_format)):
            with audio_in(file, entry.path, entry.segment) as audio:
                yield audio
        elif self.source_format == "TIMIT" and not is_htk_file:
            yield read_timit(file, entry.path, entry.segment)
        elif self.source_format in _HEADERLESS_CODINGS and not is_htk_file:
            period = self.headerless_period or self.settings.sourcerate
            if period is None:
                raise mismatch(entry.path, "SOURCERATE for headerless audio", "none in the config")
            layout = RawLayout(
                period=period,
                coding=_HEADERLESS_CODINGS[self.source_format],
                big_endian=self.headerless_big_endian,
            )
            with audio_in(file, entry.path, entry.segment, layout) as audio:
                yield audio
        else:
            stored = parameters_in(file, entry.path, self.little_endian, entry.segment)
            is_waveform = stored.kind.base == "WAVEFORM"
            yield Audio.of(stored.frames, stored.period) if is_waveform else stored

    def _array_in(self, file: BinaryIO, entry: Entry, start: bytes) -> np.ndarray | None:
        """Return the frames of a .npy file or of one of Kaldi's matrices, if it is either."""
        if start.startswith(NPY_SIGNATURE):
            frames, place = read_npy(file, entry.path), entry.path
        elif entry.offset is not None or MATRIX_SIGNATURE.match(start):
            frames, place = read_matrix(file, entry.path, entry.offset or 0), entry.name
        else:
            return None
        first, end = entry.segment or (0, len(frames))
        if not first < end <= len(frames) or not frames.shape[1]:
            raise mismatch(place, f"at least {max(end, 1)} frames", f"the shape {frames.shape}")
        with np.errstate(over="ignore"):
            frames = frames[first:end].astype(np.float32)
        if self.allows_log_zero:
            np.maximum(frames, LOG_ZERO, out=frames)
        require_finite(frames, place, first)
        return frames

    @property
    def needs_source_format(self) -> bool:
        """Whether the config names a format that no signature shows."""
        return self.source_format in ("TIMIT", *_HEADERLESS_CODINGS)

    def _start_of(self, file: BinaryIO) -> tuple[bytes, Header | None]:
        """Return a file's first bytes, and the HTK header that they are if it fits the size."""
        start = bytes_at(file, 0, HEADER_BYTES)
        header = parse_header(start, self.little_endian)
        return start, header if header and header.file_bytes == size_of(file) else None


def _choice(config: Config, name: str, choices: tuple[str, ...]) -> str | None:
    setting = lookup(config, name)
    if setting is None:
        return None
    if setting.value.upper() not in choices:
        expected = f"{name} to be one of {', '.join(choices)}"
        raise mismatch(setting.place, expected, f"{setting.value} (not supported)")
    return setting.value.upper()
