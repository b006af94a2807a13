"""The words and phones of a recording. The modules ``aligned_*`` write them in each format."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from svmhtk.formats.textgrid import Interval

DOUBTFUL_BELOW = 0.5  # of a confidence


class AlignedPhone(NamedTuple):
    """A phone as the dictionary names it, with its times in seconds."""

    text: str
    start: float
    end: float
    confidence: float  # from 0 to 1


class AlignedWord(NamedTuple):
    """A word of a transcript. One that was not spoken has no times and no phones."""

    text: str
    start: float | None
    end: float | None
    phones: list[AlignedPhone]
    pronunciation: str  # where that came from: dictionary, guessed or noise
    confidence: float  # from 0 to 1, and 0 if it was not spoken
    stress_guessed: bool = False
    typed: str = ""  # with its punctuation, and the space or line break that follows
    is_annotation: bool = False  # such as [laughter], which need not have a sound


def spoken_intervals(words: Iterable[AlignedWord]) -> list[Interval]:
    """Return the text and times of those words that were spoken."""
    return [
        Interval(word.text, word.start, word.end)
        for word in words
        if word.start is not None and word.end is not None
    ]


def phone_intervals(words: Iterable[AlignedWord]) -> list[Interval]:
    """Return the labels and times of the words' phones."""
    return [Interval(*phone[:3]) for word in words for phone in word.phones]


@dataclass(frozen=True, kw_only=True)
class AlignedTurn:
    """One utterance of a transcript, or the whole of a transcript that has no utterances."""

    words: Sequence[AlignedWord]  # in the order of the text, and none if the turn failed
    text: str = ""  # as it was typed
    tier: str | None = None  # the transcript's name for the speaker
    speaker: str = ""  # for tables: that name, or else the corpus's name for the speaker
    times: tuple[float, float] | None = None  # as the transcript gives them
    has_failed: bool = False

    @cached_property
    def spoken(self) -> list[Interval]:
        """The words that have times."""
        return spoken_intervals(self.words)

    @property
    def is_utterance(self) -> bool:
        """Whether the transcript marks it off, by its times or by a speaker's name."""
        return self.times is not None or self.tier is not None


class PlacedWord(NamedTuple):
    """A word with its place in the recording, which even an unspoken word has."""

    word: AlignedWord
    time: float  # its start, or the time at which it would have come
    turn: AlignedTurn


@dataclass(frozen=True, kw_only=True)
class AlignedRecording:
    """The turns of a recording. The words of one tier are in order, and do not overlap."""

    name: str  # the recording's path from its corpus's folder
    seconds: float
    turns: Sequence[AlignedTurn]
    untranscribed: Sequence[tuple[float, float]] = ()  # sound that no word covers, in order
    is_sequential: bool = False  # its turns come in the order in which they are spoken

    @property
    def stem(self) -> str:
        """The name without its extension."""
        return os.path.splitext(self.name)[0]

    @cached_property
    def words_of(self) -> dict[str | None, list[AlignedWord]]:
        """All the words of each of the transcript's tiers, whether they were spoken or not."""
        words_of: dict[str | None, list[AlignedWord]] = {}
        for turn in self.turns:
            words_of.setdefault(turn.tier, []).extend(turn.words)
        return words_of

    @cached_property
    def speaking_tiers(self) -> list[str | None]:
        """The tiers but those that were aligned and found unspoken, as a tier of notes is."""
        speaking = {turn.tier for turn in self.turns if turn.spoken or turn.has_failed}
        return [tier for tier in self.words_of if tier in speaking or not speaking]

    def distinguishes(self, tier: str | None) -> bool:
        """Tell whether a tier's name is needed to tell it from others."""
        return tier is not None and len(self.words_of) > 1

    @cached_property
    def turn_starts(self) -> list[float]:
        """When each turn's first word is spoken, or if none is, when the turn would have come."""
        next_start: dict[str | None, float] = {}
        latest = []  # that each turn may start, for its tier to stay in order
        for turn in reversed(self.turns):
            if turn.spoken:
                next_start[turn.tier] = turn.spoken[0].start
            latest.append(next_start.get(turn.tier, self.seconds))

        end_of: dict[str | None, float] = {}
        starts, end = [], 0.0
        for turn, limit in zip(self.turns, reversed(latest), strict=True):
            if turn.spoken:
                start, end = turn.spoken[0].start, turn.spoken[-1].end
            else:
                hint = turn.times[0] if turn.times else end if self.is_sequential else 0.0
                start = end = min(max(hint, end_of.get(turn.tier, 0.0)), limit)
            end_of[turn.tier] = end
            starts.append(start)
        return starts

    @cached_property
    def placed_by_turn(self) -> list[list[PlacedWord]]:
        """Each turn's words. An unspoken one is placed at the end of the spoken one before it."""
        turns = []
        for turn, reached in zip(self.turns, self.turn_starts, strict=True):
            placed = []
            for word in turn.words:
                placed.append(PlacedWord(word, reached if word.start is None else word.start, turn))
                reached = reached if word.end is None else word.end
            turns.append(placed)
        return turns

    @cached_property
    def in_order(self) -> list[PlacedWord]:
        """The words of all the tiers by their times, which keeps each tier's in its own order."""
        words = (placed for turn in self.placed_by_turn for placed in turn)
        return sorted(words, key=lambda placed: placed.time)
