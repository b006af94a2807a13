"""The flags that give train and compress their labelled frames."""

import argparse

from svmhtk.cli.common import UsageError, input_entries
from svmhtk.cli.options.label import add_label_options
from svmhtk.corpus.table_rows import table_like
from svmhtk.formats.script import Entry
from svmhtk.formats.tables import read_table
from svmhtk.training.sampling import LabelledFrames


def add_data_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_label_options(parser, "the state alignment, from HVite -a -f", "lab, then rec")
    add("--table", metavar="FILE", help="LIBSVM rows, or CSV")
    add("--valid", metavar="FILE", help="a table for validation (held-out training data)")
    add("--label-column", metavar="N", help="of CSV: a number from 1, 'last' or a name (1)")


def data_inputs(
    args: argparse.Namespace, *leading: str, required: bool = True
) -> tuple[list[Entry], list[str | None]]:
    """The utterances that follow the arguments named ``leading``, and every file to be read."""
    listed = bool(args.scripts or args.arguments[len(leading) :])
    if not required <= listed + bool(args.table) <= 1:
        raise UsageError("give either -S LIST with -I STATES.mlf, or --table FILE")
    if not listed and (args.mlfs or args.label_folder or args.label_extension or args.skip_bad):
        raise UsageError("-I, -L, -X and --skip-bad are for -S LIST")
    if args.label_column and not (args.table or args.valid):
        raise UsageError("--label-column is for --table")
    entries = list(input_entries(args, *leading)) if listed else []
    inputs = [args.table, args.valid, *args.mlfs, *args.scripts, *args.configs]
    return entries, inputs + [entry.path for entry in entries]


def read_valid(args: argparse.Namespace, layout: LabelledFrames) -> LabelledFrames | None:
    if not args.valid:
        return None
    return table_like(read_table(args.valid, args.label_column), layout, skip_unknown=True)
