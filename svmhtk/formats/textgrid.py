"""Praat's TextGrids, as tiers of labelled intervals."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from svmhtk.errors import mismatch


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
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(
            path, includeEmptyIntervals=False, reportingMode="silence", duplicateNamesMode="rename"
        )
    except (PraatioException, ValueError, LookupError, AttributeError, TypeError) as error:
        expected = "a TextGrid that Praat saved as a text file, in UTF-8 or UTF-16"
        raise mismatch(path, expected, f"something else ({error})") from None
    return [
        Tier(tier.name, [Interval(label, start, end) for start, end, label in tier.entries])
        for tier in grid.tiers
        if isinstance(tier, textgrid.IntervalTier)
    ]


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
