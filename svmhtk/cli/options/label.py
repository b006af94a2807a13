"""HTK's flags for finding an utterance's labels."""

import argparse
from collections.abc import Iterable

from svmhtk.cli.options.declaration import Options
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.script import Entry


def add_label_options(add: Options, what: str, extensions: str = "lab") -> None:
    """Add -I, -L and -X. ``what`` and ``extensions`` are for their help."""
    add.input("-I MLF", f"{what}; repeatable", dest="mlfs", repeats=True)
    add.text("-L DIR", "the folder of the input label files", dest="label_folder")
    add.text("-X EXT", f"extension of the input label files ({extensions})", dest="label_extension")


def add_equivalence_option(add: Options) -> None:
    """Add HResults' -e."""
    meaning = "count the label Y as X, or ignore Y if X is '???'; repeatable"
    add.text("-e X Y", meaning, dest="equivalences", nargs=2, repeats=True)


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
