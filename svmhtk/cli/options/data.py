"""The flags that give table, train and compress their labelled frames."""

import argparse
import os

from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.storage import description_path
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import add_label_options, label_finder
from svmhtk.cli.options.standard import input_entries
from svmhtk.corpus.described_tables import read_unscaled_table
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.state_labels import read_aligned, read_aligned_for
from svmhtk.corpus.table_rows import table_like
from svmhtk.errors import UsageError
from svmhtk.formats.script import Entry
from svmhtk.formats.tables import Table
from svmhtk.runtime.resources import Resources

ALIGNMENT_EXTENSIONS = ("lab", "rec")


def add_alignment_options(add: Options) -> None:
    """Add the flags for a state alignment."""
    add_label_options(add, "the state alignment, from HVite -a -f", extensions="lab, then rec")


def add_data_options(add: Options) -> None:
    """Add those, and the flags for tables."""
    add_alignment_options(add)
    add.input("--table FILE", "labelled rows in LIBSVM's format or CSV, in place of -S and -I")
    add.input("--valid FILE", "a validation table (default: hold out some training data)")
    add.text("--label-column N", "the CSV column of labels: a number, 'last' or a name (1)")


def add_topology_options(add: Options) -> None:
    """Add the flags that name a new model's classes, and give them HMMs."""
    add.input("--classes FILE", "class names: line n names label n, or lines are 'label name'")
    add_hmm_options(add)


def add_hmm_options(add: Options) -> None:
    """Add the flags for the user's HMMs."""
    add.input("-H MMF", "copy the HMMs' topology from here; repeatable", dest="mmfs", repeats=True)
    add.input("--hmmlist FILE", "the HMMs to keep, with their logical names")


def add_language_option(add: Options, default: str = "none") -> None:
    """Add --language. ``default`` is for its help."""
    meaning = "the language of a folder's digits, and with no --dict of its words, as es"
    add.text("--language CODE", f"{meaning} ({default})")


def names_a_folder(args: argparse.Namespace) -> bool:
    """Tell whether the training data is a folder, and not a list."""
    return any(map(os.path.isdir, args.arguments))


def training_entries(args: argparse.Namespace, *leading: str, required: bool = True) -> list[Entry]:
    """Return the utterances that follow the arguments named ``leading``, or none for a table."""
    has_list = bool(args.scripts or args.arguments[len(leading) :])
    if (has_list and args.table) or (required and not has_list and not args.table):
        raise UsageError("give either -S LIST with -I STATES.mlf, or --table FILE")
    if not has_list and (args.mlfs or args.label_folder or args.label_extension or args.skip_bad):
        raise UsageError("-I, -L, -X and --skip-bad are for -S LIST")
    if args.label_column and not (args.table or args.valid):
        raise UsageError("--label-column is for --table")
    return list(input_entries(args, *leading)) if has_list else []


def read_valid(args: argparse.Namespace, layout: LabelledFrames) -> LabelledFrames | None:
    """Read --valid, if it is given, in the features and classes of ``layout``."""
    if not args.valid:
        return None
    return table_like(read_rows(args, args.valid)[0], layout, skip_unknown=True)


def read_rows(args: argparse.Namespace, path: str) -> tuple[Table, ModelOutline | None]:
    """Read a table. One from the verb table is unscaled again, and comes with its description."""
    args.files.reads(description_path(path))
    return read_unscaled_table(path, args.label_column)


def read_alignment(
    args: argparse.Namespace, entries: list[Entry], resources: Resources, like: ModelOutline | None
) -> LabelledFrames:
    """Read the aligned frames, in the features and classes of ``like``, or else of -C and -H."""
    finder, skip_bad = label_finder(args, entries, ALIGNMENT_EXTENSIONS), args.skip_bad
    if like:
        return read_aligned_for(
            like, entries, finder, args.config, resources=resources, skip_bad=skip_bad
        )
    hmms = {"mmf_paths": args.mmfs, "hmmlist_path": args.hmmlist}
    return read_aligned(
        entries, finder, args.config, **hmms, resources=resources, skip_bad=skip_bad
    )
