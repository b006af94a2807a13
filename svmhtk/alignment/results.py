"""The outcome of aligning each turn of a recording."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from svmhtk.alignment.text_aligner import TextAlignment
from svmhtk.corpus.folders import Recording
from svmhtk.formats.alignments import AlignedRecording, AlignedWord
from svmhtk.formats.textgrid import Interval


class TurnResult(NamedTuple):
    """The alignment of one turn, or the reason why it has none. Times are in seconds."""

    start: float
    end: float
    outcome: TextAlignment | str

    @classmethod
    def restored(cls, fields: Sequence[Any]) -> "TurnResult":
        """Rebuild one from nested sequences, as the journal's JSON gives them."""
        start, end, outcome = fields
        if isinstance(outcome, str):
            return cls(start, end, outcome)
        words = [AlignedWord(*word) for word in outcome[0]]
        words = [word._replace(phones=list(map(Interval._make, word.phones))) for word in words]
        return cls(start, end, TextAlignment(words, fit=outcome[1]))


class RecordingResult(NamedTuple):
    """A recording, with a result for each of its turns."""

    recording: Recording
    turns: list[TurnResult]

    def aligned(self) -> AlignedRecording | None:
        """Return the turns that succeeded, or None if none did."""
        turns = self.recording.turns
        words_of: dict[str | None, list[AlignedWord]] = {turn.tier: [] for turn in turns}
        for turn, result in zip(turns, self.turns, strict=True):
            if isinstance(result.outcome, TextAlignment):
                words_of[turn.tier] += result.outcome.words
        if not any(words_of.values()):
            return None
        return AlignedRecording(
            name=self.recording.name, seconds=self.recording.seconds, words_of=words_of
        )
