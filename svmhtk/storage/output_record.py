"""A hidden record of the files that ``align`` wrote, which tells them from people's own work."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from svmhtk.storage.digests import file_digest
from svmhtk.storage.output import atomic_output, is_stream, remove_partials, set_aside, write_lines

RECORD = ".svmhtk-outputs"


class _Written(NamedTuple):
    """One line of the record."""

    name: str  # the file's path from the folder
    digest: str
    source: str  # the path from the folder to the corpus that it came from


class OutputRecord:
    """Writes files under ``folder``, over none that it did not write or that has changed since.

    ``overwrites`` lifts that rule. A line is appended before each file is written, so whenever a
    run is killed, the record knows both the old contents and the new. If the folder ``is_shared``
    with other shards, the record is only appended to, and this run leaves their files alone.
    """

    def __init__(
        self, folder: str, *, source: str, overwrites: bool = False, is_shared: bool = False
    ) -> None:
        self._is_shared = is_shared
        self.kept: list[str] = []  # the paths of others' files that were left as they were
        self._folder = folder
        self._source = os.path.relpath(os.path.realpath(source), os.path.realpath(folder))
        self._overwrites = overwrites
        self._path = os.path.join(folder, RECORD)
        self._earlier: dict[str, list[_Written]] = {}
        self._current: dict[str, _Written] = {}
        with suppress(FileNotFoundError):
            for line in Path(self._path).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a damaged line only protects its file
                    written = _Written(*map(str, json.loads(line)))
                    self._earlier.setdefault(written.name, []).append(written)

    def path_of(self, name: str) -> str:
        """Return the path of a file under the folder."""
        return os.path.join(self._folder, name)

    def was_written(self, name: str) -> bool:
        """Tell whether an earlier run on this corpus wrote a file, which is still as it was."""
        written = self._as_written(name)
        return written is not None and written.source == self._source

    def may_replace(self, name: str) -> bool:
        """Tell whether writing a file would lose no one's work, or may do so."""
        path = self.path_of(name)
        if self._overwrites or is_stream(path) or not os.path.exists(path):
            return True
        return self._as_written(name) is not None

    def write(self, name: str, contents: bytes) -> bool:
        """Write a file and return True, or keep the one that is there and return False."""
        path, digest = self.path_of(name), hashlib.sha256(contents).hexdigest()
        if not self.may_replace(name) and _digest_of(path) != digest:
            self.kept.append(path)
            return False
        self._note(name, digest)
        with atomic_output(path) as file:
            file.write(contents)
        return True

    def adopt(self, name: str) -> None:
        """Record a file that this run has just written by other means."""
        self._note(name, _digest_of(self.path_of(name)) or "")

    def remove_partials(self, names: Iterable[str]) -> None:
        """Remove what killed runs left of these files, and of any that they meant to write."""
        others = [] if self._is_shared else [*self._earlier, RECORD]
        remove_partials(map(self.path_of, {*names, *others}))

    def discard(self, name: str) -> None:
        """Delete a file that another has superseded, if it is still as it was written."""
        if self.was_written(name):
            os.unlink(self.path_of(name))

    def finish(self, *, failed: Iterable[str], still_good: Iterable[str]) -> list[str]:
        """Set aside this corpus's earlier files that were not written again, and name them anew.

        Those that ``failed`` names go too, whatever corpus they came from.
        """
        failed, still_good, renamed = set(failed), set(still_good), []
        self.kept += [self.path_of(name) for name in sorted(failed) if not self.may_replace(name)]
        earlier = set() if self._is_shared else self._earlier.keys()
        for name in sorted((earlier | failed) - self._current.keys()):
            written = self._as_written(name)
            is_ours = written is not None and written.source == self._source
            is_stale = self.may_replace(name) if name in failed else is_ours
            if is_stale and name not in still_good and (new := set_aside(self.path_of(name))):
                renamed.append(new)
            elif written:
                self._current[name] = written
        if not self._is_shared:
            write_lines(self._path, map(json.dumps, self._current.values()))
        return renamed

    def _as_written(self, name: str) -> _Written | None:
        digest = _digest_of(self.path_of(name)) if name in self._earlier else None
        lines = reversed(self._earlier.get(name, []))
        return next((written for written in lines if written.digest == digest), None)

    def _note(self, name: str, digest: str) -> None:
        written = self._current[name] = _Written(name, digest, self._source)
        os.makedirs(self._folder, exist_ok=True)
        with open(self._path, "a") as file:
            file.write(f"\n{json.dumps(written)}")  # after any line that a kill cut short


def _digest_of(path: str) -> str | None:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            return file_digest(path)
    return None
