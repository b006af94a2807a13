"""svmhtk compress: a model with far fewer vectors."""

import argparse

from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.cli.options.data import (
    ALIGNMENT_EXTENSIONS,
    add_data_options,
    read_valid,
    training_entries,
)
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.resources import chosen_resources
from svmhtk.cli.options.sample_rate import add_sample_rate_option
from svmhtk.cli.options.training import (
    PROTOTYPE_FLAGS,
    add_prototype_options,
    add_run_options,
    refuse_flags,
    shared_training,
    warn_of_unused_memory,
)
from svmhtk.cli.options.values import OutputFile, not_negative, positive_int, positive_number
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.state_labels import read_aligned_for
from svmhtk.corpus.table_rows import table_like
from svmhtk.errors import UsageError
from svmhtk.formats.tables import read_table
from svmhtk.storage.store import work_folder
from svmhtk.training.compression import REFITS, STARTS, Compression, compress
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS

USAGE = (
    "MODEL (--size M | --threshold T) (-S LIST -I STATES.mlf | --table FILE) -o MODEL2 [options]"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add("-o", dest="output", type=OutputFile, metavar="MODEL2", help="the file to write")
    add("--size", type=positive_int, metavar="M", help="keep this many vectors")
    add("--threshold", type=not_negative, metavar="T", help="or those whose weights have this norm")
    add("--refit", choices=REFITS, default="kmce", help="only kmce needs the data (kmce)")
    add("--start", choices=STARTS, help="of kmce: those vectors, or random frames (it chooses)")
    add("--gamma", type=positive_number, metavar="G", help="exp(-G |x-z|^2) (from the model's)")
    add("--beta", type=positive_number, metavar="B", help="of msvm (the model's)")
    add_data_options(parser)
    add_sample_rate_option(parser)
    add_prototype_options(parser, "with --refit kmce")
    add_run_options(parser, frames_default=f"{SPEECH_FRAMES_PER_CLASS}; all for a table")


def run(args: argparse.Namespace) -> int:
    """Read the model and any data, and write the smaller model."""
    if not args.arguments or not args.output:
        raise UsageError("MODEL and -o MODEL2 are required")
    if (args.size is None) == (args.threshold is None):
        raise UsageError("give either --size M or --threshold T")
    refuse_flags(args, ["start", *PROTOTYPE_FLAGS], unless="refit", is_one_of=["kmce"])
    refuse_flags(args, ["beta"], unless="refit", is_one_of=["msvm"])
    refuse_flags(args, ["gamma"], unless="refit", is_one_of=["msvm", "kmce"])
    if args.refit != "msvm":
        warn_of_unused_memory(args)
    path = args.arguments[0]
    entries = training_entries(args, "MODEL", required=args.refit == "kmce")
    options = shared_training(args, default_frames=SPEECH_FRAMES_PER_CLASS if entries else None)
    wanted = Compression(
        size=args.size, threshold=args.threshold, refit=args.refit, start=args.start
    )
    args.files.reads(path)

    with work_folder(args.output) as work_path:
        resources = chosen_resources(args, work_path)
        model = load_model(path).require_expansion(path, "compress").with_rate_from(args.config)
        layout = LabelledFrames.empty_for(model)
        if args.table or args.valid:
            model.require_no_projection(path, purpose="a table")
        data = None
        if args.table:
            data = table_like(read_table(args.table, args.label_column), layout)
        elif entries:
            finder = label_finder(args, entries, ALIGNMENT_EXTENSIONS)
            data = read_aligned_for(
                model, entries, finder, args.config, resources=resources, skip_bad=args.skip_bad
            )
        valid = read_valid(args, layout)
        smaller = compress(model, wanted, options, resources, name=path, data=data, valid=valid)
        save_model(smaller, args.output)
    return 0
