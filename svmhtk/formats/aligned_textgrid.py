"""An alignment as a TextGrid: words and phones, the transcript's utterances, and the doubts."""

from collections.abc import Iterator
from itertools import pairwise

from svmhtk.formats.alignments import (
    AlignedRecording,
    AlignedTurn,
    phone_intervals,
    spoken_intervals,
)
from svmhtk.formats.doubts import Doubt, find_doubts
from svmhtk.formats.text import legible
from svmhtk.formats.textgrid import Interval, Tier, format_textgrid

_MARKER_SECONDS = 0.02  # the length given to what has none, since Praat allows no such interval
_DECIMALS = 7  # of the times in the file


def textgrid_lines(recording: AlignedRecording) -> Iterator[str]:
    """Yield a TextGrid. Scripts find words and phones by their numbers, so those tiers lead."""

    def name_of(tier: str | None, contents: str) -> str:
        return f"{tier} - {contents}" if recording.distinguishes(tier) else contents

    tiers = []
    for tier in recording.speaking_tiers:
        words = recording.words_of[tier]
        phones = phone_intervals(words)
        tiers.append(Tier(name_of(tier, "words"), spoken_intervals(words)))
        tiers.append(Tier(name_of(tier, "phones"), phones))
    for tier, utterances in _utterances_of(recording).items():
        tiers.append(Tier(name_of(tier, "utterances"), _without_overlaps(utterances)))
    if doubts := [_doubt_interval(doubt, recording) for doubt in find_doubts(recording)]:
        tiers.append(Tier("doubts", list(_split_at_overlaps(doubts))))
    return map(legible, format_textgrid(tiers, recording.seconds))


def _utterances_of(recording: AlignedRecording) -> dict[str | None, list[Interval]]:
    utterances: dict[str | None, list[Interval]] = {}
    if any(turn.is_utterance for turn in recording.turns):
        for turn, start in zip(recording.turns, recording.turn_starts, strict=True):
            times = _times_of(turn) or (start, start)
            interval = _within(recording.seconds, turn.text.strip(), *times)
            utterances.setdefault(turn.tier, []).append(interval)
    return utterances


def _times_of(turn: AlignedTurn) -> tuple[float, float] | None:
    """Return the transcript's own times, unless most of the words were found outside them."""
    if turn.times:
        start, end = turn.times
        inside = sum(start <= (word.start + word.end) / 2 <= end for word in turn.spoken)
        if 2 * inside >= len(turn.spoken):
            return turn.times
    return (turn.spoken[0].start, turn.spoken[-1].end) if turn.spoken else None


def _doubt_interval(doubt: Doubt, recording: AlignedRecording) -> Interval:
    label: str = doubt.kind
    if recording.distinguishes(doubt.speaker):
        label += f" ({doubt.speaker})"
    if doubt.text:
        label += f": {doubt.text}"
    return _within(recording.seconds, label, doubt.start, doubt.end)


def _within(seconds: float, text: str, start: float, end: float) -> Interval:
    """Return an interval that has a length, and lies within a recording of so many seconds."""

    def clipped(time: float) -> float:
        return round(min(max(0.0, time), seconds), _DECIMALS)

    start, end = clipped(start), clipped(end)
    if end <= start:
        start, end = clipped(start - _MARKER_SECONDS / 2), clipped(start + _MARKER_SECONDS / 2)
    return Interval(text, start, end)


def _without_overlaps(intervals: list[Interval]) -> list[Interval]:
    """Part two that overlap in the middle of the overlap. One that lies inside another joins it."""
    apart: list[Interval] = []
    for interval in sorted(intervals, key=lambda interval: (interval.start, interval.end)):
        if not apart or apart[-1].end <= interval.start:
            apart.append(interval)
            continue
        last = apart.pop()
        middle = round((max(last.start, interval.start) + last.end) / 2, _DECIMALS)
        if last.start < middle and last.end < interval.end:
            apart += [last._replace(end=middle), interval._replace(start=middle)]
        else:
            text = f"{last.text} {interval.text}"
            apart.append(Interval(text, last.start, max(last.end, interval.end)))
    return apart


def _split_at_overlaps(intervals: list[Interval]) -> Iterator[Interval]:
    """Cut at every start and end. A piece that several intervals cover has all their labels."""
    edges = sorted({time for interval in intervals for time in (interval.start, interval.end)})
    waiting = sorted(intervals, key=lambda interval: interval.start)[::-1]
    covering: list[Interval] = []
    for start, end in pairwise(edges):
        while waiting and waiting[-1].start <= start:
            covering.append(waiting.pop())
        covering = [interval for interval in covering if interval.end > start]
        if covering:
            yield Interval(" | ".join(interval.text for interval in covering), start, end)
