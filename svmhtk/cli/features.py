"""svmhtk features: HCopy."""

import argparse
import os
import sys
from collections.abc import Iterator

from svmhtk import batch
from svmhtk.cli.common import UsageError, add_threads_option, all_arguments, conclude, log
from svmhtk.configuration import flag, lookup
from svmhtk.errors import mismatch
from svmhtk.formats.audio import has_audio_signature
from svmhtk.formats.config import Config, Setting
from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import write_parameters
from svmhtk.formats.script import parse_entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.jobs import Job, JobList

USAGE = "-C CONFIG [options] (SOURCE TARGET ... | -S PAIRS)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-F", dest="source_format", metavar="FORMAT", help="sets SOURCEFORMAT")
    add_threads_option(parser)


def run(args: argparse.Namespace) -> int:
    config = args.config
    if args.source_format:
        override = Setting("HPARM", "SOURCEFORMAT", args.source_format, "-F")
        config = Config((*config.settings, override))
    if not args.scripts and not args.arguments:
        raise UsageError("expected SOURCE and TARGET, or -S PAIRS")
    if not (jobs := JobList(_pairs(args), in_place=True)):
        raise mismatch(args.scripts[0], "source and target pairs", "an empty list")
    if clash := jobs.clash():
        raise clash
    reader = FeatureReader.from_config(config)
    compressed = flag(config, "SAVECOMPRESSED")
    if reader.settings.targetkind and (setting := lookup(config, "TARGETKIND")):
        target = Kind.parse(setting.value, setting.place)
        if "N" in target:
            raise mismatch(setting.place, "a kind without _N, which exists only on load", target)
        compressed = compressed or "C" in target
    checksum = flag(config, "SAVEWITHCRC", True)
    little_endian = flag(config, "NATURALWRITEORDER") and sys.byteorder == "little"

    def copy(job: Job) -> tuple[int, float]:
        features = reader.read(job[0])
        write_parameters(
            job[1], features, compressed=compressed, checksum=checksum, little_endian=little_endian
        )
        return len(features.frames), features.seconds

    def report(job: Job, frames: int) -> None:
        log.debug("%s -> %s: %d frames", job[0].path, job[1], frames)

    return conclude(batch.run(copy, jobs, batch.thread_count(args.threads), report))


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
