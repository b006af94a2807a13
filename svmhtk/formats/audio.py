"""Audio files, read by soundfile in blocks and brought to HTK's 16-bit scale."""

import os
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.limits import require_within_limit

FULL_SCALE = 32768

_SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"NIST", b"FORM", b".snd", b"OggS")
# An MP3 starts with a tag, or with a frame of layer III: the sync bits, and then a bit rate.
_MP3_START = re.compile(rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\x10-\xef]")
_AT_MOST_16_BITS = ("PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW")
# libsndfile reads a truncated file without complaint, but logs the size it missed.
_SHORT_CHUNK = re.compile(r"(?:data|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)")
_STREAMED_SIZE = 0x7F000000  # programs that write to a pipe declare this much or more
_BLOCK_SAMPLES = 1 << 18
_TIMIT_HEADER = struct.Struct("<4hi")  # its size, version, channels, period in 250 ns, samples


@dataclass(frozen=True, kw_only=True)
class Audio:
    """One recording. Its samples come in blocks, so that it need never be in memory whole."""

    blocks: Iterable[np.ndarray]  # each (samples, channels) float32, on the 16-bit scale
    period: float  # in 100 ns
    length: int  # in samples
    channels: int = 1
    whole_numbers: bool = True  # stored in 16 bits or fewer

    @classmethod
    def of(cls, samples: np.ndarray, period: float, *, whole_numbers: bool = True) -> "Audio":
        """Return the recording of a (samples, channels) array."""
        length, channels = samples.shape
        return cls(
            blocks=[samples],
            period=period,
            length=length,
            channels=channels,
            whole_numbers=whole_numbers,
        )

    @property
    def seconds(self) -> float:
        """The duration."""
        return self.length * self.period / 1e7


@dataclass(frozen=True)
class RawLayout:
    """How the mono samples of a file with no header are stored."""

    period: float
    coding: str  # PCM_16, ALAW or ULAW
    big_endian: bool


def has_audio_signature(start: bytes, *, or_mp3: bool = True) -> bool:
    """Tell whether a file's first bytes are those of an audio container.

    An MP3's are so few that headerless samples and little-endian HTK files can have them too.
    """
    return start.startswith(_SIGNATURES) or (or_mp3 and bool(_MP3_START.match(start)))


@contextmanager
def open_audio(
    path: str, segment: tuple[int, int] | None = None, headerless: RawLayout | None = None
) -> Iterator[Audio]:
    """Open a file or its half-open sample range ``segment``. Its blocks can be read once."""
    import soundfile

    layout: dict[str, object] = {}
    if headerless:
        endian = "BIG" if headerless.big_endian else "LITTLE"
        layout = {"format": "RAW", "subtype": headerless.coding, "endian": endian}
        layout |= {"samplerate": 1, "channels": 1}  # soundfile insists; the rate goes unused
    try:
        with open(path, "rb", buffering=0) as file:
            start = file.read(1024)
            file.seek(0)
            with soundfile.SoundFile(os.dup(file.fileno()), **layout) as sound:
                _require_whole(path, sound.extra_info, start, sound.frames)
                first, end = segment or (0, sound.frames)
                if end > sound.frames:
                    expected = f"a segment within samples 0 to {sound.frames - 1}"
                    raise mismatch(path, expected, f"[{first},{end - 1}]")
                require_within_limit((end - first) * sound.channels, "samples", f"{path}: header")
                yield Audio(
                    blocks=_blocks(sound, first, end, path),
                    period=headerless.period if headerless else 1e7 / sound.samplerate,
                    length=end - first,
                    channels=sound.channels,
                    whole_numbers=sound.subtype in _AT_MOST_16_BITS,
                )
    except soundfile.LibsndfileError as error:
        found = f"a truncated, corrupt or unknown form ({error.error_string.strip()})"
        raise mismatch(path, "readable audio", found) from None


def read_timit(path: str, segment: tuple[int, int] | None = None) -> Audio:
    """Read the format of TIMIT's prototype disc. The published corpus is in NIST's format."""
    with open(path, "rb") as file:
        data = file.read()
    *_, period, length = _TIMIT_HEADER.unpack_from(data.ljust(_TIMIT_HEADER.size, b"\0"))
    if period <= 0 or not 0 < 2 * length <= len(data) - _TIMIT_HEADER.size:
        raise mismatch(f"{path}: header", "SOURCEFORMAT TIMIT", "a truncated or unknown form")
    first, end = segment or (0, length)
    if end > length:
        raise mismatch(path, f"a segment within samples 0 to {length - 1}", f"[{first},{end - 1}]")
    samples = np.frombuffer(data, "<i2", length, _TIMIT_HEADER.size)[first:end]
    return Audio.of(samples.astype(np.float32)[:, None], period=2.5 * period)


def _blocks(sound: Any, first: int, end: int, path: str) -> Iterator[np.ndarray]:
    if first:
        sound.seek(first)
    # Otherwise soundfile seeks after each block, and that makes an MP3 click.
    sound.seekable = lambda: False
    position = first
    while position < end:
        block = sound.read(min(_BLOCK_SAMPLES, end - position), dtype="float32", always_2d=True)
        if not len(block):
            if sound.format == "MP3" and position > first:
                return  # its length may only have been estimated from its size
            found = f"{position - first} (truncated file)"
            raise mismatch(f"{path}: end of file", f"{end - first} samples", found)
        if not np.isfinite(block).all():
            where = position + np.argwhere(~np.isfinite(block))[0, 0]
            raise mismatch(f"{path}: sample {where}", "a finite number", "NaN or infinity")
        position += len(block)
        block *= FULL_SCALE
        yield block


def _require_whole(path: str, log: str, start: bytes, samples: int) -> None:
    """Refuse a file that holds fewer samples than its header declares."""
    place = f"{path}: end of file"
    if short_chunk := _SHORT_CHUNK.search(log):
        declared_bytes, present_bytes = map(int, short_chunk.groups())
        if present_bytes < declared_bytes < _STREAMED_SIZE:
            found = f"{present_bytes} (truncated file)"
            raise mismatch(place, f"{declared_bytes} bytes of samples", found)
    declared = start.startswith(b"NIST") and re.search(rb"sample_count -i (\d+)", start)
    if declared and samples < int(declared[1]):
        raise mismatch(place, f"{int(declared[1])} samples", f"{samples} (truncated file)")
