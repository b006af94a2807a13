"""Kaldi's archives of matrices. The library kaldi-native-io (the extra ``kaldi``) decodes them.

It gives no offsets, so the headers are read here to list an archive. That also keeps from the
library any matrix that claims more than its file holds.
"""

import os
import re
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from svmhtk.errors import SvmhtkError, how_to_install, mismatch
from svmhtk.formats.binary import bytes_at, size_of
from svmhtk.storage.encoding import from_bytes, to_bytes
from svmhtk.storage.output import write_bytes

MATRIX_SIGNATURE = re.compile(rb"\0B[FDC]M|\s*\[\s*\n")
_KEY = re.compile(rb"\s*([^\s\0]+) ")
# The layout of each binary header, the bytes of a value, and those that each column has besides.
_FORMS = {
    b"FM": ("<xixi", 4, 0),
    b"DM": ("<xixi", 8, 0),
    b"CM": ("<8xii", 1, 8),
    b"CM2": ("<8xii", 2, 0),
    b"CM3": ("<8xii", 1, 0),
}
_CHUNK_BYTES = 1 << 16


def archive_index(path: str) -> Iterator[tuple[str, int]]:
    """Yield each key, with the offset of its matrix."""
    with open(path, "rb") as file:
        position = 0
        while (start := bytes_at(file, position, 4096)).strip():
            if not (key := _KEY.match(start)):
                raise mismatch(f"{path}: byte {position}", "a key", repr(start[:20]))
            yield from_bytes(key[1]), position + key.end()
            position = _end_of_matrix(file, position + key.end(), f"{path}: {from_bytes(key[1])}")


def read_matrix(file: BinaryIO, path: str, offset: int) -> np.ndarray:
    """Read the matrix at an offset of an open file. It may be text, binary or compressed."""
    place = f"{path}:{offset}"
    stored = bytes_at(file, offset, _end_of_matrix(file, offset, place) - offset)
    # The library takes only names, and would run one that looks like a command.
    with _temporary_path() as copy:
        copy.write_bytes(stored + b"\n")
        try:
            return np.array(_library().FloatMatrix.read(str(copy)).numpy())
        except RuntimeError:
            raise mismatch(place, "one of Kaldi's matrices", "a damaged one") from None


def write_archive(path: str, key: str, matrix: np.ndarray) -> int:
    """Write an archive of one float32 matrix, and return its offset."""
    start = to_bytes(f"{key} ")
    with _temporary_path() as copy:
        _library().FloatMatrix(np.ascontiguousarray(matrix, np.float32)).write(str(copy), True)
        write_bytes(path, start + copy.read_bytes())
    return len(start)


@contextmanager
def _temporary_path() -> Iterator[Path]:
    """Windows lets nothing else open a temporary file that is open, so this one is closed."""
    descriptor, name = tempfile.mkstemp(suffix=".mat")
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        os.unlink(name)


def require_library() -> None:
    """Refuse at once, and not for each utterance, if the extra is missing."""
    _library()


def _end_of_matrix(file: BinaryIO, offset: int, place: str) -> int:
    start = bytes_at(file, offset, 32)
    if start.lstrip().startswith(b"["):
        while chunk := bytes_at(file, offset, _CHUNK_BYTES):
            if b"]" in chunk:
                return offset + chunk.index(b"]") + 1
            offset += len(chunk)
        raise mismatch(place, "']' to end the matrix", "the end of the file (truncated?)")
    token, _, header = start[2:].partition(b" ")
    if not start.startswith(b"\0B") or token not in _FORMS:
        raise mismatch(place, "a matrix of features or scores", f"the bytes {start[:8]!r}")
    layout, value_bytes, column_bytes = _FORMS[token]
    rows, columns = struct.unpack_from(layout, header.ljust(16, b"\0"))
    end = offset + len(token) + 3 + struct.calcsize(layout)
    end += columns * (rows * value_bytes + column_bytes)
    if min(rows, columns) < 0 or end > size_of(file):
        raise mismatch(place, f"{rows} rows of {columns} values", "fewer (truncated file)")
    return int(end)


def _library() -> Any:
    try:
        import kaldi_native_io
    except ImportError:
        raise SvmhtkError(f"Kaldi's matrices need a library: {how_to_install('kaldi')}") from None
    return kaldi_native_io
