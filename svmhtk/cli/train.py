"""svmhtk train: a model from aligned features or from a table."""

import argparse
import dataclasses

from svmhtk.cli.common import UsageError, add_scheduler_option
from svmhtk.cli.options.data import add_data_options, data_inputs, read_valid
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.training import add_training_options, chosen_training, resumable
from svmhtk.corpus.state_labels import read_aligned
from svmhtk.corpus.table_rows import label_table
from svmhtk.formats.tables import read_table
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS
from svmhtk.training.trainer import train_model

USAGE = "(-S LIST -I STATES.mlf | --table FILE) -o MODEL [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", metavar="MODEL", help="the file to write")
    add_data_options(parser)
    add("-H", dest="mmfs", action="append", default=[], metavar="MMF", help="copy this topology")
    add("--hmmlist", metavar="FILE", help="the HMMs to keep, and their logical names")
    add("--classes", metavar="FILE", help="names for a table's numeric labels, as for convert")
    add("--no-scaling", action="store_true", help="do not standardise the features")
    frames_default = f"{SPEECH_FRAMES_PER_CLASS}; all for a table"
    add_training_options(parser, frames_default, "none for one-vs-one, otherwise platt")
    add_scheduler_option(parser)


def run(args: argparse.Namespace) -> int:
    if not args.output:
        raise UsageError("-o MODEL is required")
    if args.classes and not args.table:
        raise UsageError("--classes is for --table")
    if args.valid and not (args.search or args.machine in ("crammer-singer", "prototypes")):
        raise UsageError("--valid is for --search, or for --machine crammer-singer or prototypes")
    if args.scheduler and not args.machine.startswith("one-vs-"):
        raise UsageError("--scheduler is for --machine one-vs-one or one-vs-rest")
    calibration = "none" if args.machine == "one-vs-one" else "platt"
    options = chosen_training(args, None if args.table else SPEECH_FRAMES_PER_CLASS, calibration)
    options = dataclasses.replace(
        options, standardise=not args.no_scaling, scheduler=args.scheduler
    )
    entries, inputs = data_inputs(args)
    with resumable(args.output, [*inputs, args.classes, args.hmmlist, *args.mmfs]) as checkpoint:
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
        train_model(data, options, checkpoint, valid=read_valid(args, data)).save(args.output)
    return 0
