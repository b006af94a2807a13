"""A batch's finished jobs, each a line of JSON with a checksum, for a later run to pass over.

A run appends to a file of its own, which is safe on the network file systems of clusters.
"""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from svmhtk.batch.jobs import Done
from svmhtk.storage.digests import DIGEST_LENGTH, stamp
from svmhtk.storage.output import atomic_output
from svmhtk.storage.store import checksum_of


class _Place(NamedTuple):
    """Where a line starts."""

    path: str
    offset: int


class Journal:
    """A journal file, open for looking jobs up and for adding them. ``others`` are only read.

    The file is made when the first job is added.
    """

    def __init__(self, path: str, others: Iterable[str] = ()) -> None:
        self._path = path
        self._file: BinaryIO | None = None
        self._places: dict[str, _Place] = {}  # of each key's latest line
        self._own_lines = 0
        for journal in sorted(filter(os.path.isfile, [path, *others]), key=os.path.getmtime):
            self._index(journal)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # a failed write has been reported, and would fail again
                self._file.close()
            self._file = None

    def finished(self, key: str) -> Done | None:
        """Return a job's earlier result, if every file that it wrote is as it left it."""
        if key not in self._places:
            return None
        checksum, _, record = _line_at(self._places[key])[DIGEST_LENGTH:].strip().partition(b" ")
        if checksum != checksum_of(key, [record]).hex().encode():
            return None
        fields, stamps = json.loads(record)
        done = Done(*fields)
        return done if [stamp(output) for output in done.files] == stamps else None

    def add(self, key: str, done: Done) -> None:
        """Record a job that has just been done."""
        record = json.dumps([done, [stamp(path) for path in done.files]], separators=(",", ":"))
        line = f"{key} {checksum_of(key, [record.encode()]).hex()} {record}\n".encode()
        try:
            file = self._file or self._opened()
            file.write(line)
            file.flush()
        except OSError as error:
            error.filename = self._path
            raise
        self._places[key] = _Place(self._path, file.tell() - len(line))
        self._own_lines += 1

    def compact(self, is_wanted: Callable[[str], bool], *, with_others: bool) -> None:
        """Close the file, and leave in it only the latest line of each key that is wanted.

        ``with_others`` copies in the lines that only the other files have.
        """
        self.close()
        places = [
            place
            for key, place in self._places.items()
            if is_wanted(key) and (with_others or place.path == self._path)
        ]
        if len(places) != self._own_lines or any(place.path != self._path for place in places):
            with atomic_output(self._path) as file:
                file.writelines(_line_at(place).rstrip() + b"\n" for place in places)

    def _index(self, path: str) -> None:
        with open(path, "rb") as file:
            offset = 0
            for line in file:
                if line.strip():
                    self._places[line[:DIGEST_LENGTH].decode("latin-1")] = _Place(path, offset)
                    self._own_lines += path == self._path
                offset += len(line)

    def _opened(self) -> BinaryIO:
        os.makedirs(os.path.dirname(self._path) or ".", exist_ok=True)
        self._file = open(self._path, "ab")  # noqa: SIM115
        if self._file.tell():
            self._file.write(b"\n")  # after any line that a kill or a full disk cut short
        return self._file


def _line_at(place: _Place) -> bytes:
    """Return a line, or nothing if its journal has been deleted since it was indexed."""
    try:
        with open(place.path, "rb") as file:
            file.seek(place.offset)
            return file.readline()
    except FileNotFoundError:
        return b""
