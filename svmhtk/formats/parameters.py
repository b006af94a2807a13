"""HTK parameter files: a 12-byte header, then rows, optionally compressed and checksummed."""

import os
import struct
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.binary import bytes_at, open_seekable, size_of
from svmhtk.formats.kinds import Kind
from svmhtk.storage.output import write_bytes

HEADER_BYTES = 12
HTK_MAX_COLUMNS = 1250  # HTK refuses rows of more than 5000 bytes
_MAX_ROW_BYTES = 32767  # the header field is an int16
_MAX_PERIOD = 1_000_000
_SCALE_ROWS = 4  # _C counts its two float32 vectors as four int16 rows
_CHECKSUM_MODULUS = 36897


@dataclass(frozen=True)
class Parameters:
    """The feature vectors of one utterance."""

    frames: np.ndarray  # (frames, columns)
    period: int  # in 100 ns
    kind: Kind  # never has _C or _K, which describe storage only
    sample_period: float | None = None  # of the audio, if these were just extracted from it

    @property
    def seconds(self) -> float:
        return len(self.frames) * self.period * 1e-7


@dataclass(frozen=True)
class Header:
    """The four fields with which a parameter file starts."""

    rows: int
    period: int
    row_bytes: int
    kind: Kind

    @property
    def frames(self) -> int:
        return self.rows - _SCALE_ROWS if "C" in self.kind else self.rows

    @property
    def dtype(self) -> str:
        short = "C" in self.kind or self.kind.base in ("WAVEFORM", "DISCRETE", "IREFC")
        return "i2" if short else "f4"

    @property
    def columns(self) -> int:
        return self.row_bytes // np.dtype(self.dtype).itemsize

    @property
    def file_bytes(self) -> int:
        checksum_bytes = 2 if "K" in self.kind else 0
        return HEADER_BYTES + self.rows * self.row_bytes + checksum_bytes


def parse_header(start: bytes, little_endian: bool) -> Header | None:
    """Interpret a file's first bytes. Return None if they cannot be an HTK header."""
    if len(start) < HEADER_BYTES:
        return None
    rows, period, row_bytes, code = struct.unpack_from(_order(little_endian) + "iihH", start)
    kind = Kind.from_code(code)
    if kind is None or not 0 < period <= _MAX_PERIOD or row_bytes <= 0 or rows < 0:
        return None
    header = Header(rows, period, row_bytes, kind)
    return None if row_bytes % np.dtype(header.dtype).itemsize else header


def _read_header(file: BinaryIO, path: str, little_endian: bool) -> Header:
    """Read the header and check it against the file's size."""
    start, size = bytes_at(file, 0, HEADER_BYTES), size_of(file)
    header = parse_header(start, little_endian)
    if header is not None and header.frames > 0 and header.file_bytes <= size:
        return header
    place = f"{path}: header"
    swapped = parse_header(start, not little_endian)
    if swapped is not None and swapped.file_bytes == size and swapped.frames > 0:
        if little_endian:
            raise mismatch(place, "little-endian data", "big-endian (set NATURALREADORDER = F)")
        raise mismatch(place, "big-endian data", "little-endian (set NATURALREADORDER = T)")
    if size < HEADER_BYTES:
        raise mismatch(place, f"{HEADER_BYTES} bytes", f"{size} (truncated file)")
    if header is None:
        raise mismatch(place, "an HTK parameter file or audio", f"the bytes {start.hex(' ')}")
    if header.frames <= 0:
        raise mismatch(place, "at least one frame", header.frames)
    expected = f"{header.file_bytes} bytes for {header.frames} frames"
    raise mismatch(f"{path}: end of file", expected, f"{size} (truncated file)")


def read_parameters(
    path: str, little_endian: bool = False, segment: tuple[int, int] | None = None
) -> Parameters:
    """Read a file, or only the half-open frame range ``segment``, which skips the checksum."""
    with open_seekable(path) as file:
        return parameters_in(file, path, little_endian, segment)


