"""Score a list of utterances into a folder, in one of several formats."""

import logging
import math
import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.scorer import Scorer
from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.batch.jobs import Done, Job, JobList, Shard, Task
from svmhtk.batch.planning import BatchOptions, Listing, plan_batch
from svmhtk.batch.runner import Summary, run_batch
from svmhtk.errors import SvmhtkError
from svmhtk.formats.ctm import ctm_name
from svmhtk.formats.kaldi_archives import require_library, write_archive
from svmhtk.formats.kinds import USER
from svmhtk.formats.npy import write_npy
from svmhtk.formats.parameters import Parameters, write_parameters
from svmhtk.formats.script import Entry, derived_name, format_entry, mirrored_name
from svmhtk.interop import hvite
from svmhtk.interop.frame_lattices import write_frame_lattice
from svmhtk.interop.tandem import TandemTransform
from svmhtk.recognition.system import ModelSystem
from svmhtk.runtime.resources import Resources
from svmhtk.storage.output import set_aside
from svmhtk.training.distillation_plan import frames_that_repay

log = logging.getLogger(__name__)

EXTENSIONS = {  # the usual one of each format
    "hvite": "sco",
    "logpost": "sco",
    "slf": "lat",
    "kaldi": "ark",
    "npy": "npy",
    "tandem": "fea",
}
_ENTRIES_TO_MEASURE = 5


@dataclass(frozen=True, kw_only=True)
class ScoreFiles:
    """Where score files go, and what they hold."""

    folder: str
    format: str = "hvite"
    extension: str | None = None
    top: int = 5  # classes a frame, in a lattice
    components: int | None = None  # of tandem features
    mirror: bool = False  # keep the inputs' folders

    @property
    def for_hvite(self) -> bool:
        """Whether the scores are encoded for pass-through models."""
        return self.format == "hvite"

    @property
    def list_path(self) -> str:
        """The script file that lists the successes."""
        return os.path.join(self.folder, hvite.SCORE_LIST)

    def jobs(self, entries: Iterable[Entry], shard: Shard | None = None) -> JobList:
        """Name each utterance's score file, and refuse names that clash."""
        extension = (self.extension or EXTENSIONS[self.format]).lstrip(".")
        output_name = mirrored_name if self.mirror else derived_name
        jobs = (Job(entry, output_name(entry.name, self.folder, extension)) for entry in entries)
        if self.format == "kaldi":  # whose keys have no folders
            return JobList(jobs, shard, advice=" (use logical=file names)", identity=ctm_name)
        remedies = "logical=file names" if self.mirror else "--mirror, or logical=file names"
        return JobList(jobs, shard, advice=f" (use {remedies})")


def write_score_files(
    system: ModelSystem,
    jobs: JobList,
    files: ScoreFiles,
    *,
    reader: FeatureSource,
    options: BatchOptions,
    resources: Resources,
) -> Summary:
    """Score each job. For HVite, also write the models and settings that go with the scores."""
    scorer = system.scorer
    if files.for_hvite:
        hvite.require_fit_for_hvite(scorer, system.name, files.folder)
    if files.format == "kaldi":
        require_library()
    tandem = None
    if files.format == "tandem":
        with threadpool_limits(1):
            tandem = TandemTransform.of(scorer, system.name, files.components)
    _advise_on_compression(system, jobs)
    writer = _ScoreWriter(
        reader=reader,
        scorer=scorer,
        score_files=files,
        tandem=tandem,
        resources=resources.for_each_of(len(jobs)),
        root=resources.working_folder,
    )
    listings = [Listing(files.list_path, role="the list of scores")]
    options.files.writes([files.list_path], role=listings[0].role)  # a shard removes it too
    if files.for_hvite:
        options.files.writes(hvite.hvite_files(files.folder), role="a file for HVite")
    plan = plan_batch(
        writer, jobs, options, task_name="score", listings=listings, sources=system.paths
    )

    def write_shared_files() -> None:
        with suppress(FileNotFoundError):  # should this run die, old scores meet no new models
            os.unlink(files.list_path)
        if files.for_hvite:
            hvite.write_hvite_files(scorer, files.folder)
        elif os.path.exists(os.path.join(files.folder, "hvite.args")):
            for path in hvite.hvite_files(files.folder):  # which would misread the new list
                if not options.files.is_read(path):
                    set_aside(path)

    if jobs.shard is None:
        return run_batch(writer, jobs, plan, resources, on_first_success=write_shared_files)
    if jobs.shard.number == 1:
        write_shared_files()
    return run_batch(writer, jobs, plan, resources)


def _advise_on_compression(system: ModelSystem, jobs: JobList) -> None:
    """Say so if distilling the model first would be quicker, judging by a few of the utterances."""
    is_first = jobs.shard is None or jobs.shard.number == 1
    if not (system.model.machine.has_expansion and is_first and jobs.total > _ENTRIES_TO_MEASURE):
        return
    enough = frames_that_repay(system.model.require_expansion(system.name, "compress"))
    if math.isinf(enough):
        return
    lengths = []
    step = math.ceil(jobs.total / _ENTRIES_TO_MEASURE)
    for entry in islice(jobs.entries(of_all_shards=True), step // 2, None, step):
        if os.path.isfile(entry.path):  # a pipe can be read only once
            with suppress(SvmhtkError, OSError):
                lengths.append(len(system.reader.read(entry).frames))
    if lengths and sum(lengths) / len(lengths) * jobs.total > enough:
        command = shlex.join(["svmhtk", "compress", system.name, "-o", "small.svmhtk"])
        log.info("this list is long enough that it is quicker to run this first: %s", command)


@dataclass(frozen=True, kw_only=True)
class _ScoreWriter(Task):
    reader: FeatureSource
    scorer: Scorer
    score_files: ScoreFiles
    tandem: TandemTransform | None
    resources: Resources  # for each utterance
    root: str  # where relative paths start

    def needs(self, job: Job) -> object:
        return self.reader.needs(job.entry)

    def __call__(self, job: Job) -> Done:
        entry = job.entry.under(self.root)
        path = os.path.join(self.root, job.output)
        model, wanted = self.scorer.model, self.score_files
        features = self.reader.read(entry)
        if wanted.for_hvite:
            scores = hvite.encoded_scores(self.scorer, features.frames, entry.path, self.resources)
        else:
            frames = model.projected(features.frames)
            scores = self.scorer.score(frames, entry.path, resources=self.resources)
        list_line = format_entry(Entry(name=entry.name, path=job.output))
        if wanted.format == "kaldi":
            key = ctm_name(job.output)
            list_line = f"{key} {job.output}:{write_archive(path, key, scores.values)}"
        elif wanted.format == "npy":
            write_npy(path, scores.values)
        elif wanted.format == "slf":
            write_frame_lattice(
                path,
                scores.values,
                period=features.period,
                classes=model.classes,
                top=wanted.top,
                utterance=entry.name,
            )
        else:
            values = scores.values
            if self.tandem:
                values = self.tandem.appended(features.frames, values)
            write_parameters(path, Parameters(values, period=features.period, kind=USER))
        trace = f"{entry.name} -> {job.output}"
        return Done(features.seconds, lines=[[list_line]], fallbacks=scores.fallbacks, trace=trace)
