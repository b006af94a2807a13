"""The options of the verbs that work through a list: features, score and decode."""

import argparse
import os
import re
from collections.abc import Iterable

from svmhtk.batch import runner as batch
from svmhtk.batch.jobs import JobList, Shard
from svmhtk.batch.journal import contents_of
from svmhtk.cli.common import UsageError, add_scheduler_option, add_threads_option, log
from svmhtk.formats.output import is_stream, require_distinct, require_writable
from svmhtk.runtime.parallel import thread_count, threads_within_item

# These change no utterance's result, or name files whose contents count instead.
_INCIDENTAL = """threads scheduler shard failed resume trace echo display version
    scripts arguments configs config model mmfs mlfs"""


def add_batch_options(parser: argparse.ArgumentParser, cluster: bool = True) -> None:
    add_threads_option(parser)
    add = parser.add_argument
    add("--failed", metavar="FILE", help="list the failures here, as a script file")
    add("--resume", action="store_true", help="keep a journal, and skip what it has")
    add("--shard", type=_shard, metavar="I/N", help="take every Nth file, from the Ith")
    parser.set_defaults(scheduler=None)
    if cluster:
        add_scheduler_option(parser)


def _shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, found {text!r}")
    return Shard(int(match[1]), int(match[2]))


def own_name(args: argparse.Namespace, path: str) -> str:
    """The name under which this run writes a file that covers the whole list."""
    return args.shard.own(path) if args.shard and not is_stream(path) else path


def working_folder(args: argparse.Namespace) -> str:
    """What to put before relative paths: a cluster's workers start elsewhere."""
    return os.getcwd() if args.scheduler else ""


def threads_for_each(args: argparse.Namespace, jobs: JobList) -> int:
    return 1 if args.scheduler else threads_within_item(thread_count(args.threads), len(jobs))


def plan_batch(
    args: argparse.Namespace,
    verb: str,
    jobs: JobList,
    listings: Iterable[batch.Listing] = (),
    sources: Iterable[str] = (),
) -> batch.Plan:
    """``sources`` are the files that every job depends on, such as the model."""
    paths, sources = [listing.path for listing in listings], list(sources)
    failed = args.failed and own_name(args, args.failed)
    taken = [*sources, *args.scripts, *args.configs, *getattr(args, "mlfs", ())]
    for path in [*paths, failed] if failed else paths:
        require_writable(path)
        require_distinct(path, taken)
        taken.append(path)
    journal = settings = None
    if args.resume and len(jobs):
        if streams := list(filter(is_stream, [*paths, *sources])):
            raise UsageError(f"--resume needs files, and {streams[0]} is a stream")
        beside = own_name(args, os.path.join(os.path.dirname(next(iter(jobs))[1]), verb))
        folder, name = os.path.split(paths[0] if paths else beside)
        journal = os.path.join(folder, f".{name}.journal")
        flags = {key: value for key, value in vars(args).items() if key not in _INCIDENTAL.split()}
        settings = flags, list(map(str, args.config.settings)), contents_of(sources)
    return batch.Plan(thread_count(args.threads), args.scheduler, failed, journal, settings)


def conclude(summary: batch.Summary, note: str = "") -> int:
    """Log the closing line and return the exit status. A lone file's error says it all."""
    if summary.done or summary.failed != 1:
        log.info("%s%s", summary, note and f"; {note}")
    return 1 if summary.failed else 0
