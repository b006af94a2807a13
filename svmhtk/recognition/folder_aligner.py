"""Align every recording of a folder, past any that fails."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.batch.passes import run_pass
from svmhtk.corpus.folders import Recording, Turn
from svmhtk.corpus.speakers import KnownSpeakers
from svmhtk.corpus.text.pronouncer import WrittenWord
from svmhtk.errors import SvmhtkError, describe
from svmhtk.formats.alignments import AlignedRecording, AlignedWord
from svmhtk.formats.audio import open_audio
from svmhtk.formats.script import Entry
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.hmm.topology import Topology
from svmhtk.recognition.aligning_system import RecordingAligner
from svmhtk.recognition.text_aligner import Alignment, TextAligner
from svmhtk.runtime.resources import Resources

Transcripts = dict[str, list[WrittenWord]]  # by the turns' logical names

_LEAST_SECONDS_TO_ADAPT = 20.0  # with less, a second pass costs more than it gives
_ENOUGH_FRAMES = 1500  # since the words are known, a transform needs few


class TurnResult(NamedTuple):
    """The alignment of one turn, or the reason why it has none."""

    turn: Turn
    start: float
    end: float
    outcome: Alignment | str


class RecordingResult(NamedTuple):
    """The results of one recording's turns."""

    recording: Recording
    turns: list[TurnResult]

    def aligned(self) -> AlignedRecording | None:
        """Return the turns that succeeded, or None if none did."""
        words_of: dict[str | None, list[AlignedWord]] = {own.turn.tier: [] for own in self.turns}
        for turn, _, _, outcome in self.turns:
            if isinstance(outcome, Alignment):
                words_of[turn.tier] += outcome.words
        if not any(words_of.values()):
            return None
        return AlignedRecording(
            name=self.recording.name, seconds=self.recording.seconds, words_of=words_of
        )


def align_recordings(
    aligner: RecordingAligner,
    recordings: list[Recording],
    transcripts: Transcripts,
    resources: Resources,
) -> Iterator[RecordingResult]:
    """Yield each recording's result in turn. A tied-state model adapts to the speakers first."""
    reader = _adapted_reader(aligner, recordings, transcripts, resources)
    work = _RecordingTask(aligner, reader, transcripts)
    yield from run_pass(work, recordings, resources, "files")


@dataclass(frozen=True)
class _RecordingTask:
    aligner: RecordingAligner
    reader: FeatureSource
    transcripts: Transcripts

    def __call__(self, recording: Recording) -> RecordingResult:
        return RecordingResult(recording, [self._result(recording, own) for own in recording.turns])

    def _result(self, recording: Recording, turn: Turn) -> TurnResult:
        entry, (start, end) = turn.entry, _span(recording, turn)
        try:
            frames, words = self.reader.read(entry).frames, self.transcripts[entry.name]
            with open_audio(entry.path, entry.segment) as audio:
                alignment = self.aligner.align(
                    frames, words, audio, name=entry.name, span=(start, end)
                )
        except (SvmhtkError, OSError) as error:
            message = describe(error).replace(f"{entry.path}:", f"{entry.name}:", 1)
            return TurnResult(turn, start, end, message)
        except MemoryError:
            return TurnResult(turn, start, end, f"{entry.name}: out of memory")
        return TurnResult(turn, start, end, alignment)


def _span(recording: Recording, turn: Turn) -> tuple[float, float]:
    """Return a turn's start and end, in seconds."""
    if not turn.entry.segment:
        return 0.0, recording.seconds
    first, end = turn.entry.segment
    return first * recording.period / 1e7, end * recording.period / 1e7


@dataclass(frozen=True)
class _FirstPass:
    aligner: TextAligner
    transcripts: Transcripts

    def __call__(self, entry: Entry, scores: UtteranceScores, topology: Topology) -> np.ndarray:
        return self.aligner.states(scores.values, self.transcripts[entry.name], entry.name)


def _adapted_reader(
    aligner: RecordingAligner,
    recordings: list[Recording],
    transcripts: Transcripts,
    resources: Resources,
) -> FeatureSource:
    system = aligner.system
    if not system.can_adapt:
        return system.reader
    seconds: dict[str, float] = defaultdict(float)
    for recording in recordings:
        for turn in recording.turns:
            start, end = _span(recording, turn)
            seconds[turn.speaker] += end - start
    turns = [turn for recording in recordings for turn in recording.turns]
    wanted = [turn.entry for turn in turns if seconds[turn.speaker] >= _LEAST_SECONDS_TO_ADAPT]
    if not wanted:
        return system.reader
    adapter = system.adapter(_FirstPass(aligner.text_aligner, transcripts))
    speakers = KnownSpeakers({turn.entry.name: turn.speaker for turn in turns})
    adapted = replace(adapter, enough_frames=_ENOUGH_FRAMES).for_list(
        speakers, whole_list=wanted, wanted=wanted, resources=resources
    )
    return replace(adapted, transforms=dict.fromkeys(seconds) | adapted.transforms)
