"""svmhtk features: HCopy."""

import argparse
from collections.abc import Iterator

from svmhtk.batch.jobs import Job, JobList
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.resources import chosen_list_resources
from svmhtk.cli.options.source_format import add_source_format_option, with_source_format
from svmhtk.cli.options.standard import (
    all_arguments,
)
from svmhtk.cli.options.values import finite, not_negative
from svmhtk.cli.reporting import conclude
from svmhtk.errors import UsageError, mismatch
from svmhtk.formats.script import parse_entry
from svmhtk.jobs.feature_files import Span, is_recording, write_feature_files

USAGE = "-C CONFIG [options] (SOURCE TARGET ... | -S PAIRS)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add_source_format_option(parser)
    add(
        "-s", dest="start", type=not_negative, metavar="T", help="keep the frames from T, in 100 ns"
    )
    add(
        "-e", dest="end", type=finite, metavar="T", help="keep those up to T; below 0, from the end"
    )
    add("-m", dest="margin", type=finite, metavar="T", help="keep this much more on each side")
    add_batch_options(parser, cluster=False)


def run(args: argparse.Namespace) -> int:
    """Write each source's features to its target."""
    config = with_source_format(args)
    span = Span(start=args.start or 0, end=args.end or 0, margin=args.margin or 0)
    if not args.scripts and not args.arguments:
        raise UsageError("expected SOURCE and TARGET, or -S PAIRS")
    jobs = JobList(_pairs(args), args.shard)
    if jobs.total == 0:
        raise mismatch(args.scripts[0], "source and target pairs", "an empty list")
    return conclude(
        write_feature_files(
            jobs, config, chosen_batch_options(args), chosen_list_resources(args), span=span
        )
    )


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
