"""Praat's TextGrids, as tiers of labelled intervals."""

import codecs
import io
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.text import NUMBER, parse_float, parse_int, place_in

_EXPECTED = "a TextGrid that Praat saved as a text file, in UTF-8 or UTF-16"
_VALUE = re.compile(
    rf'"(?P<text>(?:[^"]|"")*)"|(?P<flag><\w+>)|(?P<number>{NUMBER.pattern})(?!\S)'
    r'|!.*|\[[^]\n]{0,20}\]|[^\s="[]+',  # comments, indices and names
    re.ASCII,
)


class Interval(NamedTuple):
    """A label with its times, in seconds."""

    text: str
    start: float
    end: float


class Tier(NamedTuple):
    """The labelled intervals of one tier, in order. The time between them has no label."""

    name: str
    intervals: Sequence[Interval]


def read_textgrid(path: str) -> list[Tier]:
    """Return the interval tiers of a file in Praat's long or short form, in UTF-8 or UTF-16."""
    values = _Values(path)
    if not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
        raise mismatch(path, _EXPECTED, "another kind of file")
    values.numbers(2)  # the start and the end
    tiers: dict[str, Tier] = {}
    for _ in range(values.count() if values.flag() == "<exists>" else 0):
        kind, name = values.text(), values.text()
        values.numbers(2)
        entries = []
        for _ in range(values.count()):
            times = values.numbers(2 if kind == "IntervalTier" else 1)
            entries.append(Interval(values.text().strip(), times[0], times[-1]))
        if kind == "IntervalTier":
            own_name, copies = name, 1
            while own_name in tiers:
                copies += 1
                own_name = f"{name}_{copies}"
            tiers[own_name] = Tier(own_name, _labelled(entries, f"{path}: tier {name!r}"))
    values.require_end()
    return list(tiers.values())


def _labelled(intervals: list[Interval], place: str) -> list[Interval]:
    labelled = sorted(
        (interval for interval in intervals if interval.text), key=lambda interval: interval.start
    )
    reached = -math.inf
    for interval in labelled:
        if not reached <= interval.start < interval.end:
            found = f"one from {interval.start:g} to {interval.end:g} s"
            raise mismatch(place, "intervals that have a length and do not overlap", found)
        reached = interval.end
    return labelled


class _Values:
    """A file as Praat reads it: texts, flags and numbers that stand alone. All else is comment."""

    def __init__(self, path: str) -> None:
        self._path = path
        data = Path(path).read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))  # as Praat saves
        try:
            self._text = io.TextIOWrapper(io.BytesIO(data), "utf-16" if is_wide else "utf-8").read()
        except UnicodeError:
            raise mismatch(path, _EXPECTED, "another encoding, or a binary file") from None
        self._matches = (match for match in _VALUE.finditer(self._text) if match.lastgroup)

    def text(self) -> str:
        return self._next("text").replace('""', '"')

    def flag(self) -> str:
        return self._next("flag")

    def numbers(self, count: int) -> list[float]:
        return [parse_float(self._next("number"), self._path) for _ in range(count)]

    def count(self) -> int:
        return parse_int(self._next("number"), self._path, "a count")

    def require_end(self) -> None:
        if match := next(self._matches, None):
            place = place_in(self._path, self._text, match.start())
            raise mismatch(place, "the end, as the sizes say", repr(match[0][:60]))

    def _next(self, kind: str) -> str:
        match = next(self._matches, None)
        if match is None:
            raise mismatch(self._path, _EXPECTED, f"the end of the file for a {kind} (truncated?)")
        if match.lastgroup != kind:
            place = place_in(self._path, self._text, match.start())
            raise mismatch(place, _EXPECTED, f"{match[0][:60]!r} for a {kind}")
        return match[kind]


def format_textgrid(tiers: Sequence[Tier], seconds: float) -> Iterator[str]:
    """Yield the lines of Praat's long form. Every tier covers the whole of ``seconds``."""
    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "")
    yield from ("xmin = 0", f"xmax = {_time(seconds)}", "tiers? <exists>")
    yield from (f"size = {len(tiers)}", "item []:")
    for tier_number, tier in enumerate(tiers, start=1):
        intervals = list(_without_gaps(tier.intervals, seconds))
        yield f"    item [{tier_number}]:"
        yield '        class = "IntervalTier"'
        yield f"        name = {_quoted(tier.name)}"
        yield "        xmin = 0"
        yield f"        xmax = {_time(seconds)}"
        yield f"        intervals: size = {len(intervals)}"
        for number, interval in enumerate(intervals, start=1):
            yield f"        intervals [{number}]:"
            yield f"            xmin = {_time(interval.start)}"
            yield f"            xmax = {_time(interval.end)}"
            yield f"            text = {_quoted(interval.text)}"


def _without_gaps(intervals: Sequence[Interval], seconds: float) -> Iterator[Interval]:
    reached = 0.0
    for interval in intervals:
        if _time(interval.start) != _time(reached):
            yield Interval("", reached, interval.start)
        yield interval
        reached = interval.end
    if _time(reached) != _time(seconds):
        yield Interval("", reached, seconds)


def _time(seconds: float) -> str:
    """Spell a time with no exponent, which some readers lack."""
    return f"{seconds:.7f}".rstrip("0").removesuffix(".")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
