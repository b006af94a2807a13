"""The flags of the verbs that work through a list: features, score, decode and align."""

import argparse
import re

from svmhtk.batch.jobs import Shard
from svmhtk.batch.planning import BatchOptions
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import add_scheduler_option, add_threads_option

# These change no utterance's result, or name files whose contents count instead.
_HOW_TO_RUN = {
    "threads",
    "scheduler",
    "shard",
    "failed",
    "resume",
    "allow_commands",
    "trace",
    "echo",
    "display",
    "version",
}
_FILE_NAMES = {"scripts", "arguments", "configs", "config", "model", "lm", "mmfs", "mlfs", "files"}
_RESUME = "keep a journal, and skip the inputs that it records as done"


def add_batch_options(add: Options, *, cluster: bool = True, resume: str = _RESUME) -> None:
    """Add the flags for threads, failures, the journal and shards. ``resume`` is for the help."""
    add = add.section("long lists")
    add_threads_option(add)
    add.output("--failed FILE", "list the inputs that failed here, as a script file")
    add.switch("--resume", resume)
    add.value("--shard I/N", _shard, "take only every Nth input, starting at the Ith")
    if cluster:
        add_scheduler_option(add)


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
