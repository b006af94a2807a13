"""Cells of CSV and TSV files whose text a spreadsheet must not take for anything else."""

import codecs
import re
from collections.abc import Iterable
from functools import lru_cache

from svmhtk.formats.text import legible

_TAB_OR_LINE_BREAK = re.compile("[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
_FORMULA_OR_CONSTANT = re.compile(r"\s*(?:[-=+@']|#[A-Z]|(?:true|false)\s*$)", re.IGNORECASE)
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,10}")  # which a spreadsheet shows as it was typed
# The letters that a number, a date or a time may have.
_LETTERS_OF_VALUES = re.compile(
    r"(?<=[\d.])e(?=[-+]?\d)|(?<=\d)\s*[ap]m?$"
    r"|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?",
    re.IGNORECASE,
)


def tsv_line(cells: Iterable[str]) -> str:
    """Return a row. A cell that would open a formula or a quotation gets a space before it."""
    plain = (_TAB_OR_LINE_BREAK.sub(" ", cell) for cell in cells)
    return "\t".join(
        f" {cell}" if re.match(r'[=+@"]|-(?!\d+\.\d+$)', cell) else cell for cell in plain
    )


@lru_cache(maxsize=1 << 14)
def csv_text(text: str) -> str:
    """Return the cell for some text, with an apostrophe before any that would not stay text.

    Quotes do not keep a spreadsheet from converting a cell, nor does a space before a number.
    """
    text = legible(text)
    if _FORMULA_OR_CONSTANT.match(text) or _is_read_as_a_value(text):
        text = f"'{text}"
    if re.search(r'[",;\s]', text):  # a spreadsheet may be set to split at any of these
        return '"' + text.replace('"', '""') + '"'
    return text


def marked_as_utf_8(contents: bytes) -> bytes:
    """Add the byte order mark without which Excel misreads a CSV file that is not all ASCII."""
    return contents if contents.isascii() else codecs.BOM_UTF8 + contents


def _is_read_as_a_value(text: str) -> bool:
    if _PLAIN_INTEGER.fullmatch(text) or not any(map(str.isdigit, text)):
        return False
    return not any(map(str.isalpha, _LETTERS_OF_VALUES.sub("", text)))
