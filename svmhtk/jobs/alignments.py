"""The job of ``align``: align each recording of a folder that has changed, past any that fails."""

import errno
import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from svmhtk.alignment.corpus_aligner import CorpusAligner
from svmhtk.alignment.files import AlignmentFiles
from svmhtk.alignment.journal import AlignmentJournal, AudioIdentity, causes_of
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.alignment.results import RecordingResult
from svmhtk.alignment.turn_aligner import Transcripts
from svmhtk.batch.jobs import Done, Job, JobList, Task
from svmhtk.batch.planning import BatchOptions, plan_batch
from svmhtk.batch.runner import Outcome, run_batch
from svmhtk.corpus.folders import FolderCorpus, Recording
from svmhtk.errors import SvmhtkError, describe
from svmhtk.lexicon.pronouncer import Pronouncer, WrittenWord
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import digest, file_digest
from svmhtk.storage.output import is_stream

# How the message of a failure ends if the machine was its cause, so that another try may succeed.
_PASSING_FAULTS = ("out of memory", *map(os.strerror, errno.errorcode))


def align_corpus(
    aligner: RecordingAligner,
    pronouncer: Pronouncer,
    files: AlignmentFiles,
    journal: AlignmentJournal,
    *,
    adapts: bool,
    resources: Resources,
    failed_path: str | None = None,
    on_result: Callable[[RecordingResult], None] | None = None,
) -> int:
    """Write the outputs of ``files``. Return the number of recordings whose results were kept.

    The workers return alignments, and this process writes them, since it knows which files people
    have corrected. ``failed_path`` is for a list of the recordings with failures.
    """
    corpus, share = files.corpus, files.share
    transcripts = {turn.entry.name: pronouncer.read(turn.text) for turn in corpus.turns}
    own_words = [word for turn in share.turns for word in transcripts[turn.entry.name]]
    files.write_word_tables(own_words, pronouncer)

    unreadable = dict(share.failures) | _in_another_script(share, transcripts, pronouncer)
    recordings = {one.name: one for one in share.recordings if one.name not in unreadable}
    settings, keys = _settings_key(aligner, adapts=adapts), {}
    for name, recording in recordings.items():
        words = [transcripts[turn.entry.name] for turn in recording.turns]
        keys[name] = journal.key(settings, causes_of(recording, words))
    unchanged = {
        found.name
        for found in share.found
        if found.name in keys and journal.has_alignment(keys[found.name], found.entry)
    }
    wanted = {name: recording for name, recording in recordings.items() if name not in unchanged}
    task = _AlignmentTask(
        aligner=CorpusAligner(
            aligner,
            corpus,
            transcripts,
            wanted=list(wanted.values()),
            adapts=adapts,
            resources=resources,
        ),
        recordings=wanted,
        unreadable=unreadable,
        root=resources.working_folder,
    )
    jobs = JobList(
        (Job(found.entry, output=found.name) for found in corpus.found), files.shard, identity=str
    )
    options = BatchOptions(failed_path=failed_path, files=files.run_files)
    plan = plan_batch(task, jobs, options, task_name="align")

    def recall(job: Job) -> Done | None:
        return journal.recall(keys[job.output]) if job.output in unchanged else None

    def collect(job: Job, outcome: Outcome) -> Outcome:
        if isinstance(outcome, str):
            files.add_failure(job.output, outcome)
            return outcome
        may_pass = any(message.endswith(_PASSING_FAULTS) for message in outcome.failures)
        if job.output in wanted and not may_pass:
            journal.add(keys[job.output], outcome)
        _, alignment = outcome.result
        if alignment is None:
            files.add_failure(job.output, outcome.failures[0])
            return outcome
        result = RecordingResult.restored(recordings[job.output], *alignment)
        if on_result:
            on_result(result)
        if message := files.add(result):
            return outcome._replace(failures=[*outcome.failures, message])
        return outcome

    with files.collecting(silence=aligner.text_aligner.silence or "sil"):
        return run_batch(task, jobs, plan, resources, recall=recall, collect=collect).done_earlier


def _in_another_script(
    corpus: FolderCorpus, transcripts: Transcripts, pronouncer: Pronouncer
) -> dict[str, str]:
    """Return the failure of each recording whose text cannot be read."""
    failures = {}
    for recording in corpus.recordings:
        by_tier: dict[str | None, list[WrittenWord]] = defaultdict(list)
        for turn in recording.turns:
            by_tier[turn.tier] += transcripts[turn.entry.name]
        try:
            pronouncer.require_readable(by_tier.values(), recording.path)
        except SvmhtkError as error:
            failures[recording.name] = describe(error)
    return failures


def _settings_key(aligner: RecordingAligner, *, adapts: bool) -> str:
    """Return a digest of what decides every recording's alignment.

    A speaker's transform is left out, or else one new recording would redo all that speaker's.
    """
    system = aligner.system
    # A pipe cannot be read again, so what came through one is taken to be new each time.
    models = [os.urandom(16) if is_stream(path) else file_digest(path) for path in system.paths]
    config = [str(setting) for setting in system.config.settings]
    search = aligner.text_aligner
    return digest(models, config, search.silence, search.are_exact, adapts)


@dataclass(frozen=True, kw_only=True)
class _AlignmentTask(Task):
    """Aligns one recording, whose name is the job's output.

    Its result is the audio's identity, and the alignment or None if the whole recording failed.
    """

    aligner: CorpusAligner
    recordings: dict[str, Recording]
    unreadable: dict[str, str]  # with the reason for each
    root: str  # the folder from which relative paths start

    def files(self, job: Job) -> dict[str, str]:
        return {}

    def __call__(self, job: Job) -> Done:
        if job.output in self.unreadable:
            raise SvmhtkError(self.unreadable[job.output])
        if job.output not in self.recordings:
            raise SvmhtkError(f"{job.entry.path}: the journal changed during the run (run again)")
        recording, audio = self.recordings[job.output], AudioIdentity.of(job.entry.under(self.root))
        try:
            _, turns, untranscribed = self.aligner.align(recording)
        except SvmhtkError as error:
            return Done(recording.seconds, result=(audio, None), failures=[describe(error)])
        return Done(
            seconds=recording.seconds,
            trace=recording.name,
            result=(audio, (turns, untranscribed)),
            failures=[turn.outcome for turn in turns if isinstance(turn.outcome, str)],
        )
