"""Script files (``-S``): lists of ``[logical=]file[[first,last]]`` arguments."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.text import read_lines
from svmhtk.storage.paths import with_slashes

# Quotes may wrap a whole argument, and a backslash is an ordinary character.
_ARGUMENT = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""", re.ASCII)
_SEGMENT = re.compile(r"(.+)\[([-+\d]*,[^]/]*)\]")
_IN_ARCHIVE = re.compile(r"(.+):([0-9]{1,18})")


class Entry(NamedTuple):
    """One utterance of a list: a file, or a segment of one, under a logical name."""

    name: str  # the logical name, which labels and outputs go by
    path: str
    segment: tuple[int, int] | None = None  # half-open; frames, or samples for audio
    offset: int | None = None  # of a matrix in one of Kaldi's archives, in bytes
    is_command: bool = False  # whose output stands for the file. Only a user's flag sets this.
    channel: int | None = None  # of audio, counted from 0, if not all of them are wanted

    def under(self, root: str) -> "Entry":
        """Return the entry with a relative path made to start from ``root``."""
        return self if self.is_command else self._replace(path=os.path.join(root, self.path))


def read_script(path: str) -> Iterator[tuple[str, str]]:
    """Yield each argument with its place."""
    for place, text in read_lines(path):
        for double, single, bare in _ARGUMENT.findall(text):
            if bare.startswith('"') or not (double or single or bare):
                raise mismatch(place, "a file name, wholly inside any quotes", repr(text))
            yield double or single or bare, place


def parse_entry(argument: str, place: str) -> Entry:
    """Parse one argument. A segment is written with its last index, and returned half-open."""
    segment = None
    if match := _SEGMENT.fullmatch(argument):
        argument = match[1]
        bounds = re.fullmatch(r"([0-9]{1,18}),([0-9]{1,18})", match[2])
        if not bounds or int(bounds[1]) > int(bounds[2]):
            raise mismatch(place, "a segment [first,last] with 0 <= first <= last", f"[{match[2]}]")
        segment = (int(bounds[1]), int(bounds[2]) + 1)
    name, equals, path = argument.partition("=")
    if not name or (equals and not path):
        raise mismatch(place, "file or logical=file", repr(argument))
    return located(name, path or name, segment)


def located(name: str, where: str, segment: tuple[int, int] | None = None) -> Entry:
    """Return the entry for a file, or for Kaldi's ``archive:offset`` if no file is so named."""
    if (match := _IN_ARCHIVE.fullmatch(where)) and not os.path.exists(where):
        return Entry(name, match[1], segment, offset=int(match[2]))
    return Entry(name, where, segment)


def format_entry(entry: Entry) -> str:
    """Spell an entry as ``parse_entry`` reads it."""
    where = entry.path if entry.offset is None else f"{entry.path}:{entry.offset}"
    text = where if entry.name == where else f"{entry.name}={where}"
    if entry.segment:
        text += f"[{entry.segment[0]},{entry.segment[1] - 1}]"
    return quote_argument(text)


def quote_argument(text: str) -> str:
    """Put quotes around an argument if a script file needs them."""
    if not re.search(r"""\s|^["']""", text, re.ASCII):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'


def derived_name(name: str, folder: str | None, extension: str) -> str:
    """Name a related file as HTK does: swap the extension and, if one is given, the folder."""
    stem = os.path.splitext(name)[0]
    if folder is not None:
        stem = os.path.join(folder, os.path.basename(stem))
    return with_slashes(f"{stem}.{extension}" if extension else stem)


def mirrored_name(name: str, folder: str, extension: str) -> str:
    """Name a related file under ``folder``, keeping the folders that ``name`` has."""
    _, rest = os.path.splitdrive(os.path.normpath(name))  # a drive would lead out of the folder
    parts = [part for part in rest.split(os.sep) if part not in ("", "..")]
    return derived_name(os.path.join(folder, *parts), None, extension)
