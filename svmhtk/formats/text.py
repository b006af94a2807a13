"""Text files and HTK's string syntax.

HTK treats names as bytes. Here they are ``str``, with undecodable bytes kept as
surrogates, so any name is written back as it was read.
"""

import io
import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.storage.encoding import from_bytes, to_bytes

BLANKS = " \t\r\n\f\v"
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
# An apostrophe opens a quote only if a closing one ends a field, so 'em is a plain word.
STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'(?!\S)|(?:[^\s\\]|\\.?)+"""
_STRING = re.compile(STRING, re.ASCII)
_ESCAPE = re.compile(rb"\\([0-3][0-7][0-7]|.)", re.DOTALL)


class Line(NamedTuple):
    """A line that is not blank, without its surrounding whitespace."""

    place: str  # "file:line", for messages
    text: str


def read_text(path: str) -> str:
    """Return the whole of a text file."""
    with open(path, "rb") as file:
        return decode_text(file.read(), path)


def decode_text(data: bytes, path: str) -> str:
    """Return the text of a file whose bytes have been read already."""
    return _without_nul(_as_text_file(data).read(), path)


def read_lines(path: str) -> Iterator[Line]:
    """Yield the lines of a text file that are not blank, each with its place."""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        yield from placed_lines(file, path)


def lines_of(data: bytes, path: str) -> Iterator[Line]:
    """Do the same for a file whose bytes have been read already."""
    return placed_lines(_as_text_file(data), path)


def placed_lines(lines: Iterable[str], path: str) -> Iterator[Line]:
    """Do the same for lines that have been read already."""
    for number, raw in enumerate(lines, start=1):
        if text := raw.strip(BLANKS):
            place = f"{path}:{number}"
            yield Line(place, _without_nul(text, place))


def _as_text_file(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape")


def _without_nul(text: str, place: str) -> str:
    if "\0" in text:
        raise mismatch(place, "plain text", "NUL bytes (a binary or UTF-16 file)")
    return text


def place_in(path: str, text: str, offset: int) -> str:
    """Name the line of a whole-file ``text`` that holds character ``offset``."""
    line = text.count("\n", 0, offset) + 1
    return f"{path}:{line}"


def legible(text: str) -> str:
    """Return text fit for a picture or a page: bytes that are not UTF-8 show as numbers."""
    return text if text.isascii() else to_bytes(text).decode(errors="backslashreplace")


def split_fields(text: str) -> list[str]:
    """Split a line into HTK strings, still spelt as in the file (see ``unquote``)."""
    return _STRING.findall(text)


def unescape(text: str) -> str:
    """Resolve backslashes: three octal digits give a byte, anything else itself."""
    if "\\" not in text:
        return text
    return from_bytes(_ESCAPE.sub(_escaped_byte, to_bytes(text)))


def _escaped_byte(escape: re.Match[bytes]) -> bytes:
    after_backslash = escape[1]
    if len(after_backslash) == 3:
        return bytes([int(after_backslash, base=8)])
    return after_backslash


def unquote(field: str, place: str) -> str:
    """Return the name that an HTK string spells."""
    if len(field) > 1 and field[0] in "\"'" and field[-1] == field[0]:
        field = field[1:-1]
    elif field.startswith('"'):
        raise mismatch(place, "a closing quote", field)
    return unescape(field)


def quote(name: str, *, always: bool = False, octal: bool = True) -> str:
    """Spell a name so that HTK reads it back. ``octal`` escapes non-ASCII bytes."""
    quoted = always or " " in name or name in ("", ".", "///") or bool(NUMBER.fullmatch(name))
    spelt = bytearray()
    for position, byte in enumerate(to_bytes(name)):
        if byte < 32 or (byte > 126 and octal):
            spelt += b"\\%03o" % byte
            continue
        closes_quotes = quoted and byte == ord('"')
        opens_quotes = not quoted and position == 0 and byte in b"\"'"
        if byte == ord("\\") or closes_quotes or opens_quotes:
            spelt += b"\\"
        spelt.append(byte)
    return f'"{from_bytes(bytes(spelt))}"' if quoted else from_bytes(bytes(spelt))


def parse_float(text: str, place: str, what: str = "a number") -> float:
    """Parse a finite number, or complain that ``what`` was expected at ``place``."""
    if not NUMBER.fullmatch(text) or not math.isfinite(value := float(text)):
        raise mismatch(place, what, repr(text))
    return value


def parse_int(text: str, place: str, what: str = "a whole number") -> int:
    """Parse a whole number, or complain that ``what`` was expected at ``place``."""
    if not re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        raise mismatch(place, what, repr(text))
    return int(text)
