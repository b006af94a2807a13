"""HTK's standard flags, and the plain arguments that -S lists add to."""

import argparse
import re
from collections.abc import Iterator

from svmhtk.cli.options.declaration import Options
from svmhtk.errors import UsageError, mismatch
from svmhtk.formats.script import Entry, parse_entry, read_script


def add_standard_options(add: Options) -> None:
    """Add the flags that every verb has."""
    add = add.section("standard options, as in HTK")
    add.switch("-A", "print the command line", dest="echo")
    add.input("-C CONFIG", "read this configuration; repeatable", dest="configs", repeats=True)
    add.switch("-D", "print the configuration", dest="display")
    add.input("-S LIST", "take more arguments from this script file", dest="scripts", repeats=True)
    add.value("-T N", _trace_flags, "trace each file, unless N is 0", dest="trace", default=0)
    add.switch("-V", "print the version", dest="version")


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
    for argument, place in all_arguments(args, skip=len(leading)):
        is_empty = False
        yield _declared(parse_entry(argument, place), args)
    if is_empty:
        raise mismatch(args.scripts[0], "at least one file name", "an empty list")


def listed_entries(args: argparse.Namespace) -> Iterator[Entry]:
    """Yield the entries of the -S lists alone, for a verb whose arguments are other things."""
    for argument, place in all_arguments(args, skip=len(args.arguments)):
        yield _declared(parse_entry(argument, place), args)


def _declared(entry: Entry, args: argparse.Namespace) -> Entry:
    args.files.reads(entry.path)
    return entry