def parameters_in(
    file: BinaryIO, path: str, little_endian: bool, segment: tuple[int, int] | None
) -> Parameters:
    """Do the same for a file that is open already."""
    header = _read_header(file, path, little_endian)
    if header.kind.base in ("DISCRETE", "IREFC") or "V" in header.kind:
        raise mismatch(f"{path}: header", "continuous features", f"{header.kind} (unsupported)")
    first, end = segment or (0, header.frames)
    if end > header.frames:
        expected = f"a segment within frames 0 to {header.frames - 1}"
        raise mismatch(path, expected, f"[{first},{end - 1}]")
    order = _order(little_endian)
    file.seek(HEADER_BYTES)
    scales = file.read((header.rows - header.frames) * header.row_bytes)
    file.seek(first * header.row_bytes, os.SEEK_CUR)
    body = file.read((end - first) * header.row_bytes)
    if "K" in header.kind and segment is None:
        (stored,) = struct.unpack(order + "H", file.read(2))
        computed = _checksum(scales + body, little_endian)
        if stored != computed:
            found = f"{computed} from the data (corrupt file)"
            raise mismatch(f"{path}: checksum", f"{stored} as stored", found)
    frames = np.frombuffer(body, order + header.dtype).reshape(end - first, -1).astype(np.float32)
    if scales:
        gain, offset = np.frombuffer(scales, order + "f4").reshape(2, -1)
        with np.errstate(all="ignore"):
            frames = (frames + offset) / gain
    require_finite(frames, path, first)
    return Parameters(frames, header.period, header.kind.without("CK"))


def write_parameters(
    path: str,
    parameters: Parameters,
    *,
    compressed: bool = False,
    checksum: bool = False,
    little_endian: bool = False,
) -> None:
    """Write a parameter file, with ``_C`` if ``compressed`` and ``_K`` for a ``checksum``."""
    frames = np.asarray(parameters.frames, np.float32)
    require_finite(frames, path)
    order = _order(little_endian)
    row_bytes = frames.shape[1] * (2 if compressed else 4)
    if row_bytes > _MAX_ROW_BYTES:
        raise mismatch(path, f"rows of at most {_MAX_ROW_BYTES} bytes", row_bytes)
    if compressed:
        body = memoryview(_compress(frames, order))
    else:
        body = np.ascontiguousarray(frames, order + "f4").view(np.uint8).ravel().data
    code = parameters.kind.stored_code(compressed=compressed, checksum=checksum)
    header = struct.pack(order + "iihH", len(body) // row_bytes, parameters.period, row_bytes, code)
    end = struct.pack(order + "H", _checksum(body, little_endian)) if checksum else b""
    write_bytes(path, b"".join([header, body, end]))


def require_finite(frames: np.ndarray, path: str, first_frame: int = 0) -> None:
    """Refuse NaN and infinity, naming the first frame and column that has one."""
    if np.count_nonzero(np.isfinite(frames)) < frames.size:
        row, column = np.argwhere(~np.isfinite(frames))[0]
        place = f"{path}: frame {first_frame + row}, column {column}"
        found = frames[row, column]
        raise mismatch(place, "a finite number", "NaN" if np.isnan(found) else found)


def _order(little_endian: bool) -> str:
    return "<" if little_endian else ">"


def _compress(frames: np.ndarray, order: str) -> bytes:
    """Map each column's range to +-32767: s = round(A x - B), halves away from zero."""
    low = frames.min(axis=0).astype(np.float64)
    high = frames.max(axis=0).astype(np.float64)
    varies = high - low > 1e-30  # a narrower range would overflow A in float32
    span = np.where(varies, high - low, 1.0)
    gain = np.where(varies, 65534 / span, 1.0)
    offset = np.where(varies, 32767 * (high + low) / span, high)
    scales = np.array([gain, offset], order + "f4")
    scaled = frames * scales[0].astype(np.float64) - scales[1]
    steps = np.trunc(scaled + np.copysign(0.5, scaled)).clip(-32767, 32767)
    return b"".join([scales.tobytes(), steps.astype(order + "i2").tobytes()])


def _checksum(body: bytes | memoryview, little_endian: bool) -> int:
    """Return HTK's checksum: c = (65536 c + word) mod 36897, over 16-bit words.

    That is the remainder of the whole body, read as one long integer.
    """
    if little_endian:
        body = np.frombuffer(body, np.uint16).byteswap().tobytes()
    return int.from_bytes(body, "big") % _CHECKSUM_MODULUS
