"""HTK's standard flags, and the plain arguments that -S lists add to."""

import argparse
import re
from collections.abc import Iterator

from svmhtk.cli.options.values import InputFile
from svmhtk.errors import UsageError, mismatch
from svmhtk.formats.script import Entry, parse_entry, read_script


def add_standard_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that every verb has."""
    parser.add_argument("arguments", nargs="*", help=argparse.SUPPRESS)
    add = parser.add_argument_group("standard options, as in HTK").add_argument
    add("-A", dest="echo", action="store_true", help="print the command line")
    add(
        "-C",
        dest="configs",
        type=InputFile,
        action="append",
        default=[],
        metavar="CONFIG",
        help="repeatable",
    )
    add("-D", dest="display", action="store_true", help="print the configuration")
    add(
        "-S",
        dest="scripts",
        type=InputFile,
        action="append",
        default=[],
        metavar="LIST",
        help="more arguments",
    )
    add("-T", dest="trace", type=_trace_flags, default=0, metavar="N", help="report each file")
    add("-V", dest="version", action="store_true", help="print the version")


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
