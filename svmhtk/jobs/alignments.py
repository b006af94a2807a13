"""The job of ``align``: align each recording of a folder, past any that fails."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.alignment.files import AlignmentFiles
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.alignment.results import RecordingResult, TurnResult
from svmhtk.alignment.text_aligner import TextAligner
from svmhtk.batch.jobs import Done, Job, JobList, Task
from svmhtk.batch.planning import BatchOptions, plan_batch
from svmhtk.batch.runner import Outcome, Summary, run_batch
from svmhtk.corpus.folders import FolderCorpus, Recording, Turn
from svmhtk.corpus.speakers import SpeakerTable
from svmhtk.errors import SvmhtkError, describe
from svmhtk.formats.script import Entry
from svmhtk.formats.sources import open_recording
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.lexicon.pronouncer import Pronouncer, WrittenWord
from svmhtk.runtime.resources import Resources

Transcripts = dict[str, list[WrittenWord]]  # by the turns' logical names

_LEAST_SECONDS_TO_ADAPT = 20.0  # with less, a second pass costs more than it gives
_ENOUGH_FRAMES = 1500  # since the words are known, a transform needs few


def align_corpus(
    aligner: RecordingAligner,
    pronouncer: Pronouncer,
    transcripts: Transcripts,
    files: AlignmentFiles,
    *,
    options: BatchOptions,
    resources: Resources,
) -> Summary:
    """Align the recordings that ``files`` is for. A tied-state model adapts to the speakers first.

    The workers return alignments, and this process writes them, since it knows which files people
    have corrected.
    """
    corpus, share = files.corpus, files.share
    own_transcripts = [transcripts[turn.entry.name] for turn in share.turns]
    files.write_unknown_words(own_transcripts, pronouncer)
    task = _AlignmentTask(
        aligner=aligner,
        reader=_adapted_reader(aligner, corpus, share, transcripts, resources),
        recordings={recording.name: recording for recording in share.recordings},
        unreadable=dict(share.failures),
        transcripts=transcripts,
        root=resources.working_folder,
    )
    jobs = JobList(
        (Job(found.entry, output=found.name) for found in corpus.found),
        files.shard,
        identity=str,
    )
    plan = plan_batch(
        task,
        jobs,
        options,
        task_name="align",
        folder=files.folder,
        sources=[*aligner.system.paths, pronouncer.dictionary.path],
    )

    def collect(job: Job, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            files.add_failure(job.output, outcome)
        else:
            turns = [TurnResult.restored(fields) for fields in outcome.result]
            files.add(RecordingResult(task.recordings[job.output], turns))

    with files.collecting(silence=aligner.text_aligner.silence or "sil"):
        return run_batch(task, jobs, plan, resources, collect=collect)


@dataclass(frozen=True, kw_only=True)
class _AlignmentTask(Task):
    """Aligns one recording, whose name is the job's output."""

    aligner: RecordingAligner
    reader: FeatureSource
    recordings: dict[str, Recording]
    unreadable: dict[str, str]  # with the reason for each
    transcripts: Transcripts
    root: str  # where relative paths start

    def files(self, job: Job) -> dict[str, str]:
        return {}

    def needs(self, job: Job) -> object:
        if job.output in self.unreadable:
            return None
        return [(turn, self.reader.needs(turn.entry)) for turn in self.recordings[job.output].turns]

    def __call__(self, job: Job) -> Done:
        if job.output in self.unreadable:
            raise SvmhtkError(self.unreadable[job.output])
        recording = self.recordings[job.output]
        results = [self._result(recording, turn) for turn in recording.turns]
        return Done(
            seconds=recording.seconds,
            trace=recording.name,
            result=results,
            failures=[result.outcome for result in results if isinstance(result.outcome, str)],
        )

    def _result(self, recording: Recording, turn: Turn) -> TurnResult:
        entry, (start, end) = turn.entry.under(self.root), recording.span_of(turn)
        try:
            frames, words = self.reader.read(entry).frames, self.transcripts[entry.name]
            with open_recording(entry) as audio:
                alignment = self.aligner.align(
                    frames, words, audio, name=entry.name, span=(start, end)
                )
        except (SvmhtkError, OSError) as error:
            message = describe(error).replace(f"{entry.path}:", f"{entry.name}:", 1)
            return TurnResult(start, end, message)
        except MemoryError:
            return TurnResult(start, end, f"{entry.name}: out of memory")
        return TurnResult(start, end, alignment)


@dataclass(frozen=True)
class _FirstPass:
    aligner: TextAligner
    transcripts: Transcripts

    def __call__(self, entry: Entry, scores: UtteranceScores) -> np.ndarray:
        return self.aligner.states(scores.values, self.transcripts[entry.name], entry.name)


def _adapted_reader(
    aligner: RecordingAligner,
    corpus: FolderCorpus,
    share: FolderCorpus,
    transcripts: Transcripts,
    resources: Resources,
) -> FeatureSource:
    """Adapt to the speakers of one ``share`` of the corpus, on their speech in all of it."""
    system = aligner.system
    if not system.can_adapt:
        return system.reader
    seconds: dict[str, float] = defaultdict(float)
    for recording in corpus.recordings:
        for turn in recording.turns:
            start, end = recording.span_of(turn)
            seconds[turn.speaker] += end - start
    wanted = [
        turn.entry for turn in share.turns if seconds[turn.speaker] >= _LEAST_SECONDS_TO_ADAPT
    ]
    if not wanted:
        return system.reader
    adapter = system.adapter(_FirstPass(aligner.text_aligner, transcripts))
    adapted = replace(adapter, enough_frames=_ENOUGH_FRAMES).for_list(
        SpeakerTable(corpus.root, {turn.entry.name: turn.speaker for turn in corpus.turns}),
        whole_list=[turn.entry for turn in corpus.turns],
        wanted=wanted,
        resources=resources,
    )
    return replace(adapted, transforms=dict.fromkeys(seconds) | adapted.transforms)
