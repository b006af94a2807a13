"""An alignment as subtitles: SubRip (SRT) and WebVTT."""

import html
import re
from collections.abc import Iterator

from svmhtk.formats.aligned_cues import Cue, cues_of
from svmhtk.formats.alignments import AlignedRecording
from svmhtk.formats.text import legible

# SRT has no escapes. An invisible word joiner breaks up what would be a tag or a line of times.
_SRT_MARKUP = re.compile(r"<(?=[^<]*>)|\{(?=\\|[A-Za-z]:)|--(?=>)")
_WORD_JOINER = "\u2060"


def srt_lines(recording: AlignedRecording) -> Iterator[str]:
    """Yield an SRT file. If there are several speakers, a cue starts with its speaker's name."""
    cues = cues_of(recording)
    has_names = len({cue.speaker for cue in cues}) > 1
    for number, cue in enumerate(cues, start=1):
        name = f"{_one_line(cue.speaker)}: " if has_names and cue.speaker else ""
        text = _SRT_MARKUP.sub(rf"\g<0>{_WORD_JOINER}", name + "\n".join(cue.lines))
        yield from (str(number), _timing(cue, decimal_mark=","), legible(text), "")


def vtt_lines(recording: AlignedRecording) -> Iterator[str]:
    """Yield a WebVTT file, in which a speaker's name is a voice tag."""
    yield from ("WEBVTT", "")
    for cue in cues_of(recording):
        voice = f"<v {html.escape(_one_line(cue.speaker), quote=False)}>" if cue.speaker else ""
        text = voice + html.escape("\n".join(cue.lines), quote=False)
        yield from (_timing(cue, decimal_mark="."), legible(text), "")


def _timing(cue: Cue, *, decimal_mark: str) -> str:
    start = max(0, round(1000 * cue.start))
    end = max(start + 1, round(1000 * cue.end))
    return " --> ".join(_clock_time(time, decimal_mark) for time in (start, end))


def _clock_time(milliseconds: int, decimal_mark: str) -> str:
    seconds, milliseconds = divmod(milliseconds, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{milliseconds:03}"


def _one_line(name: str) -> str:
    return " ".join(name.split())
