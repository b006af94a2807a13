"""Audio files, read by soundfile in blocks and brought to HTK's 16-bit scale."""

import io
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, BinaryIO

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.binary import bytes_at, descriptor_of, open_seekable, size_of
from svmhtk.formats.containers import Piece, RawLayout, pieces_of
from svmhtk.formats.media import decode_media, media_format
from svmhtk.limits import require_within_limit

FULL_SCALE = 32768
BLOCK_SAMPLES = 1 << 19  # at most, over all channels

_AT_MOST_16_BITS = ("PCM_16", "PCM_S8", "PCM_U8", "ULAW", "ALAW")
# libsndfile seeks to the wrong sample within the last page of an Ogg, which has at most this many.
_OGG_PAGE_SAMPLES = 1 << 20
_UNKNOWN_LENGTH = 1 << 62  # libsndfile gives more than this
_WAV_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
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


@contextmanager
def open_audio(path: str, segment: tuple[int, int] | None = None) -> Iterator[Audio]:
    """Open a file or its half-open sample range ``segment``. Its blocks can be read once."""
    with open_seekable(path) as file, audio_in(file, path, segment) as audio:
        yield audio


@contextmanager
def audio_in(
    file: BinaryIO, path: str, segment: tuple[int, int] | None, headerless: RawLayout | None = None
) -> Iterator[Audio]:
    """Do the same for a file that is open already."""
    if not (headerless or segment) and (plain := plain_wav(file, path)):
        yield plain
        return
    import soundfile

    found = [Piece(layout=headerless)] if headerless else _opened(file, path, bool(segment))
    if isinstance(found, tuple):
        samples, rate = found
        first, end = _bounds(segment, len(samples), path)
        parts = np.array_split(samples[first:end], 1 + (end - first) // BLOCK_SAMPLES)
        blocks = (np.asarray(part, np.float32) for part in parts)
        yield Audio(blocks=blocks, period=1e7 / rate, length=end - first, channels=samples.shape[1])
        return
    try:
        with ExitStack() as stack:
            streams = [_Stream(file, piece, path, stack) for piece in found]
            if len({(stream.period, stream.sound.channels) for stream in streams}) > 1:
                expected = "one sample rate and number of channels"
                raise mismatch(path, expected, "streams that differ")
            first, end = _bounds(segment, sum(stream.length for stream in streams), path)
            channels = streams[0].sound.channels
            require_within_limit((end - first) * channels, "samples", f"{path}: header")
            yield Audio(
                blocks=_blocks(streams, first, end),
                period=streams[0].period,
                length=end - first,
                channels=channels,
                whole_numbers=streams[0].is_16_bits,
            )
    except soundfile.LibsndfileError as error:
        cause = f"a truncated, corrupt or unknown form ({error.error_string.strip()})"
        raise mismatch(path, "readable audio", cause) from None


def _bounds(segment: tuple[int, int] | None, length: int, path: str) -> tuple[int, int]:
    first, end = segment or (0, length)
    if end > length:
        raise mismatch(path, f"a segment within samples 0 to {length - 1}", f"[{first},{end - 1}]")
    return first, end


def read_timit(file: BinaryIO, path: str, segment: tuple[int, int] | None) -> Audio:
    """Read the format of TIMIT's prototype disc. The published corpus is in NIST's format."""
    data = bytes_at(file, 0, -1)
    *_, period, length = _TIMIT_HEADER.unpack_from(data.ljust(_TIMIT_HEADER.size, b"\0"))
    if period <= 0 or not 0 < 2 * length <= len(data) - _TIMIT_HEADER.size:
        raise mismatch(f"{path}: header", "SOURCEFORMAT TIMIT", "a truncated or unknown form")
    first, end = _bounds(segment, length, path)
    samples = np.frombuffer(data, "<i2", length, _TIMIT_HEADER.size)[first:end]
    return Audio.of(samples.astype(np.float32)[:, None], period=2.5 * period)


def plain_wav(file: BinaryIO, path: str) -> Audio | None:
    """Read a short mono WAV of 16 bits that has the usual header and nothing else, or return None.

    It needs no decoding, and libsndfile would take as long to open it as the front end takes.
    """
    header = bytes_at(file, 0, _WAV_HEADER.size)
    if len(header) < _WAV_HEADER.size:
        return None
    fields = _WAV_HEADER.unpack(header)
    rate, length = fields[7], fields[-1] // 2
    format_chunk = (b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16)  # PCM, and one channel
    size = _WAV_HEADER.size + 2 * length
    if fields != (b"RIFF", size - 8, b"WAVE", *format_chunk, b"data", 2 * length):
        return None
    if not (0 < length <= BLOCK_SAMPLES and 0 < rate < 2**30 and size_of(file) == size):
        return None
    return Audio(blocks=_plain_blocks(file, path, length), period=1e7 / rate, length=length)


def _plain_blocks(file: BinaryIO, path: str, length: int) -> Iterator[np.ndarray]:
    samples = bytes_at(file, _WAV_HEADER.size, 2 * length)
    if len(samples) < 2 * length:
        raise mismatch(f"{path}: end of file", f"{length} samples", "fewer (truncated file)")
    yield np.ndarray((length, 1), "<i2", samples).astype(np.float32)


_Contents = list[Piece] | tuple[np.ndarray, int]  # for libsndfile, or samples and their rate


def _opened(file: BinaryIO, path: str, may_recur: bool) -> _Contents:
    """A long recording may be opened for each of a thousand segments, and is walked only once."""
    if may_recur and not isinstance(file, io.BytesIO):
        status = os.fstat(file.fileno())
        return _opened_once(path, (status.st_ino, status.st_size, status.st_mtime_ns))
    if format_name := media_format(bytes_at(file, 0, 12)):
        return decode_media(file, path, format_name)
    return pieces_of(file, path)


@lru_cache(maxsize=4)
def _opened_once(path: str, stamp: object) -> _Contents:
    with open(path, "rb") as file:
        return _opened(file, path, may_recur=False)


def _blocks(streams: list["_Stream"], first: int, end: int) -> Iterator[np.ndarray]:
    for stream in streams:
        if first < stream.length and end > 0:
            yield from stream.blocks(max(0, first), min(end, stream.length))
        first, end = first - stream.length, end - stream.length


class _Stream:
    """One piece of a file, open in libsndfile for as long as ``stack`` is."""

    def __init__(self, file: BinaryIO, piece: Piece, path: str, stack: ExitStack) -> None:
        self._file, self._path, self._stack = file, path, stack
        layout, options = piece.layout, {}
        if layout:
            header = None if layout.coding else self._opened(None)
            options = {
                "format": "RAW",
                "subtype": header.subtype if header is not None else layout.coding,
                "endian": "BIG" if layout.big_endian else "LITTLE",
                "samplerate": header.samplerate
                if header is not None
                else 1,  # which soundfile insists on
                "channels": header.channels if header is not None else layout.channels,
            }
        self.sound = self._opened(piece.data, **options)
        self.period: float = (layout and layout.period) or 1e7 / self.sound.samplerate
        self.is_16_bits: bool = self.sound.subtype in _AT_MOST_16_BITS
        self.length: int = piece.samples or self.sound.frames
        self._can_seek = self.length < _UNKNOWN_LENGTH and self.sound.can_seek
        if self.length >= _UNKNOWN_LENGTH:
            self.length = sum(map(len, self._rest_of(self.sound, _UNKNOWN_LENGTH)))
            self.sound = self._opened(piece.data, **options)

    def blocks(self, first: int, end: int) -> Iterator[np.ndarray]:
        """Yield the samples of a range, and check that the file has just those that it claims."""
        sound, position = self.sound, 0
        if first > 0 and self._can_seek:
            margin = _OGG_PAGE_SAMPLES if sound.format == "OGG" else 0
            if (target := min(first, self.length - margin)) > 0:
                position = sound.seek(target)
        for block in self._rest_of(sound, end - position):
            skipped, position = max(0, first - position), position + len(block)
            if block.dtype == np.int16:
                yield block[skipped:].astype(np.float32)
                continue
            if not np.isfinite(block).all():
                where = position - len(block) + np.argwhere(~np.isfinite(block))[0, 0]
                raise mismatch(
                    f"{self._path}: sample {where}", "a finite number", "NaN or infinity"
                )
            block *= FULL_SCALE
            yield block[skipped:]
        if position < end:
            found = f"{position} (truncated file)"
            raise mismatch(f"{self._path}: end of file", f"{end} samples", found)

    def _opened(self, data: bytes | None, **options: object) -> Any:
        descriptor = descriptor_of(self._file if data is None else io.BytesIO(data))
        return self._stack.enter_context(_sequential_reader()(descriptor, **options))

    def _rest_of(self, sound: Any, most: int) -> Iterator[np.ndarray]:
        size = max(1, BLOCK_SAMPLES // sound.channels)
        dtype = "int16" if self.is_16_bits else "float32"  # the first is faster
        while most and len(block := sound.read(min(size, most), dtype, always_2d=True)):
            most -= len(block)
            yield block


@cache
def _sequential_reader() -> Any:
    import soundfile

    class SequentialReader(soundfile.SoundFile):  # type: ignore[misc]
        """soundfile seeks after each block of a seekable file, and that makes an MP3 click."""

        can_seek = property(soundfile.SoundFile.seekable)

        def seekable(self) -> bool:
            return False

    return SequentialReader
