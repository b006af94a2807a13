"""svmhtk compress: a model with far fewer vectors."""

import argparse

from svmhtk.acoustic.model import AcousticModel
from svmhtk.cli.common import UsageError, positive_int, positive_number
from svmhtk.cli.options.data import add_data_options, data_inputs, read_valid
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.training import (
    PROTOTYPE_FLAGS,
    add_prototype_options,
    add_run_options,
    not_negative,
    refuse_flags,
    resumable,
    shared_training,
)
from svmhtk.corpus.state_labels import read_aligned_for
from svmhtk.corpus.table_rows import table_like
from svmhtk.formats.tables import read_table
from svmhtk.training.compression import REFITS, STARTS, Compression, compress
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS
from svmhtk.training.sampling import LabelledFrames

USAGE = (
    "MODEL (--size M | --threshold T) (-S LIST -I STATES.mlf | --table FILE) -o MODEL2 [options]"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", metavar="MODEL2", help="the file to write")
    add("--size", type=positive_int, metavar="M", help="keep so many vectors")
    add("--threshold", type=not_negative, metavar="T", help="or those whose weights have this norm")
    add("--refit", choices=REFITS, default="kmce", help="only kmce needs the data (kmce)")
    add("--start", choices=STARTS, help="of kmce: those vectors, or random frames (it chooses)")
    add("--gamma", type=positive_number, metavar="G", help="exp(-G |x-z|^2) (from the model's)")
    add("--beta", type=positive_number, metavar="B", help="of msvm (the model's)")
    add_data_options(parser)
    add_prototype_options(parser, "with --refit kmce")
    add_run_options(parser, f"{SPEECH_FRAMES_PER_CLASS}; all for a table")


def run(args: argparse.Namespace) -> int:
    if not args.arguments or not args.output:
        raise UsageError("MODEL and -o MODEL2 are required")
    if (args.size is None) == (args.threshold is None):
        raise UsageError("give either --size M or --threshold T")
    for flags, refits in (
        (("start", *PROTOTYPE_FLAGS), ["kmce"]),
        (("beta",), ["msvm"]),
        (("gamma",), ["msvm", "kmce"]),
    ):
        refuse_flags(args, flags, "refit", refits)
    path = args.arguments[0]
    entries, inputs = data_inputs(args, "MODEL", required=args.refit == "kmce")
    options = shared_training(args, SPEECH_FRAMES_PER_CLASS if entries else None)
    with resumable(args.output, [path, *inputs]) as checkpoint:
        model, data = AcousticModel.load(path), None
        layout = LabelledFrames.empty_for(model)
        if args.table or args.valid:
            model.require_no_projection(path, "a table")
        if args.table:
            data = table_like(read_table(args.table, args.label_column), layout)
        elif entries:
            finder = label_finder(args, "lab", "rec")
            data = read_aligned_for(
                model, entries, finder, args.config, options.threads, args.skip_bad
            )
        wanted = Compression(args.size, args.threshold, args.refit, args.start)
        valid = read_valid(args, layout)
        compress(model, path, wanted, options, data, valid, checkpoint).save(args.output)
    return 0
