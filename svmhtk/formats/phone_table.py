"""phone_map.tsv, which says by which of a model's phones each other phone is aligned."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.spreadsheets import tsv_line
from svmhtk.formats.text import decode_text
from svmhtk.formats.word_table import Columns, WordRow, read_word_table

_COLUMNS = Columns("phone", "model_phones")
_NO_SOUND = "none"  # as a tone has. An empty cell leaves the choice to the rules.


class MappedPhone(NamedTuple):
    """A row."""

    phone: str
    uses: int
    model_phones: tuple[str, ...] | None  # None if no rule could read it


def read_phone_table(path: str) -> list[WordRow]:
    """Read such a table, or lines that each have a phone and then the model's."""
    with open(path, "rb") as file:
        data = file.read()
    rows = read_word_table(data, path, _COLUMNS)
    if rows is None:
        rows = list(_plain_rows(decode_text(data, path), path))
    return [row._replace(phones=()) if row.phones == (_NO_SOUND,) else row for row in rows]


def phone_table_lines(rows: Iterable[MappedPhone]) -> Iterator[str]:
    """Yield the header and the rows."""
    yield tsv_line([_COLUMNS.key, "count", _COLUMNS.phones])
    for phone, count, model_phones in rows:
        cell = "" if model_phones is None else " ".join(model_phones) or _NO_SOUND
        yield tsv_line([phone, str(count), cell])


def _plain_rows(text: str, path: str) -> Iterator[WordRow]:
    for number, line in enumerate(text.splitlines(), start=1):
        if len(fields := line.split()) == 1:
            raise mismatch(f"{path}:{number}", "a phone, and then the model's", repr(line))
        if fields:
            yield WordRow(fields[0], tuple(fields[1:]), f"{path}:{number}")
