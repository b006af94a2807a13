"""Parse a verb's command line, set up its log, and run it.

A verb's module has ``USAGE``, ``add_arguments(parser)`` and ``run(args)``, which returns the exit
status. It may also have ``prepare(arguments)``, to rewrite what argparse cannot read. Besides the
flags, ``args`` holds the parsed ``config``, the plain ``arguments``, and ``files``. That knows the
files that the flags name, and the verb tells it of all its others.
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
from svmhtk.cli.options.standard import add_standard_options
from svmhtk.cli.options.values import InputFile, OutputFile
from svmhtk.cli.reporting import log
from svmhtk.errors import UsageError
from svmhtk.frontend.config_keys import load_config
from svmhtk.storage.run_files import RunFiles

_HTK_TOOLS = {"features": "HCOPY", "grammar": "HPARSE", "decode": "HVITE", "results": "HRESULTS"}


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


def verb_parser(verb: str, summary: str) -> argparse.ArgumentParser:
    """Return the parser of a verb's own flags and of the standard ones."""
    module = _module_of(verb)
    parser = _Parser(
        prog=f"svmhtk {verb}",
        usage=f"svmhtk {verb} {module.USAGE}",
        description=summary[0].upper() + summary[1:] + ".",
        add_help=False,
        allow_abbrev=False,
    )
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # else -1e2 looks like a flag
    module.add_arguments(parser)
    add_standard_options(parser)
    add_harmless_flags(parser, verb)
    return parser


def run_verb(verb: str, arguments: list[str], *, summary: str, version: Callable[[], str]) -> int:
    """Run one verb, and return its exit status."""
    module, parser = _module_of(verb), verb_parser(verb, summary)
    if "--help" in arguments or arguments == ["-h"]:  # among other flags, -h is HTK's
        print(parser.format_help(), end="")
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
        args.config = load_config(args.configs, tool=_HTK_TOOLS.get(verb))
        if rate := getattr(args, "sample_rate", None):
            from svmhtk.frontend.resampling import with_sample_rate  # which most runs are spared

            args.config = with_sample_rate(args.config, rate, "--sample-rate")
        args.files = _files_of(args, parser)
        if args.display:
            for setting in args.config.settings:
                log.info("%s: %s", setting.place, setting)
        return int(module.run(args))
    except UsageError as error:
        log.error("%s (see '%s --help')", error, parser.prog)
        return 2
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
    return import_module(f"svmhtk.cli.{verb}")
