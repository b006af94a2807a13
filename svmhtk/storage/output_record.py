"""A hidden record of the files that ``align`` wrote, which tells them from people's own work."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from svmhtk.storage.digests import file_digest
from svmhtk.storage.output import atomic_output, encode_lines, is_stream, remove_partials, set_aside

RECORD = ".svmhtk-outputs"
_HANDED_OVER = "handed over"  # in place of a digest


class _Written(NamedTuple):
    """One line of the record."""

    name: str  # the file's path from the folder
    digest: str
    source: str  # the path from the folder to the corpus that it came from


class OutputRecord:
    """Writes files under ``folder``, over none that it did not write or that has changed since.

    ``overwrites`` lifts that rule for the names of which it is true. ``source`` tells this corpus
    from others that share the folder. A line is appended before each file is written, so whenever a
    run is killed, the record knows both the old contents and the new. If the folder ``is_shared``
    with other shards, the record is only appended to, and this run leaves their files alone.
    """

    def __init__(
        self, folder: str, *, source: str, overwrites: Callable[[str], bool], is_shared: bool
    ) -> None:
        self._is_shared = is_shared
        self.kept: list[str] = []  # the paths of others' files that were left as they were
        self._folder = folder
        self._source = source
        self._overwrites = overwrites
        self._path = os.path.join(folder, RECORD)
        self._earlier: dict[str, list[_Written]] = {}
        self._current: dict[str, _Written] = {}
        for written in _parsed(self._contents()):
            self._earlier.setdefault(written.name, []).append(written)
        for name, (*_, latest) in self._earlier.items():
            if latest.digest == _HANDED_OVER and os.path.lexists(self.path_of(name)):
                self._current[name] = latest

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
        if self._is_handed_over(name):
            return False
        if self._overwrites(name) or is_stream(path) or not os.path.exists(path):
            return True
        return self._as_written(name) is not None

    def write(self, name: str, contents: bytes) -> bool:
        """Write a file and return True, or keep the one that is there and return False.

        A file that has these contents already is not touched.
        """
        if self._is_handed_over(name):
            return False
        path, digest = self.path_of(name), hashlib.sha256(contents).hexdigest()
        if _digest_of(path) == digest:
            self._note(name, digest)
            return True
        if not self.may_replace(name):
            self.kept.append(path)
            return False
        self._note(name, digest)
        try:
            with atomic_output(path) as file:
                file.write(contents)
        except OSError:
            del self._current[name]
            raise
        return True

    def hand_over(self, name: str) -> None:
        """Make a file the user's own. No run replaces, renames or deletes it while it exists."""
        if not self._is_handed_over(name):
            self._note(name, _HANDED_OVER)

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
        failed, still_good, renamed = set(failed).difference(self._current), set(still_good), []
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
        contents = encode_lines(map(json.dumps, sorted(self._current.values())))
        if not self._is_shared and contents != self._contents():
            with atomic_output(self._path) as file:
                file.write(contents)
        return renamed

    def _contents(self) -> bytes:
        try:
            return Path(self._path).read_bytes()
        except FileNotFoundError:
            return b""

    def _is_handed_over(self, name: str) -> bool:
        return name in self._current and self._current[name].digest == _HANDED_OVER

    def _as_written(self, name: str) -> _Written | None:
        if name not in self._earlier or self._is_handed_over(name):
            return None
        digest, lines = _digest_of(self.path_of(name)), reversed(self._earlier[name])
        return next((written for written in lines if written.digest == digest), None)

    def _note(self, name: str, digest: str) -> None:
        written = self._current[name] = _Written(name, digest, self._source)
        if self._earlier.get(name, [])[-1:] == [written]:
            return
        os.makedirs(self._folder, exist_ok=True)
        with open(self._path, "a") as file:
            file.write(f"\n{json.dumps(written)}")  # after any line that a kill cut short


def names_written_in(folder: str) -> set[str]:
    """Return the names that a folder's record has, whether or not they were edited since."""
    with suppress(OSError):
        return {written.name for written in _parsed(Path(folder, RECORD).read_bytes())}
    return set()


def _parsed(record: bytes) -> list[_Written]:
    lines = []
    for line in record.splitlines():
        with suppress(ValueError, TypeError):  # a damaged line only protects its file
            lines.append(_Written(*map(str, json.loads(line))))
    return lines


def _digest_of(path: str) -> str | None:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            return file_digest(path)
    return None
