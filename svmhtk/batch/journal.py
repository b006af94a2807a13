"""A batch's finished jobs, each a line of JSON with a checksum, for a later run to pass over.

It is only ever appended to, which is safe on the network file systems of clusters.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from svmhtk.batch.jobs import Done
from svmhtk.storage.digests import DIGEST_LENGTH, stamp
from svmhtk.storage.store import checksum_of


class Journal:
    """A journal file, open for looking jobs up and for adding them. ``others`` are only read."""

    def __init__(self, path: str, others: Iterable[str] = ()) -> None:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        self._path = path
        self._file = open(path, "ab")  # noqa: SIM115
        self._offsets = {journal: _record_offsets(journal) for journal in [path, *others]}
        if self._file.tell():
            self._append(b"\n")  # after any line that a kill or a full disk cut short

    def close(self) -> None:
        with suppress(OSError):  # a failed write has been reported, and would fail again
            self._file.close()

    def finished(self, key: str) -> Done | None:
        """Return a job's earlier result, if every file that it wrote is as it left it."""
        for path, offsets in self._offsets.items():
            if key.encode() not in offsets:
                continue
            with open(path, "rb") as file:
                file.seek(offsets[key.encode()])
                checksum, _, record = file.readline().strip().partition(b" ")
            if checksum == checksum_of(key, [record]).hex().encode():
                fields, stamps = json.loads(record)
                done = Done(*fields)
                if [stamp(output) for output in done.files] == stamps:
                    return done
        return None

    def add(self, key: str, done: Done) -> None:
        """Record a job that has just succeeded."""
        record = json.dumps([done, [stamp(path) for path in done.files]])
        self._append(f"{key} {checksum_of(key, [record.encode()]).hex()} {record}\n".encode())

    def _append(self, data: bytes) -> None:
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            error.filename = self._path
            raise


def _record_offsets(path: str) -> dict[bytes, int]:
    """Return where each key's latest record starts."""
    offsets, offset = {}, 0
    with open(path, "rb") as file:
        for line in file:
            offsets[line[:DIGEST_LENGTH]] = offset + DIGEST_LENGTH
            offset += len(line)
    return offsets
