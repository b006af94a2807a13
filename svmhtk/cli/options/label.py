"""HTK's flags for finding an utterance's labels."""

import argparse
from collections.abc import Iterable

from svmhtk.cli.options.values import InputFile, plain_text
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.script import Entry


def add_label_options(parser: argparse.ArgumentParser, what: str, extensions: str = "lab") -> None:
    """Add -I, -L and -X. ``what`` and ``extensions`` are for their help."""
    add = parser.add_argument
    add(
        "-I",
        dest="mlfs",
        type=InputFile,
        action="append",
        default=[],
        metavar="MLF",
        help=f"{what}; repeatable",
    )
    add("-L", dest="label_folder", type=plain_text, metavar="DIR", help="of those label files")
    add(
        "-X",
        dest="label_extension",
        type=plain_text,
        metavar="EXT",
        help=f"of those label files ({extensions})",
    )


def add_equivalence_option(parser: argparse.ArgumentParser) -> None:
    """Add HResults' -e."""
    parser.add_argument(
        "-e",
        dest="equivalences",
        type=plain_text,
        action="append",
        default=[],
        nargs=2,
        metavar=("X", "Y"),
        help="read Y as X; '???' for X drops Y",
    )


def label_finder(
    args: argparse.Namespace,
    entries: Iterable[Entry],
    extensions: tuple[str, ...] = ("lab",),
    *,
    root: str = "",
    as_htk: bool = False,
) -> LabelFinder:
    """Read the MLFs, and declare the label files of ``entries`` as inputs.

    ``extensions`` are tried in turn, unless -X names one.
    """
    index = LabelIndex((entry for path in args.mlfs for entry in read_mlf(path)), root)
    if args.label_extension:
        extensions = (args.label_extension,)
    finder = LabelFinder(index, args.label_folder, extensions, as_htk)
    for entry in entries:
        args.files.reads(*finder.paths(entry.name))
    return finder
