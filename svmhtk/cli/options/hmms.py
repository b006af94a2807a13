"""HTK's flag for the files of an HMM set."""

import argparse

from svmhtk.cli.options.values import InputFile


def add_mmf_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    """Add -H, which may be repeated. ``purpose`` is its help."""
    parser.add_argument(
        "-H", dest="mmfs", type=InputFile, action="append", default=[], metavar="MMF", help=purpose
    )
