"""What the readers of transcripts are given, and what they return."""

from typing import NamedTuple

from svmhtk.errors import SvmhtkError, mismatch

_LATEST_SECONDS = 1e9  # which keeps a count of samples finite


class Media(NamedTuple):
    """The recording that a transcript belongs to. It tells what the transcript's numbers mean."""

    path: str
    seconds: float
    rate: float  # in Hz


class Cue(NamedTuple):
    """One speaker's utterance, with its times in seconds from the recording's first sample."""

    text: str
    speaker: str | None = None
    start: float | None = None
    end: float | None = None  # None after a time stamp, which runs to the next


class TimedCue(NamedTuple):
    """A cue that has both its times."""

    text: str
    speaker: str | None
    start: float
    end: float


class SourceTier(NamedTuple):
    """A tier of a TextGrid, an ELAN file or a table, which need not hold speech."""

    name: str
    cues: list[Cue]
    speaker: str | None  # its name in the results, if it is read by default
    is_speech: bool = True
    is_alignment: bool = False  # it has words, phones or the like, from an aligner


class Contents(NamedTuple):
    """All of a file: cues in the order of the file, or else tiers."""

    cues: list[Cue] | None = None
    tiers: list[SourceTier] | None = None


class NotATranscript(SvmhtkError):
    """The file is sound, but of another kind, so the next one beside the recording may serve."""


def not_a_transcript(path: str, expected: str, found: str) -> NotATranscript:
    """Build that error, in the standard wording."""
    return NotATranscript(str(mismatch(path, expected, found)))


def require_times(start: float, end: float | None, place: str) -> None:
    """Refuse times that no recording has, and an end before its start."""
    last = start if end is None else end
    if not -_LATEST_SECONDS < start <= last < _LATEST_SECONDS:
        found = f"{start:g} and {last:g} s"
        raise mismatch(place, "a start and then an end within a recording's length", found)
