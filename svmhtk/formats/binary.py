"""Open a binary file that may be a pipe."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO


@contextmanager
def open_seekable(path: str) -> Iterator[BinaryIO]:
    """Yield the file, or for a pipe all its contents. A pipe can be opened only once."""
    with open(path, "rb") as file:
        yield file if file.seekable() else io.BytesIO(file.read())


def size_of(file: BinaryIO) -> int:
    """Return a file's length in bytes."""
    return file.seek(0, os.SEEK_END)


def bytes_at(file: BinaryIO, offset: int, count: int) -> bytes:
    """Return some bytes, or as many of them as the file has."""
    file.seek(offset)
    return file.read(count)
