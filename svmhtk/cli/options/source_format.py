"""HTK's flag for the format of the files in a list."""

import argparse

from svmhtk.cli.options.values import plain_text
from svmhtk.formats.config import Config, Setting


def add_source_format_option(parser: argparse.ArgumentParser) -> None:
    """Add -F."""
    parser.add_argument(
        "-F", dest="source_format", type=plain_text, metavar="FORMAT", help="sets SOURCEFORMAT"
    )


def with_source_format(args: argparse.Namespace) -> Config:
    """Return the config, with -F as its last word."""
    config: Config = args.config
    if not args.source_format:
        return config
    return config.followed_by(Setting("HPARM", "SOURCEFORMAT", args.source_format, "-F"))
