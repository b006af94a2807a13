"""HTK's standard flags, and the plain arguments that -S lists add to."""

import argparse
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from svmhtk.cli.options.declaration import Options
from svmhtk.corpus.kaldi_lists import kaldi_entries, kaldi_files
from svmhtk.errors import UsageError, mismatch
from svmhtk.formats.script import Entry, parse_entry, read_script
from svmhtk.formats.sources import with_command_allowed


def add_standard_options(add: Options) -> None:
    """Add the flags that every verb has."""
    add = add.section("standard options, as in HTK")
    add.switch("-A", "print the command line", dest="echo")
    add.input("-C CONFIG", "read this configuration; repeatable", dest="configs", repeats=True)
    add.switch("-D", "print the configuration", dest="display")
    lists = "a script file of more arguments, or Kaldi's scp:FILE, ark:FILE or data directory"
    add.input("-S LIST", lists, dest="scripts", repeats=True)
    add.value("-T N", _trace_flags, "trace each file, unless N is 0", dest="trace", default=0)
    add.switch("-V", "print the version", dest="version")
    add.switch("--allow-commands", "run the commands that a list has for files, as wav.scp may")


def _trace_flags(text: str) -> int:
    if not re.fullmatch(r"[0-9]+|0[xX][0-9a-fA-F]+", text):
        raise argparse.ArgumentTypeError(f"expected a whole number, found {text!r}")
    return int(text, 16)  # only whether it is zero or odd matters


def all_arguments(args: argparse.Namespace, skip: int = 0) -> Iterator[tuple[str, str]]:
    """Yield the arguments after the first ``skip``, then those in -S lists, with their places."""
    for argument in args.arguments[skip:]:
        yield argument, "command line"
    for script in args.scripts:
        yield from read_script(script)


def exact_arguments(args: argparse.Namespace, *names: str) -> list[str]:
    """Return one argument for each of ``names``, and refuse any other number."""
    found = [argument for argument, _ in all_arguments(args)]
    if len(found) != len(names):
        raise UsageError(f"expected {' and '.join(names)}, found {len(found)} arguments")
    return found


def input_entries(args: argparse.Namespace, *leading: str) -> Iterator[Entry]:
    """Yield the data files that follow the arguments named ``leading``. There must be some."""
    needed = len(leading) if args.scripts else len(leading) + 1
    if len(args.arguments) < needed:
        raise UsageError(f"expected {', '.join([*leading, 'files or -S LIST'])}")
    is_empty = True
    for entry in _entries(args, args.arguments[len(leading) :]):
        is_empty = False
        yield entry
    if is_empty:
        raise mismatch(args.scripts[0], "at least one file name", "an empty list")


def listed_entries(args: argparse.Namespace) -> Iterator[Entry]:
    """Yield the entries of the -S lists alone, for a verb whose arguments are other things."""
    return _entries(args, [])


def _entries(args: argparse.Namespace, arguments: list[str]) -> Iterator[Entry]:
    """Yield the entries of some arguments and of the lists, and declare their files as inputs."""

    def parsed(placed: Iterable[tuple[str, str]]) -> Iterator[Entry]:
        for text, place in placed:
            yield with_command_allowed(parse_entry(text, place), place, allowed=args.allow_commands)

    parts = [parsed((argument, "command line") for argument in arguments)]
    for script in args.scripts:
        if not (tables := kaldi_files(script)):
            parts.append(parsed(read_script(script)))
        else:
            args.files.reads(*tables)
            parts.append(kaldi_entries(script, allows_commands=args.allow_commands))
    for entry in chain(*parts):
        args.files.reads(entry.path)
        yield entry
