"""Align all the turns of one recording, each speaker's on their channel."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import NamedTuple

from svmhtk.alignment.channels import Channels
from svmhtk.alignment.hints import Passage, align_in_order
from svmhtk.alignment.levels import Levels
from svmhtk.alignment.recording_aligner import (
    RecordingAligner,
    no_signal,
    require_words,
    wrong_text,
)
from svmhtk.alignment.results import RecordingResult, TurnResult
from svmhtk.alignment.sounds import Sound
from svmhtk.alignment.text_aligner import TextAlignment
from svmhtk.corpus.folders import Recording, Turn
from svmhtk.errors import SvmhtkError, describe, mismatch
from svmhtk.formats.alignments import DOUBTFUL_BELOW, AlignedWord
from svmhtk.formats.sources import open_recording
from svmhtk.hmm.speaker_transforms import SpeakerTransform
from svmhtk.lexicon.pronouncer import WrittenWord

Transcripts = dict[str, list[WrittenWord]]  # by the turns' logical names

# A tier holds notes if it has no more than this share of sure words, and no turn with so many.
_NOTES_SHARE, _SURE_TURN_WORDS = 0.5, 5


class _Outcome(NamedTuple):
    """What was found of one turn."""

    words: list[AlignedWord]
    fit: float = 0.0
    failure: str | None = None


@dataclass(frozen=True, kw_only=True)
class TurnAligner:
    """It is fit to pickle, and threads may share it."""

    aligner: RecordingAligner
    transcripts: Transcripts
    transforms: Mapping[str, SpeakerTransform | None]  # by speaker
    root: str  # where relative paths start

    def align(self, recording: Recording, channels: Channels) -> RecordingResult:
        """Raise an error if the recording has no signal, or none of its text."""
        name = recording.path
        require_words(sum(len(self._words(turn)) for turn in recording.turns), name)
        outcomes = {turn: self._not_found(turn) for turn in recording.turns}
        heard = []
        for channel, streams in _streams_by_channel(recording, channels).items():
            whole = recording.turns[0].entry._replace(segment=None).under(self.root)
            with open_recording(whole) as audio:
                sound = self.aligner.sound_of(audio, name, channel=channel)
            levels = Levels.of(sound.samples, sound.rate)
            if levels.has_signal or self.aligner.text_aligner.are_exact:
                heard.append(levels)
                for turns in streams:
                    outcomes.update(self._aligned(recording, turns, sound))
            del sound  # before the next channel is read
        if not heard:
            raise no_signal(name)
        outcomes.update({turn: self._not_found(turn) for turn in self._notes_among(outcomes)})
        words = [word for outcome in outcomes.values() for word in outcome.words]
        if TextAlignment(words, 0.0).is_missing:
            failures = [outcome.failure for outcome in outcomes.values() if outcome.failure]
            raise SvmhtkError(failures[0]) if failures else wrong_text(name)
        results = [_turn_result(recording, turn, outcomes[turn]) for turn in recording.turns]
        return RecordingResult(
            recording, results, reduce(Levels.louder, heard).untranscribed(words)
        )

    def _aligned(
        self, recording: Recording, turns: list[Turn], sound: Sound
    ) -> Iterator[tuple[Turn, _Outcome]]:
        """Align turns that follow each other. Those that share their times are one passage."""
        groups = [list(group) for _, group in groupby(turns, recording.span_of)]
        passages = [
            Passage(
                [word for turn in group for word in self._words(turn)],
                *recording.span_of(group[0]),
                speaker=main_speaker(group, self.transcripts),
                name=group[0].entry.name,
            )
            for group in groups
        ]
        failures: dict[str, str] = {}

        def align(passage: Passage) -> TextAlignment:
            part = sound.between(passage.start, passage.end)
            speaker = self.transforms.get(passage.speaker)
            try:
                return self.aligner.align(part, passage.words, name=passage.name, speaker=speaker)
            except SvmhtkError as error:
                failures.setdefault(passage.name, describe(error))
                return TextAlignment.of_unspoken(passage.words)

        has_hints = recording.is_timed and not self.aligner.text_aligner.are_exact
        results = align_in_order(passages, align) if has_hints else list(map(align, passages))
        for group, passage, result in zip(groups, passages, results, strict=True):
            failure = failures.get(passage.name) if result.is_missing else None
            parts = result.split([len(self._words(turn)) for turn in group])
            for turn, part in zip(group, parts, strict=True):
                yield turn, _Outcome(*part, failure)

    def _notes_among(self, outcomes: dict[Turn, _Outcome]) -> list[Turn]:
        """Return the turns of the tiers that fit nowhere, if another tier does fit."""
        counts: dict[str | None, list[tuple[int, int]]] = defaultdict(list)
        for turn, outcome in outcomes.items():
            words = [word for word in outcome.words if not word.is_annotation]
            counts[turn.tier].append(
                (sum(word.confidence >= DOUBTFUL_BELOW for word in words), len(words))
            )
        notes = set()
        for tier, own in counts.items():
            sure, total = zip(*own, strict=True)
            if sum(sure) < _NOTES_SHARE * sum(total) and max(sure) < _SURE_TURN_WORDS:
                notes.add(tier)
        if len(notes) == len(counts) or self.aligner.text_aligner.are_exact:
            return []
        return [turn for turn in outcomes if turn.tier in notes and not outcomes[turn].failure]

    def _not_found(self, turn: Turn) -> _Outcome:
        return _Outcome(*TextAlignment.of_unspoken(self._words(turn)))

    def _words(self, turn: Turn) -> Sequence[WrittenWord]:
        return self.transcripts[turn.entry.name]


def main_speaker(turns: Sequence[Turn], transcripts: Transcripts) -> str:
    """Return the speaker who has the most words in some turns."""
    counts: Counter[str] = Counter()
    for turn in turns:
        counts[turn.speaker] += len(transcripts[turn.entry.name])
    return counts.most_common(1)[0][0]


def _streams_by_channel(
    recording: Recording, channels: Channels
) -> dict[int | None, list[list[Turn]]]:
    """Group the turns into streams, in each of which they follow each other."""
    chosen = {channels.get(turn.tier) for turn in recording.turns}
    if not recording.is_timed or (recording.is_sequential and len(chosen) == 1):
        return {chosen.pop() if len(chosen) == 1 else None: [recording.turns]}
    by_tier: dict[str | None, list[Turn]] = defaultdict(list)
    for turn in recording.turns:
        by_tier[turn.tier].append(turn)
    streams = defaultdict(list)
    for tier, turns in by_tier.items():
        streams[channels.get(tier)].append(turns)
    return streams


def _turn_result(recording: Recording, turn: Turn, outcome: _Outcome) -> TurnResult:
    start, end = turn.times or recording.span_of(turn)
    alignment, failure = TextAlignment(outcome.words, outcome.fit), outcome.failure
    if start >= recording.seconds and alignment.is_missing:
        found = f"one at {start:g} s, after the recording's end at {recording.seconds:.2f} s"
        failure = describe(mismatch(turn.entry.name, "an utterance within the recording", found))
    return TurnResult(start, end, failure or alignment)
