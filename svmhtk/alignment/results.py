"""The outcome of aligning each turn of a recording."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from svmhtk.alignment.text_aligner import TextAlignment
from svmhtk.corpus.folders import Recording
from svmhtk.formats.alignments import AlignedPhone, AlignedRecording, AlignedTurn, AlignedWord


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
        words = [word._replace(phones=list(map(AlignedPhone._make, word.phones))) for word in words]
        return cls(start, end, TextAlignment(words, fit=outcome[1]))


class RecordingResult(NamedTuple):
    """A recording, with a result for each of its turns."""

    recording: Recording
    turns: list[TurnResult]
    untranscribed: Sequence[tuple[float, float]] = ()  # sound that no word covers, in order

    @classmethod
    def restored(
        cls, recording: Recording, turns: Sequence[Any], untranscribed: Sequence[Any]
    ) -> "RecordingResult":
        """Rebuild one from nested sequences, as the journal's JSON gives them."""
        stretches = [(start, end) for start, end in untranscribed]
        return cls(recording, [TurnResult.restored(fields) for fields in turns], stretches)

    def aligned(self) -> AlignedRecording | None:
        """Return what is to be written, or None if every turn that has words failed."""
        recording = self.recording
        turns = [
            AlignedTurn(
                words=[] if isinstance(outcome, str) else outcome.words,
                text=turn.text,
                tier=turn.tier,
                speaker=turn.tier or turn.speaker,
                times=turn.times,
                has_failed=isinstance(outcome, str),
            )
            for turn, (_, _, outcome) in zip(recording.turns, self.turns, strict=True)
        ]
        if any(turn.has_failed for turn in turns) and not any(turn.words for turn in turns):
            return None
        return AlignedRecording(
            name=recording.name,
            seconds=recording.seconds,
            turns=turns,
            untranscribed=self.untranscribed,
            is_sequential=recording.is_sequential,
        )
