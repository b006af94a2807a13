"""A batch's finished jobs, one JSON line each, so that a later run need not repeat them.

It is only ever appended to, which is safe on the network file systems of clusters.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress

from svmhtk import __version__
from svmhtk.batch.jobs import Done

_KEY_LENGTH = 32


def key_of(*causes: object) -> str:
    return hashlib.sha256(ascii((__version__, causes)).encode()).hexdigest()[:_KEY_LENGTH]


def contents_of(paths: Iterable[str]) -> list[str]:
    """For the few files that all jobs depend on."""
    digests = []
    for path in paths:
        with open(path, "rb") as file:
            total = hashlib.sha256()
            while block := file.read(1 << 20):
                total.update(block)
        digests.append(total.hexdigest())
    return digests


def stamp(path: str) -> list[int] | None:
    """For a job's own files, which are too many to read."""
    with suppress(OSError):
        status = os.stat(path)
        return [status.st_size, status.st_mtime_ns]
    return None


class Journal:
    def __init__(self, path: str) -> None:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        self._path, self._file = path, open(path, "a+b")  # noqa: SIM115
        self._file.seek(0)
        self._offsets, offset, line = {}, 0, b"\n"
        for line in self._file:
            self._offsets[line[:_KEY_LENGTH]] = offset + _KEY_LENGTH
            offset += len(line)
        if not line.endswith(b"\n"):  # cut short by a kill or a full disk
            self._append(b"\n")

    def close(self) -> None:
        with suppress(OSError):  # a failed write has been reported, and would fail again
            self._file.close()

    def finished(self, key: str) -> Done | None:
        """None unless every file that the job wrote is as it left it."""
        if key.encode() not in self._offsets:
            return None
        self._file.seek(self._offsets[key.encode()])
        with suppress(ValueError, TypeError):
            fields, stamps = json.loads(self._file.readline())
            done = Done(*fields)
            if list(map(stamp, done.files)) == stamps:
                return done
        return None

    def add(self, key: str, done: Done) -> None:
        self._append(f"{key} {json.dumps([done, list(map(stamp, done.files))])}\n".encode())

    def _append(self, data: bytes) -> None:
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            error.filename = self._path
            raise
