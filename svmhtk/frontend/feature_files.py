"""HCopy's job: code each source of a list, and write its features to a target file."""

import os
import sys
from dataclasses import dataclass

from svmhtk.batch.jobs import Done, Job, JobList, Task
from svmhtk.batch.planning import BatchOptions, plan_batch
from svmhtk.batch.runner import Summary, run_batch
from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.containers import has_audio_signature
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import write_parameters
from svmhtk.formats.script import format_entry, quote_argument
from svmhtk.frontend.config_keys import flag, lookup
from svmhtk.frontend.reader import FeatureReader
from svmhtk.runtime.resources import Resources


def write_feature_files(
    jobs: JobList, config: Config, options: BatchOptions, resources: Resources
) -> Summary:
    """Write each job's features, coded and stored as ``config`` says."""
    reader = FeatureReader.from_config(config)
    compressed = flag(config, "SAVECOMPRESSED")
    setting = lookup(config, "TARGETKIND")
    if setting and reader.settings.targetkind:
        target = Kind.parse(setting.value, setting.place)
        if "N" in target:
            raise mismatch(setting.place, "a kind without _N, which exists only on load", target)
        compressed = compressed or "C" in target
    writer = _FeatureWriter(
        reader=reader,
        compressed=compressed,
        checksum=flag(config, "SAVEWITHCRC", default=True),
        little_endian=flag(config, "NATURALWRITEORDER") and sys.byteorder == "little",
    )
    return run_batch(
        writer, jobs, plan_batch(writer, jobs, options, task_name="features"), resources
    )


def is_recording(path: str) -> bool:
    """Tell whether a target is an audio file, which features must never replace."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return has_audio_signature(file.read(12))


@dataclass(frozen=True, kw_only=True)
class _FeatureWriter(Task):
    reader: FeatureReader
    compressed: bool
    checksum: bool
    little_endian: bool

    def __call__(self, job: Job) -> Done:
        features = self.reader.read(job.entry)
        write_parameters(
            job.output,
            features,
            compressed=self.compressed,
            checksum=self.checksum,
            little_endian=self.little_endian,
        )
        trace = f"{job.entry.path} -> {job.output}: {len(features.frames)} frames"
        return Done(
            seconds=features.seconds,
            files=list(self.files(job).values()),
            lines=[],
            fallbacks=0,
            trace=trace,
        )

    def list_line(self, job: Job) -> str:
        return f"{format_entry(job.entry)} {quote_argument(job.output)}"
