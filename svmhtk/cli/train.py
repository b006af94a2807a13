"""svmhtk train: a model from aligned features or from a table."""

import argparse
from dataclasses import replace

from svmhtk.acoustic.storage import save_model
from svmhtk.cli.options.data import (
    ALIGNMENT_EXTENSIONS,
    add_data_options,
    data_files,
    read_valid,
    training_entries,
)
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.resources import add_scheduler_option, chosen_resources
from svmhtk.cli.options.training import add_training_options, chosen_training
from svmhtk.corpus.state_labels import read_aligned
from svmhtk.corpus.table_rows import label_table
from svmhtk.errors import UsageError
from svmhtk.formats.output import require_writable
from svmhtk.formats.tables import read_table
from svmhtk.training.checkpoint import checkpoint_beside
from svmhtk.training.options import SMO_MACHINES, SPEECH_FRAMES_PER_CLASS
from svmhtk.training.trainer import train_model

USAGE = "(-S LIST -I STATES.mlf | --table FILE) -o MODEL [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add("-o", dest="output", metavar="MODEL", help="the file to write")
    add_data_options(parser)
    add("-H", dest="mmfs", action="append", default=[], metavar="MMF", help="copy this topology")
    add("--hmmlist", metavar="FILE", help="the HMMs to keep, and their logical names")
    add("--classes", metavar="FILE", help="names for a table's numeric labels, as for convert")
    add("--no-scaling", action="store_true", help="do not standardise the features")
    add_training_options(
        parser,
        frames_default=f"{SPEECH_FRAMES_PER_CLASS}; all for a table",
        calibration_default="none for one-vs-one, otherwise platt",
    )
    add_scheduler_option(parser)


def run(args: argparse.Namespace) -> int:
    """Read the labelled frames, train, and write the model."""
    if not args.output:
        raise UsageError("-o MODEL is required")
    if args.classes and not args.table:
        raise UsageError("--classes is for --table")
    if args.valid and not args.search and args.machine in SMO_MACHINES:
        raise UsageError("--valid is for --search, or for --machine crammer-singer or prototypes")
    if args.scheduler and args.machine not in SMO_MACHINES:
        raise UsageError("--scheduler is for --machine one-vs-one or one-vs-rest")
    options = chosen_training(
        args,
        default_frames=None if args.table else SPEECH_FRAMES_PER_CLASS,
        default_calibration="none" if args.machine == "one-vs-one" else "platt",
    )
    options = replace(options, standardise=not args.no_scaling)
    entries = training_entries(args)
    require_writable(
        args.output, [*data_files(args, entries), args.classes, args.hmmlist, *args.mmfs]
    )

    with checkpoint_beside(args.output) as checkpoint_path:
        resources = chosen_resources(args, checkpoint_path)
        if args.table:
            table = read_table(args.table, args.label_column)
            data = label_table(
                table,
                args.config,
                classes_path=args.classes,
                mmf_paths=args.mmfs,
                hmmlist_path=args.hmmlist,
            )
        else:
            finder = label_finder(args, ALIGNMENT_EXTENSIONS)
            data = read_aligned(
                entries,
                finder,
                args.config,
                mmf_paths=args.mmfs,
                hmmlist_path=args.hmmlist,
                resources=resources,
                skip_bad=args.skip_bad,
            )
        model = train_model(data, options, resources, valid=read_valid(args, data))
        save_model(model, args.output)
    return 0
