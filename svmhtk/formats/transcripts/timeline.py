"""Put timed cues in order: give them ends, join words into phrases, and resolve overlaps."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median

from svmhtk.formats.transcripts.cues import Cue, TimedCue
from svmhtk.limits import require_within_limit

_LEAST_PAUSE_SECONDS = 0.3  # between phrases
_MOST_PHRASE_SECONDS = 30.0
_MOST_WORD_SECONDS = 0.8  # a median. Longer ones are a word list's, or text without spaces.
_MOST_SLIGHT_OVERLAP_SECONDS = 0.5


def with_both_times(cues: Sequence[Cue], seconds: float) -> list[TimedCue]:
    """Return the cues that have text, by their starts.

    One with no start takes that of the cue before. One with no end or no length runs to the next
    start, or to the recording's end.
    """
    starts: list[float] = []
    for cue in cues:
        starts.append(cue.start if cue.start is not None else starts[-1] if starts else 0.0)
    ordered = sorted(starts)
    timed = []
    for cue, start in zip(cues, starts, strict=True):
        end = cue.end
        if end is None or cue.start is None or end <= start:
            later = bisect_right(ordered, start)
            end = ordered[later] if later < len(ordered) else max(start, seconds)
        if text := cue.text.strip():
            timed.append(TimedCue(text, cue.speaker, start, end))
    return sorted(timed, key=lambda cue: cue.start)


def as_phrases(cues: list[TimedCue]) -> list[TimedCue]:
    """If the cues are the words of running speech, join each speaker's between the pauses."""
    single_words = sum(len(cue.text.split()) == 1 for cue in cues)
    if not cues or single_words < 0.8 * len(cues):
        return cues
    if median(cue.end - cue.start for cue in cues) > _MOST_WORD_SECONDS:
        return cues
    phrases = [[cues[0]]]
    for earlier, cue in pairwise(cues):
        if (
            cue.speaker != earlier.speaker
            or cue.start - earlier.end >= _LEAST_PAUSE_SECONDS
            or cue.start - phrases[-1][0].start > _MOST_PHRASE_SECONDS
        ):
            phrases.append([])
        phrases[-1].append(cue)
    return [_joined(words) for words in phrases]


def are_sequential(cues: Sequence[TimedCue]) -> bool:
    """Tell whether each cue follows the one before, or shares its times."""
    return all(
        (earlier.start, earlier.end) == (later.start, later.end) or _follows(earlier, later)
        for earlier, later in pairwise(cues)
    )


def lanes_of(cues: Sequence[TimedCue], path: str) -> list[list[TimedCue]]:
    """Deal one speaker's cues into lists without overlaps, as Praat's tiers must be."""
    lanes: list[list[TimedCue]] = []
    for cue in _joined_by_times(cues):
        lane = next((lane for lane in lanes if _follows(lane[-1], cue)), None)
        if lane is None:
            lanes.append([cue])
            require_within_limit(len(lanes), "tiers", path)
        else:
            lane[-1] = lane[-1]._replace(end=min(lane[-1].end, cue.start))
            lane.append(cue)
    return lanes


def _follows(earlier: TimedCue, later: TimedCue) -> bool:
    shorter = min(earlier.end - earlier.start, later.end - later.start)
    return earlier.end - later.start <= min(_MOST_SLIGHT_OVERLAP_SECONDS, shorter / 2)


def _joined_by_times(cues: Sequence[TimedCue]) -> Iterator[TimedCue]:
    for _, sharing in groupby(cues, key=lambda cue: (cue.start, cue.end)):
        yield _joined(list(sharing))


def _joined(cues: list[TimedCue]) -> TimedCue:
    text = " ".join(cue.text for cue in cues)
    return cues[0]._replace(text=text, end=max(cue.end for cue in cues))
