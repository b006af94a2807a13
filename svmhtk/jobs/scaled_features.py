"""Write each utterance's features as the rows of a table were, for its classifier to score."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from svmhtk.acoustic.model_input import ModelInput
from svmhtk.batch.jobs import Done, Job, JobList, Shard, Task
from svmhtk.formats.npy import write_npy
from svmhtk.formats.script import Entry, derived_name
from svmhtk.frontend.normalisation import Normalisation


def npy_jobs(entries: Iterable[Entry], folder: str, shard: Shard | None) -> JobList:
    """Name each utterance's file, and refuse names that clash."""
    jobs = (Job(entry, derived_name(entry.name, folder, "npy")) for entry in entries)
    return JobList(jobs, shard, advice=" (use logical=file names)")


@dataclass(frozen=True)
class ScalingTask(Task):
    """From one entry to a .npy file with a row for each frame."""

    reader: ModelInput
    scaling: Normalisation
    root: str  # where relative paths start

    def __call__(self, job: Job) -> Done:
        features = self.reader.read(job.entry.under(self.root))
        write_npy(os.path.join(self.root, job.output), self.scaling.apply(features.frames))
        return Done(features.seconds, trace=f"{job.entry.name} -> {job.output}")
