"""Work that is kept for a later run, sealed with a checksum so that damage is noticed.

Caches, checkpoints, journals and stages all use it. The checksum covers the ``key`` under which the
work was kept, so one piece is never taken for another. What fails the check is simply made again.
"""

import io
import os
import zlib
from collections.abc import Iterable

import numpy as np

from svmhtk.storage.output import atomic_output

Arrays = dict[str, np.ndarray]

SEAL_BYTES = 4  # a CRC-32, after the contents
_BLOCK_BYTES = 1 << 22


def seal_of(key: str, parts: Iterable[bytes | memoryview]) -> bytes:
    """Return the checksum of a key and of the contents that are kept under it."""
    checksum = zlib.crc32(os.fsencode(key))
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum.to_bytes(SEAL_BYTES, "big")


def sealed_arrays(key: str, arrays: Arrays) -> bytes:
    """Return the arrays' names and then each array, in NumPy's format, followed by their seal."""
    buffer = io.BytesIO()
    for array in (np.array(list(arrays)), *arrays.values()):
        np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
    buffer.write(seal_of(key, [buffer.getvalue()]))
    return buffer.getvalue()


def unsealed_arrays(key: str, data: bytes) -> Arrays | None:
    """Return the arrays that ``sealed_arrays`` was given, or None if they are damaged."""
    if data[-SEAL_BYTES:] != seal_of(key, [memoryview(data)[:-SEAL_BYTES]]):
        return None
    buffer = io.BytesIO(data)
    return {name: np.load(buffer) for name in np.load(buffer).tolist()}


def write_arrays(path: str, arrays: Arrays) -> None:
    """Write a sealed file of arrays, whose key is its name."""
    with atomic_output(path) as file:
        file.write(sealed_arrays(os.path.basename(path), arrays))


def read_arrays(path: str) -> Arrays | None:
    """Return the arrays of such a file, or None if it is missing or damaged."""
    try:
        with open(path, "rb") as file:
            return unsealed_arrays(os.path.basename(path), file.read())
    except OSError:
        return None


def write_parts(path: str, parts: Iterable[bytes]) -> None:
    """Write a sealed file that may be too large for memory."""
    with atomic_output(path) as file:

        def written() -> Iterable[bytes]:
            for part in parts:
                file.write(part)
                yield part

        file.write(seal_of(os.path.basename(path), written()))


def is_intact(path: str) -> bool:
    """Tell whether a sealed file exists and is as it was written."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size - SEAL_BYTES
            starts = range(0, size, _BLOCK_BYTES)
            blocks = (file.read(min(_BLOCK_BYTES, size - start)) for start in starts)
            return seal_of(os.path.basename(path), blocks) == file.read()
    except OSError:
        return False
