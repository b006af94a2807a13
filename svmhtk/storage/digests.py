"""Digests that name kept work by all that decides it, so that no other run's work is taken up."""

import os
from contextlib import suppress

import numpy as np

from svmhtk.version import build_id

DIGEST_LENGTH = 32


def digest(*causes: object) -> str:
    """Return a digest of some bytes, arrays and plain values, and of this build of svmhtk."""
    import hashlib  # which a run that keeps nothing is spared

    total = hashlib.sha256()
    for cause in (build_id(), *causes):
        if isinstance(cause, np.ndarray):
            data = np.ascontiguousarray(cause).reshape(-1).view(np.uint8).data
        else:
            data = memoryview(cause if isinstance(cause, bytes) else ascii(cause).encode())
        total.update(data.nbytes.to_bytes(8, "big"))
        total.update(data)
    return total.hexdigest()[:DIGEST_LENGTH]


def file_digest(path: str) -> str:
    """Return the SHA-256 of a file's contents."""
    import hashlib

    total = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**20):
            total.update(block)
    return total.hexdigest()


def stamp(path: str) -> list[int] | None:
    """Return a file's size and time of change, for files that are too many to read."""
    with suppress(OSError):
        status = os.stat(path)
        return [status.st_size, status.st_mtime_ns]
    return None
