"""The table of unknown words that ``align`` writes, read back as a dictionary.

People edit it in a spreadsheet, which may add quotes, change the separator or save UTF-16.
"""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from svmhtk.errors import mismatch

_MOST_BYTES_TO_HEADER = 2000  # for a title or empty rows above it
_ROWS_TO_JUDGE = 10
_SEPARATORS = "\t,;|"
# A table with no header: rows copied from align's, or a spreadsheet's two columns.
_COPIED_ROW = re.compile(r"[^\t]+\t[0-9]+\t(?:guessed|noise)\t")
_WORD_AND_PHONES = re.compile(r'"?[^\s,;"]+"?(?:(?P<separator>[,;])[^\s,;][^,;\t]*|\t"[^"\t]+")')


class WordRow(NamedTuple):
    """A row that has a pronunciation."""

    word: str
    phones: tuple[str, ...]
    place: str


class Columns(NamedTuple):
    """The names of the two that are read."""

    key: str
    phones: str

    def are_in(self, cells: list[str]) -> bool:
        """Tell whether a row is the header."""
        return set(self) <= set(_names(cells))


_OF_WORDS = Columns("word", "phones")


def read_word_table(data: bytes, path: str, columns: Columns = _OF_WORDS) -> list[WordRow] | None:
    """Return the rows of a file, or None if it is not such a table."""
    encoding = json.detect_encoding(data)  # UTF-8, 16 or 32
    start = data[:_MOST_BYTES_TO_HEADER].decode(encoding, "replace")
    if not (layout := _layout(start.splitlines(), columns, path)):
        return None
    try:
        return list(_rows(data.decode(encoding), *layout, columns, path))
    except UnicodeError:
        raise mismatch(path, "a table saved as UTF-8 or UTF-16", "another encoding") from None
    except csv.Error as error:
        raise mismatch(path, "a table of words and phones", f"a damaged one ({error})") from None


def _layout(lines: list[str], columns: Columns, path: str) -> tuple[str, list[str]] | None:
    """Return the separator, and the columns' names if no header gives them."""
    for line, separator in product(lines, _SEPARATORS):
        cells = line.split(separator)
        if columns.are_in(cells):
            return separator, []
        if "aligned_as" in _names(cells):
            raise mismatch(path, f"the columns {' and '.join(columns)}", repr(line))
    if lines and _COPIED_ROW.match(lines[0]):
        return "\t", [columns.key, "count", "aligned_as", columns.phones]
    rows = [_WORD_AND_PHONES.fullmatch(line) for line in lines[:_ROWS_TO_JUDGE] if line]
    if rows and rows[0] and all(rows) and any(" " in line for line in lines):
        return rows[0]["separator"] or "\t", list(columns)
    return None


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip('"').lower() for cell in cells]


def _rows(
    text: str, separator: str, header: list[str], columns: Columns, path: str
) -> Iterator[WordRow]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
    for cells in reader:
        place = f"{path}:{reader.line_num}"
        if columns.are_in(cells):
            header = _names(cells)
            continue
        # A cell starts with a space if a spreadsheet would take it for a formula.
        row = dict(zip(header, map(str.strip, cells), strict=False))
        word, phones = row.get(columns.key, ""), row.get(columns.phones, "")
        if "\n" in word + phones:
            raise mismatch(place, "a word and its phones on one line", "a quote that is left open")
        if len(cells) == 1 and re.search(r"\s", word) and not word.startswith("#"):
            raise mismatch(place, f"cells parted by {separator!r}, as in the header", repr(word))
        if word and phones not in ("", "spn"):
            yield WordRow(word, tuple(phones.split()), place)
