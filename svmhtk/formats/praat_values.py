"""The texts and numbers of one of Praat's files, in turn, whether it is text or binary."""

import codecs
import io
import math
import re
import struct
from pathlib import Path

from svmhtk.errors import mismatch
from svmhtk.formats.text import NUMBER, parse_float, parse_int, place_in

EXPECTED = "a TextGrid that Praat saved, in UTF-8 or UTF-16"
_BINARY = "ooBinaryFile"
_VALUE = re.compile(
    r'"(?P<text>(?:[^"]|"")*)"|(?P<flag><\w+>)'
    rf"|(?=\S{{1,99}}(?!\S))(?P<number>{NUMBER.pattern})(?!\S)"  # short, to keep the time linear
    r'|!.*|\[[^]\n]{0,20}\]|[^\s="[]+',  # comments, indices and names
    re.ASCII,
)


class TextValues:
    """A file as Praat reads it: texts, flags and numbers that stand alone. All else is comment."""

    def __init__(self, data: bytes, path: str) -> None:
        self._path = path
        is_wide = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))  # as Praat saves
        try:
            self._text = io.TextIOWrapper(io.BytesIO(data), "utf-16" if is_wide else "utf-8").read()
        except UnicodeError:
            raise mismatch(path, EXPECTED, "another encoding (save it again as UTF-8)") from None
        self._matches = (match for match in _VALUE.finditer(self._text) if match.lastgroup)
        self._coming = next(self._matches, None)

    def text(self) -> str:
        return self._next("text").replace('""', '"')

    file_type = class_name = text

    def has_tiers(self) -> bool:
        return self._next("flag") == "<exists>"

    def numbers(self, count: int) -> list[float]:
        return [parse_float(self._next("number"), self._path) for _ in range(count)]

    def count(self) -> int:
        return parse_int(self._next("number"), self._path, "a count")

    def is_at_end(self) -> bool:
        return self._coming is None

    def require_end(self) -> None:
        if match := self._coming:
            place = place_in(self._path, self._text, match.start())
            raise mismatch(place, "the end, as the sizes say", repr(match[0][:60]))

    def _next(self, kind: str) -> str:
        match, self._coming = self._coming, next(self._matches, None)
        if match is None:
            raise mismatch(self._path, EXPECTED, f"the end of the file for a {kind} (truncated?)")
        if match.lastgroup != kind:
            place = place_in(self._path, self._text, match.start())
            raise mismatch(place, EXPECTED, f"{match[0][:60]!r} for a {kind}")
        return match[kind]


class BinaryValues:
    """The same values, big-endian, with its length before each text."""

    def __init__(self, data: bytes, path: str) -> None:
        self._path, self._data, self._offset = path, data, 0

    def file_type(self) -> str:
        return self._bytes(len(_BINARY)).decode()

    def class_name(self) -> str:
        return self._bytes(self._unsigned(1)).decode("latin-1")

    def text(self) -> str:
        if (length := self._unsigned(2)) != 0xFFFF:
            return self._bytes(length).decode("latin-1")
        units = bytearray()
        for _ in range(self._unsigned(2)):  # characters of UTF-16, of which some are pairs
            units += self._bytes(2)
            if 0xD8 <= units[-2] <= 0xDB:
                units += self._bytes(2)
        return units.decode("utf-16-be", "replace")

    def has_tiers(self) -> bool:
        return bool(self._unsigned(1))

    def numbers(self, count: int) -> list[float]:
        numbers = list(struct.unpack(f">{count}d", self._bytes(8 * count)))
        if not all(map(math.isfinite, numbers)):
            raise mismatch(f"{self._path}: byte {self._offset}", "finite times", numbers)
        return numbers

    def count(self) -> int:
        return self._unsigned(4)

    def is_at_end(self) -> bool:
        return self._offset == len(self._data)

    def require_end(self) -> None:
        if not self.is_at_end():
            place = f"{self._path}: byte {self._offset}"
            raise mismatch(place, "the end, as the sizes say", "more bytes")

    def _unsigned(self, size: int) -> int:
        return int.from_bytes(self._bytes(size), "big")

    def _bytes(self, size: int) -> bytes:
        self._offset += size
        if self._offset > len(self._data):
            raise mismatch(self._path, "a binary TextGrid", "the end of the file (truncated?)")
        return self._data[self._offset - size : self._offset]


Values = TextValues | BinaryValues


def open_values(path: str) -> Values:
    """Read a file, and return the source of its values."""
    data = Path(path).read_bytes()
    return (BinaryValues if data.startswith(_BINARY.encode()) else TextValues)(data, path)
