"""Parse a verb's command line, set up its log, and run it.

A verb's module has an ``EXAMPLE``, a ``USAGE`` and ``run(args)``, which returns the exit status. It
may also have ``add_options(add)``, a ``NOTE`` to end its help, and ``prepare(arguments)`` to
rewrite what argparse cannot read.

Besides the flags, ``args`` holds the parsed ``config``, the plain ``arguments``, and ``files``.
That knows the files that the flags name, and the verb tells it of all its others.
"""

import argparse
import logging
import re
import shlex
import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from svmhtk.bundled import model_path
from svmhtk.cli.htk_flags import add_harmless_flags, refusal
from svmhtk.cli.options.audio import with_audio_flags
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.standard import add_standard_options
from svmhtk.cli.options.values import InputFile, OutputFile
from svmhtk.cli.reporting import log
from svmhtk.errors import Parameter, SvmhtkError, UsageError
from svmhtk.frontend.config_keys import load_config
from svmhtk.storage.run_files import RunFiles

_HTK_TOOLS = {"features": "HCOPY", "grammar": "HPARSE", "decode": "HVITE", "results": "HRESULTS"}


class _VerbParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


class _Formatter(logging.Formatter):
    def __init__(self, program: str) -> None:
        super().__init__()
        self.program = program

    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return f"{self.program}: {level}{record.getMessage()}"


def verb_parser(verb: str) -> argparse.ArgumentParser:
    """Return the parser of a verb's own flags and of the standard ones."""
    module = _module_of(verb)
    parser = _VerbParser(
        prog=f"svmhtk {verb}",
        usage=f"svmhtk {verb} {module.USAGE}",
        epilog=getattr(module, "NOTE", None),
        add_help=False,
        allow_abbrev=False,
    )
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # else -1e2 looks like a flag
    parser.add_argument("arguments", nargs="*", help=argparse.SUPPRESS)
    add = Options(parser)
    if hasattr(module, "add_options"):
        module.add_options(add)
    add_standard_options(add)
    add_harmless_flags(add, verb)
    return parser


def run_verb(verb: str, arguments: list[str], *, summary: str, version: Callable[[], str]) -> int:
    """Run one verb, and return its exit status."""
    module, parser = _module_of(verb), verb_parser(verb)
    if "--help" in arguments or arguments == ["-h"]:  # among other flags, -h is HTK's
        print(f"{summary[0].upper()}{summary[1:]}. For example:\n")
        print(f"  {parser.prog} {module.EXAMPLE}\n\n{parser.format_help()}", end="")
        return 0
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(parser.prog))
    outer_handlers = log.handlers  # demo runs other verbs
    log.handlers = [handler]
    try:
        prepared = module.prepare(arguments) if hasattr(module, "prepare") else arguments
        args, unknown = parser.parse_known_intermixed_args(prepared)
        if unknown:
            raise UsageError(refusal(verb, unknown[0]))
        log.setLevel(logging.DEBUG if args.trace else logging.INFO)
        if args.echo:
            print(f"{parser.prog} {shlex.join(arguments)}", file=sys.stderr)
        if args.version:
            print(version())
            if set(arguments) <= {"-V", "-A"}:
                return 0
        args.config = with_audio_flags(load_config(args.configs, tool=_HTK_TOOLS.get(verb)), args)
        args.files = _files_of(args, parser)
        if args.display:
            for setting in args.config.settings:
                log.info("%s: %s", setting.place, setting)
        return int(module.run(args))
    except UsageError as error:
        log.error("%s (see '%s --help')", error, parser.prog)
        return 2
    except SvmhtkError as error:
        flags = {action.dest: action.option_strings for action in parser._actions}
        if isinstance(error.place, Parameter) and error.place in flags:
            error.args = (flags[error.place][0] + str(error).removeprefix(error.place),)
        raise
    finally:
        log.handlers = outer_handlers


def _files_of(args: argparse.Namespace, parser: argparse.ArgumentParser) -> RunFiles:
    files = RunFiles()
    files.reads(*args.config.paths)
    for action in parser._actions:
        given = getattr(args, action.dest)
        if action.type is InputFile:
            files.reads(*map(model_path, given if isinstance(given, list) else [given or ""]))
        elif action.type is OutputFile and given:
            files.will_write(given, role=action.option_strings[0])
    return files


def _module_of(verb: str) -> ModuleType:
    return import_module("svmhtk.cli." + verb.replace("-", "_"))
