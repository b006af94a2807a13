"""Audio files, read by soundfile in blocks and brought to HTK's 16-bit scale."""

import io
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np

from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.binary import bytes_at, open_seekable, size_of
from svmhtk.formats.containers import Piece, pieces_of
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


@dataclass(frozen=True)
class RawLayout:
    """How the mono samples of a file with no header are stored."""

    period: float
    coding: str  # PCM_16, ALAW or ULAW
    big_endian: bool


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
    if not (headerless or segment) and (plain := _plain_wav(file, path)):
        yield plain
        return
    import soundfile

    try:
        with ExitStack() as stack:
            pieces = [Piece()] if headerless else _pieces(file, path, may_recur=bool(segment))
            if segment is None:
                pieces = [piece.to_be_counted() for piece in pieces]
            streams = [_Stream(file, piece, path, headerless, stack) for piece in pieces]
            if len({(own.sound.samplerate, own.sound.channels) for own in streams}) > 1:
                raise mismatch(
                    path, "one sample rate and number of channels", "streams that differ"
                )
            sound, length = streams[0].sound, sum(stream.length for stream in streams)
            first, end = segment or (0, length)
            if end > length:
                expected = f"a segment within samples 0 to {length - 1}"
                raise mismatch(path, expected, f"[{first},{end - 1}]")
            require_within_limit((end - first) * sound.channels, "samples", f"{path}: header")
            yield Audio(
                blocks=_blocks(streams, first, end),
                period=headerless.period if headerless else 1e7 / sound.samplerate,
                length=end - first,
                channels=sound.channels,
                whole_numbers=streams[0].is_16_bits,
            )
    except soundfile.LibsndfileError as error:
        found = f"a truncated, corrupt or unknown form ({error.error_string.strip()})"
        raise mismatch(path, "readable audio", found) from None


def read_timit(file: BinaryIO, path: str, segment: tuple[int, int] | None) -> Audio:
    """Read the format of TIMIT's prototype disc. The published corpus is in NIST's format."""
    data = bytes_at(file, 0, -1)
    *_, period, length = _TIMIT_HEADER.unpack_from(data.ljust(_TIMIT_HEADER.size, b"\0"))
    if period <= 0 or not 0 < 2 * length <= len(data) - _TIMIT_HEADER.size:
        raise mismatch(f"{path}: header", "SOURCEFORMAT TIMIT", "a truncated or unknown form")
    first, end = segment or (0, length)
    if end > length:
        raise mismatch(path, f"a segment within samples 0 to {length - 1}", f"[{first},{end - 1}]")
    samples = np.frombuffer(data, "<i2", length, _TIMIT_HEADER.size)[first:end]
    return Audio.of(samples.astype(np.float32)[:, None], period=2.5 * period)


def _plain_wav(file: BinaryIO, path: str) -> Audio | None:
    """Read a short mono WAV of 16 bits that has the usual header and nothing else, or return None.

    It needs no decoding, and libsndfile would take as long to open it as we take to code it.
    """
    size, header = size_of(file), bytes_at(file, 0, _WAV_HEADER.size)
    length, rate = (size - _WAV_HEADER.size) // 2, int.from_bytes(header[24:28], "little")
    if not (0 < length <= BLOCK_SAMPLES and 0 < rate < 2**30):
        return None
    format_chunk = (b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16)  # PCM, and one channel
    if header != _WAV_HEADER.pack(b"RIFF", size - 8, b"WAVE", *format_chunk, b"data", 2 * length):
        return None

    def blocks() -> Iterator[np.ndarray]:
        samples = bytes_at(file, _WAV_HEADER.size, 2 * length)
        if len(samples) < 2 * length:
            raise mismatch(f"{path}: end of file", f"{length} samples", "fewer (truncated file)")
        yield np.frombuffer(samples, "<i2").astype(np.float32)[:, None]

    return Audio(blocks=blocks(), period=1e7 / rate, length=length)


def _pieces(file: BinaryIO, path: str, *, may_recur: bool) -> list[Piece]:
    """A long recording may be opened for each of a thousand segments, and is walked only once."""
    if may_recur and not isinstance(file, io.BytesIO):
        status = os.fstat(file.fileno())
        return _kept_pieces(path, (status.st_ino, status.st_size, status.st_mtime_ns))
    return pieces_of(file, path)


@lru_cache(maxsize=4)
def _kept_pieces(path: str, stamp: object) -> list[Piece]:
    with open(path, "rb") as file:
        return pieces_of(file, path)


def _blocks(streams: list["_Stream"], first: int, end: int) -> Iterator[np.ndarray]:
    for stream in streams:
        if first < stream.length and end > 0:
            yield from stream.blocks(max(0, first), min(end, stream.length))
        first, end = first - stream.length, end - stream.length


class _Stream:
    """One piece of a file, open in libsndfile for as long as ``stack`` is."""

    def __init__(
        self, file: BinaryIO, piece: Piece, path: str, layout: RawLayout | None, stack: ExitStack
    ) -> None:
        self._file, self._path, self._layout, self._stack = file, path, layout, stack
        self._is_counted = piece.is_counted
        self.sound = self._opened(piece.data)
        self.is_16_bits: bool = self.sound.subtype in _AT_MOST_16_BITS
        self.length: int = piece.samples or self.sound.frames
        self._can_seek = self.length < _UNKNOWN_LENGTH and self.sound.seekable()
        if self.length >= _UNKNOWN_LENGTH:
            self.length = sum(map(len, self._rest_of(self.sound, _UNKNOWN_LENGTH)))
            self.sound = self._opened(piece.data)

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
            raise self._truncated(f"{end} samples", position)
        if self._is_counted and (more := self._samples_left_in(sound)):
            expected = f"{end} samples, as it says"
            raise mismatch(f"{self._path}: header", expected, f"{end + more} (a wrong length)")

    def _samples_left_in(self, sound: Any) -> int:
        from soundfile import LibsndfileError

        count = 0
        with suppress(LibsndfileError):  # at whatever follows the audio, such as a tag
            for block in self._rest_of(sound, _UNKNOWN_LENGTH):
                count += len(block)
        return count

    def _opened(self, data: bytes | None) -> Any:
        import soundfile

        options: dict[str, object] = {}
        if self._layout:
            endian = "BIG" if self._layout.big_endian else "LITTLE"
            options = {"format": "RAW", "subtype": self._layout.coding, "endian": endian}
            options |= {"samplerate": 1, "channels": 1}  # soundfile insists; the rate goes unused
        source: BinaryIO | int
        if data is not None or isinstance(self._file, io.BytesIO):
            source = io.BytesIO(data or bytes_at(self._file, 0, -1))
        else:  # libsndfile reads a descriptor without the GIL
            source = os.dup(self._file.fileno())
            os.lseek(source, 0, os.SEEK_SET)
        return self._stack.enter_context(soundfile.SoundFile(source, **options))

    def _rest_of(self, sound: Any, most: int) -> Iterator[np.ndarray]:
        # Otherwise soundfile seeks after each block, and that makes an MP3 click.
        sound.seekable = lambda: False
        size = max(1, BLOCK_SAMPLES // sound.channels)
        dtype = "int16" if self.is_16_bits else "float32"  # the first is faster
        while most and len(block := sound.read(min(size, most), dtype, always_2d=True)):
            most -= len(block)
            yield block

    def _truncated(self, expected: str, found: int) -> SvmhtkError:
        return mismatch(f"{self._path}: end of file", expected, f"{found} (truncated file)")
