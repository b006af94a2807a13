"""HMM lists: ``name`` or ``logical physical`` on each line."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.text import quote, read_lines, split_fields, unquote
from svmhtk.storage.output import write_lines


class Listed(NamedTuple):
    """What one line of an HMM list says of its logical name."""

    physical: str
    place: str


def is_hmmlist(path: str) -> bool:
    """Tell a list of names from audio or features, which have control bytes or no lines."""
    with open(path, "rb") as file:
        start = file.read(1 << 16)
    has_lines = len(start) < 1024 or b"\n" in start or b"\r" in start
    return has_lines and not re.search(rb"[\x00-\x08\x0e-\x1f]", start)


def read_hmmlist(path: str) -> dict[str, Listed]:
    """Map each logical name to its physical one, in file order."""
    names: dict[str, Listed] = {}
    for place, text in read_lines(path):
        fields = [unquote(field, place) for field in split_fields(text)]
        if len(fields) > 2:
            raise mismatch(place, "'name' or 'logical physical'", repr(text))
        if fields[0] in names:
            found = f"{fields[0]!r} again (first at {names[fields[0]].place})"
            raise mismatch(place, "each name once", found)
        names[fields[0]] = Listed(fields[-1], place)
    if not names:
        raise mismatch(path, "at least one name", "an empty file")
    return names


def write_hmmlist(path: str, physical_of: Mapping[str, str]) -> None:
    """Write each logical name, followed by its physical one where they differ."""
    rows = (
        [logical] if logical == physical else [logical, physical]
        for logical, physical in physical_of.items()
    )
    write_lines(path, (" ".join(map(quote, row)) for row in rows))
