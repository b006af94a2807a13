"""SRT and WebVTT. webvtt-py reads the cues, and their markup is taken off here."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.transcripts.clock import CLOCK, seconds_of
from svmhtk.formats.transcripts.cues import Cue, require_times
from svmhtk.formats.transcripts.speaker_names import labels_of

_START = re.compile(rf"\s*(?:WEBVTT\b|[0-9]{{1,9}}[ \t]*\n\s*{CLOCK}\s*-->)")
_MEANT_AS_TIMES = re.compile(r"-?[0-9]{1,9}:[0-9][0-9:.,\s]{0,30}[-\u2013\u2014]{1,3}\s?>")
_TIMES = re.compile(rf"({CLOCK})\s*[-\u2013\u2014]{{1,3}}\s?>\s*({CLOCK})(?:\s.*)?")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?!\S)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,80})?\s([^<>]{1,200})>")
_MARKUP = re.compile(
    r"<rt>[^<]{0,200}"  # a reading that is shown above its word
    r"|</?(?:[ibuscv]|em|strong|font|span|lang|ruby|rt)(?:[.\s][^<>]{0,200})?>"  # and not <unk>
    rf"|<{CLOCK}>|\{{\\[^{{}}]{{0,200}}\}}|\{{/?[ibu]\}}|[\u200e\u200f\u202a-\u202e]",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
_DASH = re.compile(r"[-\u2010\u2013\u2014](?![-\d])")  # and not a minus sign
_LATER_DASH = re.compile(r"(?<=[.?!])\s[-\u2010\u2013\u2014](?![-\d])")
_MOST_HOLD_SECONDS = 0.05  # YouTube shows each finished line alone for 10 ms


class _Line(NamedTuple):
    """A line of a caption, or one speaker's part of that."""

    text: str
    voice: str | None
    is_new_speaker: bool


class _Caption(NamedTuple):
    start: float
    end: float
    lines: list[_Line]


def are_subtitles(text: str) -> bool:
    """Tell whether a text starts as SRT or WebVTT does."""
    return bool(_START.match(text))


def parse_subtitles(text: str, path: str) -> list[Cue]:
    """Return a cue for each speaker of each caption. A name holds until the speaker changes."""
    import webvtt

    captions = [
        _Caption(seconds_of(caption.start), seconds_of(caption.end), list(_lines(caption.lines)))
        for caption in webvtt.from_string("\n".join(_as_strict_webvtt(text, path))).captions
    ]
    captions = _without_rolling(captions)
    labels = iter(labels_of([line.text for caption in captions for line in caption.lines]))
    cues, named = [], None
    for caption in captions:
        parts: list[tuple[str | None, list[str]]] = []
        for line in caption.lines:
            label = next(labels)
            if label or line.is_new_speaker or line.voice:
                named = label.name if label and not line.voice else None
            if label and line.voice not in (None, label.name):
                label = None  # the voice has the name, so this is speech
            speaker = line.voice or named
            if not parts or line.is_new_speaker or speaker != parts[-1][0]:
                parts.append((speaker, []))
            parts[-1][1].append(label.rest if label else line.text)
        cues += [Cue("\n".join(lines), speaker, *caption[:2]) for speaker, lines in parts]
    return cues


def _as_strict_webvtt(text: str, path: str) -> Iterator[str]:
    """Mend what players forgive, and refuse the rest. webvtt-py would drop such cues in silence."""
    lines = [line.strip() for line in text.split("\n")]
    is_webvtt = text.lstrip().startswith("WEBVTT")
    filled = [(number, line) for number, line in enumerate(lines) if line]
    are_numbered = bool(filled) and not _MEANT_AS_TIMES.match(filled[0][1]) and not is_webvtt
    is_in_cue = has_cues = False
    yield "WEBVTT"
    for (number, line), (next_number, next_line) in pairwise([*filled, (0, "")]):
        starts_block = number == 0 or not lines[number - 1]
        if _MEANT_AS_TIMES.match(line):
            yield from ("", _strict_times(line, f"{path}:{number + 1}"))
            is_in_cue = has_cues = True
        elif is_webvtt and starts_block and _NOT_A_CUE.match(line):
            is_in_cue = False
        elif _MEANT_AS_TIMES.match(next_line) and (
            (are_numbered and line.isdecimal())
            or (starts_block and (next_number == number + 1 or (line.isdecimal() and is_webvtt)))
        ):
            continue  # the next cue's number or name
        elif "-->" in line and re.search(r"[0-9]:[0-9]{2}[:.,][0-9]", line):
            _strict_times(line, f"{path}:{number + 1}")
        elif is_in_cue:
            yield line.replace("-->", "--&gt;")
    if not has_cues:
        raise mismatch(path, "subtitles, with times such as 00:00:01,500 --> 00:00:04,000", "none")


def _strict_times(line: str, place: str) -> str:
    if not (match := _TIMES.fullmatch(line)):
        raise mismatch(place, "times such as 00:00:01,500 --> 00:00:04,000", repr(line[:60]))
    start, end = seconds_of(match[1]), seconds_of(match[2])
    require_times(start, end, place)
    return f"{_strict_time(start)} --> {_strict_time(end)}"


def _strict_time(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _lines(raw_lines: list[str]) -> Iterator[_Line]:
    voice = None
    for raw in _LINE_BREAK.sub("\n", "\n".join(raw_lines)).split("\n"):
        for index, piece in enumerate(_VOICE.split(raw)):  # text and voices, by turns
            if index % 2:
                voice = html.unescape(piece).strip() or None
                continue
            for text, is_new_speaker in _speakers_parts(html.unescape(_MARKUP.sub("", piece))):
                yield _Line(text, voice, is_new_speaker)


def _speakers_parts(line: str) -> Iterator[tuple[str, bool]]:
    """Split a line where ``>>`` or a dialogue's dash marks another speaker."""
    line = line.strip()
    parts = ["", *_LATER_DASH.split(line[1:])] if _DASH.match(line) else re.split(">{2,}", line)
    for index, part in enumerate(parts):
        if part.strip():
            yield part.strip(), index > 0


def _without_rolling(captions: list[_Caption]) -> list[_Caption]:
    """Each of YouTube's rolling captions starts with the last lines of the one before.

    A line that is simply said twice is kept, since most captions of a rolling file repeat a line.
    """
    repeats = [0, *(_repeated_lines(earlier, later) for earlier, later in pairwise(captions))]
    if sum(map(bool, repeats)) < max(2, sum(bool(caption.lines) for caption in captions) / 2):
        return captions
    return [
        caption._replace(lines=caption.lines[count:])
        for caption, count in zip(captions, repeats, strict=True)
    ]


def _repeated_lines(earlier: _Caption, later: _Caption) -> int:
    is_hold = later.end - later.start <= _MOST_HOLD_SECONDS
    most = min(3, len(later.lines) - (not is_hold))
    counts = range(most, 0, -1)
    return next((count for count in counts if earlier.lines[-count:] == later.lines[:count]), 0)
