"""Praat's TextGrids, as tiers of labelled intervals."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.praat_values import EXPECTED, Values, open_values
from svmhtk.limits import require_within_limit

_MOST_ROUNDING_SECONDS = 0.01  # an overlap, from a script that wrote times with few decimals


class Interval(NamedTuple):
    """A label with its times, in seconds."""

    text: str
    start: float
    end: float


class Tier(NamedTuple):
    """The labelled intervals of one tier, in order. The time between them has no label."""

    name: str
    intervals: Sequence[Interval]


class TextGrid(NamedTuple):
    """The interval tiers of a file, and the time that they cover, in seconds."""

    start: float
    end: float
    tiers: list[Tier]


class _RawTier(NamedTuple):
    """A tier of intervals or of points, as the file has it."""

    has_intervals: bool
    name: str
    entries: list[Interval]


def read_textgrid(path: str) -> list[Tier]:
    """Return the interval tiers of a file."""
    return read_whole_textgrid(path).tiers


def read_whole_textgrid(path: str) -> TextGrid:
    """Read Praat's long, short, chronological or binary form. Text is in UTF-8 or UTF-16."""
    values = open_values(path)
    file_type = values.file_type()
    is_chronological = file_type == "Praat chronological TextGrid text file"
    is_of_praat = file_type.startswith(("ooTextFile", "ooBinaryFile"))
    if not is_chronological and (not is_of_praat or values.class_name() != "TextGrid"):
        raise mismatch(path, EXPECTED, "another kind of file")
    start, end = values.numbers(2)
    raw_tiers = _tiers_by_time(values, path) if is_chronological else _tiers_in_turn(values, path)
    tiers: dict[str, Tier] = {}
    for has_intervals, name, entries in raw_tiers:
        if has_intervals:
            own_name, copies = name, 1
            while own_name in tiers:
                copies += 1
                own_name = f"{name}_{copies}"
            tiers[own_name] = Tier(own_name, _labelled(entries, f"{path}: tier {name!r}"))
    return TextGrid(start, end, list(tiers.values()))


def _tiers_in_turn(values: Values, path: str) -> list[_RawTier]:
    tiers = []
    for _ in range(values.count() if values.has_tiers() else 0):
        tiers.append(tier := _empty_tier(values))
        require_within_limit(len(tiers), "tiers", path)
        tier.entries.extend(_entry(values, tier) for _ in range(values.count()))
    values.require_end()
    return tiers


def _tiers_by_time(values: Values, path: str) -> list[_RawTier]:
    require_within_limit(count := values.count(), "tiers", path)
    tiers = [_empty_tier(values) for _ in range(count)]
    while not values.is_at_end():
        if not 1 <= (number := values.count()) <= count:
            raise mismatch(path, f"a tier's number from 1 to {count}", number)
        tiers[number - 1].entries.append(_entry(values, tiers[number - 1]))
    return tiers


def _empty_tier(values: Values) -> _RawTier:
    kind, name = values.class_name(), values.text()
    values.numbers(2)  # its start and end
    return _RawTier(kind == "IntervalTier", name, [])


def _entry(values: Values, tier: _RawTier) -> Interval:
    times = values.numbers(2 if tier.has_intervals else 1)
    return Interval(values.text().strip(), times[0], times[-1])


def _labelled(intervals: list[Interval], place: str) -> list[Interval]:
    labelled: list[Interval] = []
    for interval in sorted(intervals, key=lambda interval: interval.start):
        if not interval.text:
            continue
        last = labelled[-1] if labelled else Interval("", -math.inf, -math.inf)
        is_after_last = last.start < interval.start >= last.end - _MOST_ROUNDING_SECONDS
        if not is_after_last or interval.end <= interval.start:
            found = f"one from {interval.start:g} to {interval.end:g} s"
            raise mismatch(place, "intervals that have a length and do not overlap", found)
        if last.end > interval.start:
            labelled[-1] = last._replace(end=interval.start)
        labelled.append(interval)
    return labelled


def format_textgrid(tiers: Sequence[Tier], seconds: float) -> Iterator[str]:
    """Yield Praat's long form, a few lines at a time. Every tier covers all of ``seconds``."""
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
        for number, (text, start, end) in enumerate(intervals, start=1):
            yield (
                f"        intervals [{number}]:\n"
                f"            xmin = {start}\n"
                f"            xmax = {end}\n"
                f"            text = {_quoted(text)}"
            )


def _without_gaps(intervals: Sequence[Interval], seconds: float) -> Iterator[tuple[str, str, str]]:
    """Yield each label with its times as they are written."""
    reached = _time(0.0)
    for text, start, end in intervals:
        if (own_start := _time(start)) != reached:
            yield "", reached, own_start
        yield text, own_start, (reached := _time(end))
    if reached != _time(seconds):
        yield "", reached, _time(seconds)


def _time(seconds: float) -> str:
    """Spell a time with no exponent, which some readers lack."""
    return f"{seconds:.7f}".rstrip("0").removesuffix(".")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
