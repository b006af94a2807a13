"""svmhtk features: HCopy."""

import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from svmhtk.batch import runner as batch
from svmhtk.batch.jobs import Done, Job, JobList, Task
from svmhtk.cli.common import UsageError, all_arguments
from svmhtk.cli.options.batch import add_batch_options, conclude, plan_batch
from svmhtk.errors import mismatch
from svmhtk.formats.audio import has_audio_signature
from svmhtk.formats.config import Config, Setting
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import write_parameters
from svmhtk.formats.script import format_entry, parse_entry, quote_argument
from svmhtk.frontend.config_keys import flag, lookup
from svmhtk.frontend.reader import FeatureReader

USAGE = "-C CONFIG [options] (SOURCE TARGET ... | -S PAIRS)"


@dataclass(frozen=True)
class _Copier(Task):
    reader: FeatureReader
    storage: dict[str, bool]  # the options of write_parameters

    def __call__(self, job: Job) -> Done:
        write_parameters(job[1], features := self.reader.read(job[0]), **self.storage)
        trace = f"{job[0].path} -> {job[1]}: {len(features.frames)} frames"
        return Done(features.seconds, self.files(job), [], 0, trace)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-F", dest="source_format", metavar="FORMAT", help="sets SOURCEFORMAT")
    add_batch_options(parser, cluster=False)


def run(args: argparse.Namespace) -> int:
    config = args.config
    if args.source_format:
        override = Setting("HPARM", "SOURCEFORMAT", args.source_format, "-F")
        config = Config((*config.settings, override))
    if not args.scripts and not args.arguments:
        raise UsageError("expected SOURCE and TARGET, or -S PAIRS")
    if not (jobs := JobList(_pairs(args), args.shard)).total:
        raise mismatch(args.scripts[0], "source and target pairs", "an empty list")
    reader = FeatureReader.from_config(config)
    compressed = flag(config, "SAVECOMPRESSED")
    if reader.settings.targetkind and (setting := lookup(config, "TARGETKIND")):
        target = Kind.parse(setting.value, setting.place)
        if "N" in target:
            raise mismatch(setting.place, "a kind without _N, which exists only on load", target)
        compressed = compressed or "C" in target
    storage = {
        "compressed": compressed,
        "checksum": flag(config, "SAVEWITHCRC", default=True),
        "little_endian": flag(config, "NATURALWRITEORDER") and sys.byteorder == "little",
    }
    plan = plan_batch(args, "features", jobs)
    return conclude(batch.run(_Copier(reader, storage), jobs, plan, as_argument=_as_pair))


def _as_pair(job: Job) -> str:
    return f"{format_entry(job[0])} {quote_argument(job[1])}"


def _pairs(args: argparse.Namespace) -> Iterator[Job]:
    arguments = all_arguments(args)
    for source, source_place in arguments:
        target, place = next(arguments, ("", source_place))
        if target == "+":
            raise UsageError("joining files with + is not supported")
        if not target and not args.scripts:
            raise UsageError(f"expected a TARGET after {source}")
        # A list of recordings, taken as pairs, would overwrite every second one.
        if not target or _holds_audio(target):
            found = f"the recording {target}" if target else "the end of the list"
            raise mismatch(place, f"a target for {source}", found)
        yield parse_entry(source, source_place), target


def _holds_audio(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return has_audio_signature(file.read(4))
