"""Kaldi's text tables: scp files, and the files of a data directory."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.labels import HtkLabel
from svmhtk.formats.mlf import MlfEntry
from svmhtk.formats.script import Entry, located
from svmhtk.formats.sources import with_command_allowed
from svmhtk.formats.text import parse_float, read_lines

_ROWS = re.compile(r"(.+)\[([0-9]{1,18}):([0-9]{1,18})\]")


class KeyedLine(NamedTuple):
    """What follows a key."""

    place: str
    value: str


class Segment(NamedTuple):
    """A stretch of a recording, in seconds."""

    place: str
    recording: str
    start: float
    end: float  # -1 for the recording's own


def name_of_key(key: str, place: str) -> str:
    """Return an utterance's logical name. One with a dot gets an extension for HTK to replace."""
    if re.search("[/=]", key):
        raise mismatch(place, "a key with no / or =, since files are named after it", repr(key))
    return f"{key}.utt" if "." in key else key


def read_keyed(path: str) -> dict[str, KeyedLine]:
    """Read lines that each start with a different key."""
    table: dict[str, KeyedLine] = {}
    for place, text in read_lines(path):
        key, *rest = re.split(r"[ \t]+", text, maxsplit=1)
        if key in table:
            raise mismatch(place, "each key once", f"{key!r} again (first at {table[key].place})")
        table[key] = KeyedLine(place, "".join(rest))
    return table


def read_scp(path: str, *, allows_commands: bool) -> dict[str, Entry]:
    """Read lines of a key and a file, an ``archive:offset`` or a command."""
    entries = {}
    for key, (place, where) in read_keyed(path).items():
        if not where:
            raise mismatch(place, "a key and a file", repr(key))
        segment = None
        if (rows := _ROWS.fullmatch(where)) and int(rows[2]) <= int(rows[3]):
            where, segment = rows[1], (int(rows[2]), int(rows[3]) + 1)
        elif where.endswith("]") and not os.path.exists(where):
            raise mismatch(place, "a range of rows, as in [0:99]", where[where.rfind("[") :])
        entry = located(name_of_key(key, place), where, segment)
        entries[key] = with_command_allowed(entry, place, allowed=allows_commands)
    return entries


def read_segments(path: str) -> dict[str, Segment]:
    """Read lines of ``utterance recording start end``."""
    segments = {}
    for key, (place, value) in read_keyed(path).items():
        if len(fields := value.split()) != 3:
            raise mismatch(place, "'utterance recording start end'", repr(f"{key} {value}"))
        start, end = (parse_float(field, place) for field in fields[1:])
        if start < 0 or (end <= start and end != -1):
            raise mismatch(place, "0 <= start < end, in seconds", f"{start:g} and {end:g}")
        segments[key] = Segment(place, fields[0], start, end)
    return segments


def read_text_as_labels(path: str) -> Iterator[MlfEntry]:
    """Yield each utterance's words as an MLF would have them."""
    for key, (place, words) in read_keyed(path).items():
        yield MlfEntry(f"*/{key}.lab", place, [list(map(HtkLabel, words.split()))])
