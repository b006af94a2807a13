"""Align the recordings of a corpus, with what is learnt of its speakers across them."""

from collections import defaultdict
from collections.abc import Sequence

from svmhtk.alignment.channels import ChannelChooser, Channels, with_found_times
from svmhtk.alignment.excerpts import excerpts_of
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.alignment.results import RecordingResult
from svmhtk.alignment.speaker_adaptation import speaker_transforms
from svmhtk.alignment.turn_aligner import Transcripts, TurnAligner, main_speaker
from svmhtk.batch.passes import run_pass
from svmhtk.corpus.folders import FolderCorpus, Recording, Turn
from svmhtk.formats.script import Entry
from svmhtk.hmm.speaker_transforms import SpeakerTransform
from svmhtk.runtime.resources import Resources

_LEAST_SECONDS_TO_ADAPT = 20.0  # with less, a second pass costs more than it gives


class CorpusAligner:
    """Ready to align the ``wanted`` recordings. It is fit to pickle, and threads may share it.

    A speaker is adapted to on their speech in all the corpus, so a shard gives one run's results.
    """

    def __init__(
        self,
        aligner: RecordingAligner,
        corpus: FolderCorpus,
        transcripts: Transcripts,
        *,
        wanted: Sequence[Recording],
        adapts: bool,
        resources: Resources,
    ) -> None:
        root = resources.working_folder
        if not adapts:
            aligner = aligner.without_adaptation()
        turns_of = (
            _turns_to_adapt_on(corpus, wanted, transcripts) if aligner.speaker_targets else {}
        )
        needed = {recording.name: recording for recording in wanted}
        needed |= {recording.name: recording for own in turns_of.values() for recording, _ in own}

        self._chooser = ChannelChooser(aligner, transcripts, root)
        self._may_choose = aligner.audio_reader.channel is None  # which STEREOMODE sets
        self._channels: dict[str, Channels] = {}
        undecided = [
            one for one in needed.values() if self._has_choice(one) and not _is_script(one)
        ]
        if undecided:
            choices = run_pass(self._chooser, undecided, resources, "recordings' channels")
            self._channels = dict(zip((one.name for one in undecided), choices, strict=True))

        transforms: dict[str, SpeakerTransform | None] = {}
        if turns_of:
            texts = transcripts | {
                one.turns[0].entry.name: [
                    word for turn in one.turns for word in transcripts[turn.entry.name]
                ]
                for one in needed.values()
                if _is_script(one)
            }
            entries_of = {speaker: self._excerpts(own) for speaker, own in turns_of.items()}
            transforms = speaker_transforms(aligner, texts, entries_of, resources)
        self._turn_aligner = TurnAligner(
            aligner=aligner, transcripts=transcripts, transforms=transforms, root=root
        )

    def align(self, recording: Recording) -> RecordingResult:
        """Align every turn. A fault of the whole recording raises an error."""
        result = self._turn_aligner.align(recording, self._channels.get(recording.name, {}))
        if _is_script(recording) and self._has_choice(recording):
            timed = with_found_times(result)
            if set((channels := self._chooser(timed)).values()) != {None}:
                return self._turn_aligner.align(timed, channels)._replace(recording=recording)
        return result

    def channel_of(self, recording: Recording, tier: str | None) -> int | None:
        """Return the channel on which a speaker is aligned, or None for the mean of all."""
        return self._channels.get(recording.name, {}).get(tier)

    def _has_choice(self, recording: Recording) -> bool:
        return self._may_choose and recording.channels > 1

    def _excerpts(self, turns: list[tuple[Recording, Turn]]) -> list[Entry]:
        return [
            entry._replace(channel=self.channel_of(recording, turn.tier))
            for recording, turn in turns
            for entry in excerpts_of(recording, turn)
        ]


def _is_script(recording: Recording) -> bool:
    """Tell whether a recording has several turns, and nothing says where each lies."""
    return len(recording.turns) > 1 and not recording.is_timed


def _turns_to_adapt_on(
    corpus: FolderCorpus, wanted: Sequence[Recording], transcripts: Transcripts
) -> dict[str, list[tuple[Recording, Turn]]]:
    """Return the turns of each wanted speaker who says enough.

    A script counts as one turn of its main speaker's, under the name of its first.
    """
    speakers = {turn.speaker for recording in wanted for turn in recording.turns}
    turns_of = defaultdict(list)
    seconds: dict[str, float] = defaultdict(float)
    for recording in corpus.recordings:
        turns = recording.turns
        if _is_script(recording):
            turns = [turns[0]._replace(speaker=main_speaker(turns, transcripts))]
        for turn in turns:
            if turn.speaker in speakers:
                start, end = recording.span_of(turn)
                seconds[turn.speaker] += end - start
                turns_of[turn.speaker].append((recording, turn))
    return {name: own for name, own in turns_of.items() if seconds[name] >= _LEAST_SECONDS_TO_ADAPT}
