"""Open a binary file that may be a pipe."""

import io
import os
import tempfile
from typing import BinaryIO

_BUFFER_BYTES = 4096  # to state it spares a system call, which asks if the file is a terminal


def open_seekable(path: str) -> BinaryIO:
    """Open a file, or for a pipe return all its contents. A pipe can be opened only once."""
    file = open(path, "rb", _BUFFER_BYTES)  # noqa: SIM115
    if file.seekable():
        return file
    with file:
        return io.BytesIO(file.read())


def descriptor_of(file: BinaryIO) -> int:
    """Return a new descriptor at the start of a file's contents, for libsndfile to read.

    It would read a Python file through callbacks, which need the GIL and swallow Ctrl-C.
    """
    if isinstance(file, io.BytesIO):
        with tempfile.TemporaryFile() as copy:
            copy.write(file.getvalue())
            descriptor = os.dup(copy.fileno())
    else:
        descriptor = os.dup(file.fileno())
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


def size_of(file: BinaryIO) -> int:
    """Return a file's length in bytes."""
    return file.seek(0, os.SEEK_END)


def bytes_at(file: BinaryIO, offset: int, count: int) -> bytes:
    """Return some bytes, or as many of them as the file has."""
    file.seek(offset)
    return file.read(count)
