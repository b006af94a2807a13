"""svmhtk features: HCopy."""

import argparse
from collections.abc import Iterator

from svmhtk.batch.jobs import Job, JobList
from svmhtk.cli.options.audio import add_source_format_option
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import chosen_list_resources
from svmhtk.cli.options.standard import all_arguments
from svmhtk.cli.options.values import finite, not_negative
from svmhtk.cli.reporting import conclude
from svmhtk.errors import UsageError, mismatch
from svmhtk.formats.script import parse_entry
from svmhtk.jobs.feature_files import Span, is_recording, write_feature_files

EXAMPLE = "-C mfcc.conf one.wav one.mfc"
USAGE = "-C CONFIG [options] (SOURCE TARGET ... | -S PAIRS)"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add_source_format_option(add)
    add.value("-s T", not_negative, "keep the frames from time T, in 100 ns", dest="start")
    add.value("-e T", finite, "keep the frames up to T; below 0, count from the end", dest="end")
    add.value("-m T", finite, "keep a margin of T more on each side", dest="margin")
    add_batch_options(add, cluster=False)


def run(args: argparse.Namespace) -> int:
    """Write each source's features to its target."""
    span = Span(start=args.start or 0, end=args.end or 0, margin=args.margin or 0)
    if not args.scripts and not args.arguments:
        raise UsageError("expected SOURCE and TARGET, or -S PAIRS")
    jobs = JobList(_pairs(args), args.shard)
    if jobs.total == 0:
        raise mismatch(args.scripts[0], "source and target pairs", "an empty list")
    options, resources = chosen_batch_options(args), chosen_list_resources(args)
    return conclude(write_feature_files(jobs, args.config, options, resources, span=span))


def _pairs(args: argparse.Namespace) -> Iterator[Job]:
    arguments = all_arguments(args)
    for source, source_place in arguments:
        target, place = next(arguments, ("", source_place))
        if target == "+":
            raise UsageError("joining files with + is not supported")
        if not target and not args.scripts:
            raise UsageError(f"expected a TARGET after {source}")
        # A list of recordings, taken as pairs, would overwrite every second one.
        if not target or is_recording(target):
            found = f"the recording {target}" if target else "the end of the list"
            raise mismatch(place, f"a target for {source}", found)
        yield Job(parse_entry(source, source_place), target)
