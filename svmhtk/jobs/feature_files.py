"""HCopy's job: extract the features of each source of a list, and write them to a target file."""

import os
import sys
from dataclasses import dataclass, replace
from typing import NamedTuple

from svmhtk.batch.jobs import Done, Job, JobList, Task
from svmhtk.batch.planning import BatchOptions, plan_batch
from svmhtk.batch.runner import Summary, run_batch
from svmhtk.errors import mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.containers import has_audio_signature
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters, write_parameters
from svmhtk.formats.script import format_entry, quote_argument
from svmhtk.frontend.config_keys import flag, lookup
from svmhtk.frontend.reader import FeatureReader
from svmhtk.runtime.resources import Resources
from svmhtk.storage.paths import link_status


class Span(NamedTuple):
    """The part of each file that is kept, in 100 ns. As in HCopy, it is cut last."""

    start: float
    end: float  # 0 is the file's end, and a negative time counts back from there
    margin: float

    def of(self, features: Parameters, path: str) -> Parameters:
        """Return that part of some features."""
        if not any(self):
            return features
        length = len(features.frames) * features.period
        if self.end:
            end = self.end + self.margin + (length if self.end < 0 else 0)
        else:
            end = length - self.margin  # as in HCopy, though its manual does not say so
        first = int(max(0, self.start - self.margin) / features.period)
        frames = features.frames[first : max(0, int(end / features.period))]
        if not len(frames):
            raise mismatch(path, "frames between -s and -e", f"none in its length of {length}")
        return replace(features, frames=frames)


def write_feature_files(
    jobs: JobList, config: Config, options: BatchOptions, resources: Resources, *, span: Span
) -> Summary:
    """Write each job's features, extracted and stored as ``config`` says."""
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
        span=span,
        compressed=compressed,
        checksum=flag(config, "SAVEWITHCRC", default=True),
        little_endian=flag(config, "NATURALWRITEORDER") and sys.byteorder == "little",
    )
    return run_batch(
        writer, jobs, plan_batch(writer, jobs, options, task_name="features"), resources
    )


def is_recording(path: str) -> bool:
    """Tell whether a target is an audio file, which features must never replace."""
    if not (link_status(path) and os.path.isfile(path)):
        return False
    with open(path, "rb") as file:
        return has_audio_signature(file.read(12))


@dataclass(frozen=True, kw_only=True)
class _FeatureWriter(Task):
    reader: FeatureReader
    span: Span
    compressed: bool
    checksum: bool
    little_endian: bool

    def __call__(self, job: Job) -> Done:
        features = self.span.of(self.reader.read(job.entry), job.entry.path)
        write_parameters(
            job.output,
            features,
            compressed=self.compressed,
            checksum=self.checksum,
            little_endian=self.little_endian,
        )
        trace = f"{job.entry.path} -> {job.output}: {len(features.frames)} frames"
        return Done(seconds=features.seconds, trace=trace)

    def list_line(self, job: Job) -> str:
        return f"{format_entry(job.entry)} {quote_argument(job.output)}"
