"""The places in an alignment that a person should check."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from svmhtk.formats.alignments import DOUBTFUL_BELOW, AlignedRecording, AlignedWord, PlacedWord

Kind = Literal["doubtful", "unspoken", "untranscribed"]

_LONGEST_PAUSE = 1.0  # in seconds, within one run of doubtful words


class Doubt(NamedTuple):
    """A run of doubtful words, a run of unspoken words, or a stretch of untranscribed sound."""

    kind: Kind
    start: float
    end: float  # for unspoken words, the same as the start: the time when they would have come
    text: str = ""
    confidence: float | None = None  # the lowest of its words'
    speaker: str | None = None  # the transcript's tier


class DoubtCounts(NamedTuple):
    """How much is in doubt. The fields are columns of the table of fits."""

    doubtful_words: int = 0
    unspoken_words: int = 0
    untranscribed_stretches: int = 0
    untranscribed_seconds: float = 0.0

    @classmethod
    def of(
        cls, words: Iterable[AlignedWord], untranscribed: Sequence[tuple[float, float]]
    ) -> "DoubtCounts":
        """Count some words and stretches."""
        kinds = [_kind_of(word) for word in words if is_counted(word)]
        seconds = sum(end - start for start, end in untranscribed)
        return cls(kinds.count("doubtful"), kinds.count("unspoken"), len(untranscribed), seconds)

    @classmethod
    def total(cls, counts: Iterable["DoubtCounts"]) -> "DoubtCounts":
        """Add up some counts, field by field."""
        return cls(*map(sum, zip(*counts, strict=True)))

    def __str__(self) -> str:
        return (
            f"{self.doubtful_words} doubtful words, {self.unspoken_words} unspoken words, "
            f"{self.untranscribed_stretches} untranscribed stretches "
            f"({self.untranscribed_seconds:.1f} s)"
        )


def is_counted(word: AlignedWord) -> bool:
    """An annotation such as [laughter] need not have a sound, and without one it is no word."""
    return word.start is not None or not word.is_annotation


def find_doubts(recording: AlignedRecording) -> list[Doubt]:
    """Return all of a recording's doubts, in the order of their times."""
    doubts = [Doubt("untranscribed", start, end) for start, end in recording.untranscribed]
    for words in recording.placed_by_turn:
        for run in _runs(placed for placed in words if is_counted(placed.word)):
            first, last = run[0], run[-1]
            if kind := _kind_of(first.word):
                text = " ".join(placed.word.text for placed in run)
                lowest = min(placed.word.confidence for placed in run)
                doubts.append(Doubt(kind, first.time, _end_of(last), text, lowest, first.turn.tier))
    return sorted(doubts, key=lambda doubt: (doubt.start, doubt.end))


def _runs(words: Iterable[PlacedWord]) -> Iterator[list[PlacedWord]]:
    """Group the neighbours that are of one kind."""
    run: list[PlacedWord] = []
    for placed in words:
        if run and (
            _kind_of(placed.word) != _kind_of(run[-1].word)
            or placed.time - _end_of(run[-1]) > _LONGEST_PAUSE
        ):
            yield run
            run = []
        run.append(placed)
    if run:
        yield run


def _kind_of(word: AlignedWord) -> Kind | None:
    if word.start is None:
        return "unspoken"
    return "doubtful" if word.confidence < DOUBTFUL_BELOW else None


def _end_of(placed: PlacedWord) -> float:
    return placed.time if placed.word.end is None else placed.word.end
