"""svmhtk train: a model from aligned features or from a table."""

import argparse
import dataclasses

from svmhtk.cli.common import UsageError, input_entries
from svmhtk.cli.label_options import add_label_options, label_finder
from svmhtk.cli.training_options import add_training_options, chosen_training, resumable
from svmhtk.formats.tables import read_table
from svmhtk.training.alignments import read_aligned
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS
from svmhtk.training.tables import label_table
from svmhtk.training.trainer import train_model

USAGE = "(-S LIST -I STATES.mlf | --table FILE) -o MODEL [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", metavar="MODEL", help="the file to write")
    add_label_options(parser, "the state alignment, from HVite -a -f", "lab, then rec")
    add("-H", dest="mmfs", action="append", default=[], metavar="MMF", help="copy this topology")
    add("--hmmlist", metavar="FILE", help="the HMMs to keep, and their logical names")
    add("--table", metavar="FILE", help="LIBSVM rows, or CSV")
    add("--label-column", metavar="N", help="of CSV: a number from 1, 'last' or a name (1)")
    add("--classes", metavar="FILE", help="names for a table's numeric labels, as for convert")
    add("--no-scaling", action="store_true", help="do not standardise the features")
    frames_default = f"{SPEECH_FRAMES_PER_CLASS}; all for a table"
    add_training_options(parser, frames_default, "none for one-vs-one, otherwise platt")


def run(args: argparse.Namespace) -> int:
    _check_usage(args)
    calibration = "none" if args.machine == "one-vs-one" else "platt"
    options = chosen_training(args, None if args.table else SPEECH_FRAMES_PER_CLASS, calibration)
    options = dataclasses.replace(options, standardise=not args.no_scaling)
    entries = [] if args.table else list(input_entries(args))
    inputs = [args.table, args.classes, args.hmmlist, *args.mmfs, *args.mlfs, *args.scripts]
    inputs += [*args.configs, *(entry.path for entry in entries)]
    with resumable(args.output, inputs) as checkpoint:
        if args.table:
            table = read_table(args.table, args.label_column)
            data = label_table(table, args.config, args.classes, args.mmfs, args.hmmlist)
        else:
            data = read_aligned(
                *(entries, label_finder(args, "lab", "rec"), args.config),
                mmf_paths=args.mmfs,
                hmmlist_path=args.hmmlist,
                threads=options.threads,
                skip_bad=args.skip_bad,
            )
        train_model(data, options, checkpoint).save(args.output)
    return 0


def _check_usage(args: argparse.Namespace) -> None:
    if not args.output:
        raise UsageError("-o MODEL is required")
    if bool(args.table) == bool(args.scripts or args.arguments):
        raise UsageError("give either -S LIST with -I STATES.mlf, or --table FILE")
    if args.table and (args.mlfs or args.label_folder or args.label_extension or args.skip_bad):
        raise UsageError("-I, -L, -X and --skip-bad are for -S LIST")
    if not args.table and (args.label_column or args.classes):
        raise UsageError("--label-column and --classes are for --table")
