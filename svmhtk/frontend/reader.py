"""Turn a list entry, audio or stored parameters, into features of the target kind."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.audio import Audio, RawLayout, has_audio_signature, read_audio
from svmhtk.formats.config import Config
from svmhtk.formats.parameters import HEADER_BYTES, Parameters, parse_header, read_parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.coding import code_audio
from svmhtk.frontend.config_keys import flag, lookup
from svmhtk.frontend.qualifiers import convert_kind
from svmhtk.frontend.settings import FrontEnd

Alteration = Callable[[np.ndarray], np.ndarray]

_HEADERLESS_CODINGS = {"NOHEAD": "PCM_16", "ALAW": "ALAW", "ULAW": "ULAW"}
_SOURCE_FORMATS = ("HTK", "WAV", "FLAC", "NIST", "AIFF", "SUNAU8", *_HEADERLESS_CODINGS)
_RATE_TOLERANCE = 0.005  # SOURCERATE = 227 is a fair way to write 44.1 kHz


@dataclass(frozen=True)
class FeatureReader:
    """A front end, with all that a config says about how its input files are stored."""

    settings: FrontEnd
    headerless: str | None = None  # the samples' coding, if SOURCEFORMAT says there is no header
    headerless_big_endian: bool = False  # BYTEORDER
    little_endian: bool = False  # of HTK files: NATURALREADORDER
    channel: int | None = None  # STEREOMODE; None averages

    @classmethod
    def from_config(cls, config: Config, settings: FrontEnd | None = None) -> "FeatureReader":
        """Read the settings from ``config``, unless a model has given them as ``settings``."""
        byte_order = _choice(config, "BYTEORDER", ("VAX", "NONVAX", "SUN", "IEEE"))
        stereo_mode = _choice(config, "STEREOMODE", ("LEFT", "RIGHT"))
        source_format = _choice(config, "SOURCEFORMAT", _SOURCE_FORMATS)
        return cls(
            settings or FrontEnd.from_config(config),
            headerless=_HEADERLESS_CODINGS.get(source_format or ""),
            headerless_big_endian=byte_order not in (None, "VAX"),
            little_endian=flag(config, "NATURALREADORDER") and sys.byteorder == "little",
            channel={None: None, "LEFT": 0, "RIGHT": -1}[stereo_mode],
        )

    def read(self, entry: Entry, alter: Alteration = np.asarray) -> Parameters:
        """Return the features of one entry, in the target kind.

        ``alter`` changes a recording's mono samples before they are coded.
        """
        return convert_kind(self.read_unconverted(entry, alter), self.settings, entry.path)

    def holds_audio(self, path: str) -> bool:
        """Tell whether a file holds samples rather than features."""
        with open(path, "rb") as file:
            start = file.read(HEADER_BYTES)
        header = parse_header(start, self.little_endian)
        waveform = header is not None and header.kind.base == "WAVEFORM"
        return has_audio_signature(start) or waveform or self.headerless is not None

    def read_unconverted(self, entry: Entry, alter: Alteration = np.asarray) -> Parameters:
        """Return stored parameters as they are, or the statics of coded audio."""
        with open(entry.path, "rb") as file:
            start = file.read(HEADER_BYTES)
            size = os.fstat(file.fileno()).st_size
        header = parse_header(start, self.little_endian)
        if has_audio_signature(start):
            return self._code(read_audio(entry.path, entry.segment), entry.path, alter)
        if self.headerless and (header is None or header.file_bytes != size):
            if self.settings.sourcerate is None:
                raise mismatch(entry.path, "SOURCERATE for headerless audio", "none in the config")
            layout = RawLayout(
                period=self.settings.sourcerate,
                coding=self.headerless,
                big_endian=self.headerless_big_endian,
            )
            return self._code(read_audio(entry.path, entry.segment, layout), entry.path, alter)
        stored = read_parameters(entry.path, self.little_endian, entry.segment)
        if stored.kind.base == "WAVEFORM":
            return self._code(Audio(stored.frames, stored.period), entry.path, alter)
        return stored

    def _code(self, audio: Audio, path: str, alter: Alteration) -> Parameters:
        period = self.settings.sourcerate or audio.period
        if abs(audio.period / period - 1) > _RATE_TOLERANCE:
            expected = f"a sample rate of {1e7 / period:.0f} Hz (SOURCERATE)"
            raise mismatch(f"{path}: header", expected, f"{1e7 / audio.period:.0f} Hz")
        if self.channel is not None or audio.samples.shape[1] == 1:
            samples = audio.samples[:, self.channel or 0]
        else:
            samples = audio.samples.mean(axis=1)
            if audio.whole_numbers:  # HTK keeps the average in 16 bits
                samples = np.trunc(samples)
        return code_audio(alter(samples), period, self.settings, path)


def _choice(config: Config, name: str, choices: tuple[str, ...]) -> str | None:
    setting = lookup(config, name)
    if setting is None:
        return None
    if setting.value.upper() not in choices:
        expected = f"{name} to be one of {', '.join(choices)}"
        raise mismatch(setting.place, expected, f"{setting.value} (not supported)")
    return setting.value.upper()
