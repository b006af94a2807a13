"""svmhtk compress: a model with far fewer vectors."""

import argparse

from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.data import (
    ALIGNMENT_EXTENSIONS,
    add_data_options,
    read_valid,
    training_entries,
)
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.resources import chosen_resources
from svmhtk.cli.options.training import (
    PROTOTYPE_FLAGS,
    add_prototype_options,
    add_run_options,
    refuse_unless,
    shared_training,
    warn_of_unused_memory,
)
from svmhtk.cli.options.values import not_negative, positive_int, positive_number
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.state_labels import read_aligned_for
from svmhtk.corpus.table_rows import table_like
from svmhtk.errors import UsageError
from svmhtk.formats.tables import read_table
from svmhtk.storage.store import work_folder
from svmhtk.training.compression import REFITS, STARTS, Compression, compress
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS

EXAMPLE = "model.svmhtk --size 1000 -S train.scp -I states.mlf -o small.svmhtk"
USAGE = (
    "MODEL (--size M | --threshold T) (-S LIST -I STATES.mlf | --table FILE) -o MODEL2 [options]"
)


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o MODEL2", "the model file to write", dest="output")
    add.value("--size M", positive_int, "the number of prototypes or vectors to keep")
    add_data_options(add)
    add_sample_rate_option(add)
    add.value("--gamma G", positive_number, "width of the kernel exp(-G |x-z|^2) (the model's)")
    add_run_options(add, frames_default=f"{SPEECH_FRAMES_PER_CLASS}; all for a table")
    add_prototype_options(add, "prototypes, with --refit kmce (the defaults follow the data)")
    add = add.section("the KMCE paper's baselines")
    add.value("--threshold T", not_negative, "keep the vectors whose weights have this norm")
    add.choice("--refit", REFITS, "how to retrain; only kmce needs data (kmce)", default="kmce")
    add.choice("--start", STARTS, "start kmce from the kept vectors, or from random frames")
    add.value("--beta B", positive_number, "margin of --refit msvm (the model's)")


def run(args: argparse.Namespace) -> int:
    """Read the model and any data, and write the smaller model."""
    if not args.arguments or not args.output:
        raise UsageError("MODEL and -o MODEL2 are required")
    if (args.size is None) == (args.threshold is None):
        raise UsageError("give either --size M or --threshold T")
    refuse_unless(args, ["start", *PROTOTYPE_FLAGS], "refit", ["kmce"])
    refuse_unless(args, ["beta"], "refit", ["msvm"])
    refuse_unless(args, ["gamma"], "refit", ["msvm", "kmce"])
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
