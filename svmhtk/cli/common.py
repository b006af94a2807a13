"""What every verb shares: HTK's standard options, logging and the closing summary."""

import argparse
import logging
import math
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import NoReturn

from svmhtk.errors import mismatch
from svmhtk.formats.output import encode_lines
from svmhtk.formats.script import Entry, parse_entry, read_script
from svmhtk.frontend.config_keys import load_config

log = logging.getLogger("svmhtk")


class UsageError(Exception):
    """The command line itself is wrong."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


class _Formatter(logging.Formatter):
    def __init__(self, program: str) -> None:
        super().__init__()
        self.program = program

    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return f"{self.program}: {level}{record.getMessage()}"


def run_verb(
    verb: str, summary: str, module: ModuleType, arguments: list[str], version: Callable[[], str]
) -> int:
    """``module`` has USAGE, add_arguments(parser) and run(args), and may have prepare(arguments).

    Besides its options, ``args`` holds the parsed ``config`` and the plain ``arguments``.
    """
    program = f"svmhtk {verb}"
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(program))
    parser = _Parser(
        prog=program,
        usage=f"{program} {module.USAGE}",
        description=summary[0].upper() + summary[1:] + ".",
        add_help=False,
        allow_abbrev=False,
    )
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # else -1e2 looks like a flag
    module.add_arguments(parser)
    _add_standard_options(parser)
    if "--help" in arguments or arguments == ["-h"]:  # among other flags, -h is HTK's
        print(parser.format_help(), end="")
        return 0
    outer, log.handlers = log.handlers, [handler]  # demo runs other verbs
    try:
        prepared = getattr(module, "prepare", list)(arguments)
        args, unknown = parser.parse_known_intermixed_args(prepared)
        if unknown:
            raise UsageError(f"option {unknown[0]} is not supported")
        log.setLevel(logging.DEBUG if args.trace else logging.INFO)
        if args.echo:
            print(f"{program} {shlex.join(arguments)}", file=sys.stderr)
        if args.version:
            print(version())
            if set(arguments) <= {"-V", "-A"}:
                return 0
        args.config = load_config(args.configs)
        if args.display:
            for setting in args.config.settings:
                log.info("%s: %s", setting.place, setting)
        return int(module.run(args))
    except UsageError as error:
        log.error("%s (see '%s --help')", error, program)
        return 2
    finally:
        log.handlers = outer


def _add_standard_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="*", help=argparse.SUPPRESS)
    add = parser.add_argument_group("standard options, as in HTK").add_argument
    add("-A", dest="echo", action="store_true", help="print the command line")
    add("-C", dest="configs", action="append", default=[], metavar="CONFIG", help="repeatable")
    add("-D", dest="display", action="store_true", help="print the configuration")
    add("-S", dest="scripts", action="append", default=[], metavar="LIST", help="more arguments")
    add("-T", dest="trace", type=_trace_flags, default=0, metavar="N", help="report each file")
    add("-V", dest="version", action="store_true", help="print the version")


def _trace_flags(text: str) -> int:
    if not re.fullmatch(r"[0-9]+|0[xX][0-9a-fA-F]+", text):
        raise argparse.ArgumentTypeError(f"expected a whole number, found {text!r}")
    return int(text, 16)  # only whether it is zero matters


def finite(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"expected a number, found {text!r}")
    return value


def positive_int(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]*", text):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, found {text!r}")
    return int(text)


def whole_number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0, found {text!r}")
    return int(text)


def positive_number(text: str) -> float:
    if not 1e-12 <= (value := finite(text)) <= 1e12:
        raise argparse.ArgumentTypeError(f"expected a number from 1e-12 to 1e12, found {text!r}")
    return value


def add_threads_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=positive_int, metavar="N", help="default: one for each processor"
    )


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster")


def all_arguments(args: argparse.Namespace, skip: int = 0) -> Iterator[tuple[str, str]]:
    """Yield the arguments after the first ``skip``, then those in -S lists, with their places."""
    yield from ((argument, "command line") for argument in args.arguments[skip:])
    for script in args.scripts:
        yield from read_script(script)


def exact_arguments(args: argparse.Namespace, *names: str) -> list[str]:
    found = [argument for argument, _ in all_arguments(args)]
    if len(found) != len(names):
        raise UsageError(f"expected {' and '.join(names)}, found {len(found)} arguments")
    return found


def input_entries(args: argparse.Namespace, *leading: str) -> Iterator[Entry]:
    """The data files that follow the arguments named ``leading``."""
    if len(args.arguments) < len(leading) + (not args.scripts):
        raise UsageError(f"expected {', '.join([*leading, 'files or -S LIST'])}")
    entry = None
    for argument, place in all_arguments(args, len(leading)):
        yield (entry := parse_entry(argument, place))
    if entry is None:
        raise mismatch(args.scripts[0], "at least one file name", "an empty list")


def print_lines(lines: Iterable[str]) -> None:
    """Write to stdout in the files' own bytes, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encode_lines(lines))
    sys.stdout.buffer.flush()
