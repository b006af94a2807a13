"""Find the time stamps in lines of text, and tell them from times that are spoken."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from svmhtk.formats.transcripts.clock import CLOCK, seconds_of
from svmhtk.formats.transcripts.speaker_names import (
    NAME,
    is_role,
    looks_like_a_name,
    possible_label,
)

_TO = r"\s{0,9}(?:-{1,2}>|[-\u2013\u2014,]|\t)\s{0,9}"
_TIMES = rf"(?P<start>{CLOCK})(?::[0-9]{{2}})?(?:{_TO}(?P<end>{CLOCK})(?::[0-9]{{2}})?)?"
_BRACKETED = re.compile(rf"(?P<bracket>[\[({{<])\s{{0,3}}{_TIMES}\s{{0,3}}[\])}}>]")
_OF_F4 = re.compile(rf"#(?P<start>{CLOCK}(?:-[0-9]{{1,3}})?)#")
_IN_SECONDS = re.compile(  # as in the examples of faster-whisper
    r"\[(?P<start>[0-9]{1,6}\.[0-9]{1,9})s?\s?-{1,2}>?\s?(?P<end>[0-9]{1,6}\.[0-9]{1,9})s?\]"
)
_BARE = re.compile(rf"\s*{_TIMES}(?=:?(?:\s|$))")
_AFTER_A_NAME = re.compile(rf"(?P<name>{NAME})\s{{1,9}}(?:-\s)?(?P<stamp>{_TIMES}):?")
_TIME_OF_DAY = re.compile(r"\s?(?:[ap]\.?m\b|o.clock)", re.IGNORECASE)
_SEPARATOR = re.compile(r"\s*(?:[:|\u2013\u2014-](?!\S))?")

_Form = Literal[
    "bracketed", "f4", "heading", "bare"
]  # the last two differ in the text that follows


class Stamp(NamedTuple):
    """A time stamp, in seconds, and its place in its line."""

    start: float
    end: float | None
    span: tuple[int, int]
    is_sure: bool  # it has a form in which no one writes a time that is spoken
    form: _Form


class StampedLine(NamedTuple):
    """A line without its stamps. There is a piece of text before, between and after them."""

    pieces: list[str]
    stamps: list[Stamp]


def split_at_stamps(lines: Sequence[str], seconds: float) -> list[StampedLine]:
    """Split each line. A name before its stamp moves after it: ``Ana 0:03`` is ``0:03 Ana:``."""
    found = [sorted(_possible_stamps(line), key=lambda stamp: stamp.span) for line in lines]
    accepted = _accepted(found, seconds)
    is_above_text = [not stamps for stamps in accepted[1:]] + [False]
    split = list(map(_split, lines, accepted, is_above_text))
    if not any(piece.strip() for line in split for piece in line.pieces):  # a list of times
        return [StampedLine([line], []) for line in lines]
    return split


def _possible_stamps(line: str) -> Iterator[Stamp]:
    if ":" not in line and "[" not in line:
        return
    for match in _BRACKETED.finditer(line):
        yield _stamp(match, "bracketed", is_sure=match["bracket"] != "(")
    for match in _IN_SECONDS.finditer(line):
        yield _stamp(match, "bracketed", is_sure=True)
    for match in _OF_F4.finditer(line):
        yield _stamp(match, "f4", is_sure=True)
    label = possible_label(line)
    bare = _BARE.match(line, len(line) - len(label.rest) if label else 0)
    if bare and not _TIME_OF_DAY.match(line, bare.end()):
        yield _stamp(bare, "heading" if bare.end() == len(line) else "bare", is_sure=">" in bare[0])
    elif (heading := _AFTER_A_NAME.fullmatch(line)) and looks_like_a_name(heading["name"]):
        stamp = _stamp(heading, "heading", is_sure=is_role(heading["name"]))
        yield stamp._replace(span=heading.span("stamp"))


def _stamp(match: re.Match[str], form: _Form, *, is_sure: bool) -> Stamp:
    start, end = match["start"], match.groupdict().get("end")
    is_sure |= start.startswith(("0:", "00:")) and not re.fullmatch(r"0+:\d\d", start)
    return Stamp(seconds_of(start), seconds_of(end) if end else None, match.span(), is_sure, form)


def _accepted(found: list[list[Stamp]], seconds: float) -> list[list[Stamp]]:
    """Keep a stamp that could be a time of day only if it is in a run through the recording."""
    forms = Counter(stamp.form for stamps in found for stamp in stamps)
    usual_form = max(forms, key=forms.__getitem__, default=None)
    possible = [
        (number, stamp)
        for number, stamps in enumerate(found)
        for stamp in stamps
        if stamp.is_sure or (stamp.start <= seconds and stamp.form in (usual_form, "bracketed"))
    ]
    in_order: list[tuple[int, Stamp]] = []
    for index, (number, stamp) in enumerate(possible):
        earlier = in_order[-1][1].start if in_order else 0.0
        later = possible[index + 1][1].start if index + 1 < len(possible) else stamp.start
        if stamp.is_sure or (earlier <= stamp.start and not earlier <= later < stamp.start):
            in_order.append((number, stamp))
    is_a_run = _is_a_run([stamp.start for _, stamp in in_order], len(found))
    accepted: list[list[Stamp]] = [[] for _ in found]
    for number, stamp in in_order:
        if stamp.is_sure or is_a_run:
            accepted[number].append(stamp)
    return accepted


def _is_a_run(starts: list[float], line_count: int) -> bool:
    """No time of day starts with 0:, and a timetable has round numbers such as 8:00 and 9:15."""
    if starts and starts[0] < 60:
        return True
    is_a_timetable = all(start >= 300 and start % 5 == 0 for start in starts)
    return len(starts) >= (2 if line_count <= 4 else 3) and not is_a_timetable


def _split(line: str, stamps: list[Stamp], is_above_text: bool) -> StampedLine:
    pieces, reached = [], 0
    for stamp in stamps:
        pieces.append(line[reached : stamp.span[0]].strip())
        separator = _SEPARATOR.match(line, stamp.span[1])
        reached = separator.end() if separator else stamp.span[1]
    pieces.append(line[reached:].strip())
    if len(stamps) == 1 and not pieces[0] and is_role(pieces[1].strip("[]")):
        pieces[1] += ":"
    elif stamps and _is_name(name := pieces[0].rstrip(" -")):
        after = line[stamps[0].span[1] :]
        is_heading = not after and is_above_text and stamps[0].form != "f4"
        if after.startswith(":") or is_heading or is_role(name):
            pieces[:2] = "", f"{name}: {pieces[1]}"
    return StampedLine(pieces, stamps)


def _is_name(text: str) -> bool:
    is_a_sentence = bool(re.search(r"[a-z]{2}\.$", text))
    return bool(re.fullmatch(NAME, text)) and looks_like_a_name(text) and not is_a_sentence
