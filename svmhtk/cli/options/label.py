"""HTK's flags for finding an utterance's labels."""

import argparse
import os
from collections.abc import Iterable

from svmhtk.cli.options.declaration import Options
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.formats.kaldi_tables import read_text_as_labels
from svmhtk.formats.mlf import MLF_HEADER, MlfEntry, read_mlf
from svmhtk.formats.script import Entry
from svmhtk.formats.text import read_text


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
    texts = [os.path.join(listed, "text") for listed in args.scripts]  # of data directories
    paths = args.mlfs or ([] if args.label_folder else list(filter(os.path.isfile, texts)))
    index = LabelIndex((entry for path in paths for entry in _labels_in(path, args)), root)
    if args.label_extension:
        extensions = (args.label_extension,)
    finder = LabelFinder(index, args.label_folder, extensions, as_htk)
    for entry in entries:
        args.files.reads(*finder.paths(entry.name))
    return finder


def _labels_in(path: str, args: argparse.Namespace) -> Iterable[MlfEntry]:
    """Read an MLF, or the file text of a data directory."""
    path = os.path.join(path, "text") if os.path.isdir(path) else path
    args.files.reads(path)
    if os.path.basename(path) == "text" and not read_text(path).startswith(MLF_HEADER):
        return read_text_as_labels(path)
    return read_mlf(path)
