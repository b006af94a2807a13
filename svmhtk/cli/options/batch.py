"""The flags of the verbs that work through a list: features, score, decode and align."""

import argparse
import re

from svmhtk.batch.jobs import Shard
from svmhtk.batch.planning import BatchOptions
from svmhtk.cli.options.resources import add_scheduler_option, add_threads_option
from svmhtk.cli.options.values import OutputFile

# These change no utterance's result, or name files whose contents count instead.
_HOW_TO_RUN = {
    "threads",
    "scheduler",
    "shard",
    "failed",
    "resume",
    "overwrite",
    "trace",
    "echo",
    "display",
    "version",
}
_FILE_NAMES = {"scripts", "arguments", "configs", "config", "model", "lm", "mmfs", "mlfs", "files"}


def add_batch_options(parser: argparse.ArgumentParser, *, cluster: bool = True) -> None:
    """Add the flags for threads, failures, the journal and shards."""
    add_threads_option(parser)
    add = parser.add_argument
    add(
        "--failed", type=OutputFile, metavar="FILE", help="list the failures here, as a script file"
    )
    add("--resume", action="store_true", help="keep a journal, and skip what it has")
    add("--shard", type=_shard, metavar="I/N", help="take every Nth file, from the Ith")
    if cluster:
        add_scheduler_option(parser)


def _shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, found {text!r}")
    return Shard(number=int(match[1]), of=int(match[2]))


def chosen_batch_options(args: argparse.Namespace) -> BatchOptions:
    """Return what the flags ask of a batch."""
    flags = {
        name: value for name, value in vars(args).items() if name not in _HOW_TO_RUN | _FILE_NAMES
    }
    return BatchOptions(
        failed_path=args.failed,
        resume=args.resume,
        files=args.files,
        settings=(flags, [str(setting) for setting in args.config.settings]),
    )
