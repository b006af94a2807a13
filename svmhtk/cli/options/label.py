"""HTK's flags for finding an utterance's labels."""

import argparse

from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.formats.mlf import read_mlf


def add_label_options(parser: argparse.ArgumentParser, what: str, extensions: str = "lab") -> None:
    add = parser.add_argument
    add("-I", dest="mlfs", action="append", default=[], metavar="MLF", help=f"{what}; repeatable")
    add("-L", dest="label_folder", metavar="DIR", help="of those label files")
    add("-X", dest="label_extension", metavar="EXT", help=f"of those label files ({extensions})")


def add_equivalence_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-e",
        dest="equivalences",
        action="append",
        default=[],
        nargs=2,
        metavar=("X", "Y"),
        help="read Y as X; '???' for X drops Y",
    )


def label_finder(args: argparse.Namespace, *extensions: str, root: str = "") -> LabelFinder:
    """``extensions`` are tried in turn, unless -X names one."""
    index = LabelIndex((entry for path in args.mlfs for entry in read_mlf(path)), root)
    given = args.label_extension
    return LabelFinder(index, args.label_folder, (given,) if given else extensions)
