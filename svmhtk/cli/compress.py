"""svmhtk compress: a model with far fewer vectors."""

import argparse

from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.data import (
    ALIGNMENT_EXTENSIONS,
    add_data_options,
    read_alignment,
    read_rows,
    training_entries,
)
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import chosen_resources
from svmhtk.cli.options.training import (
    PROTOTYPE_FLAGS,
    add_prototype_options,
    add_run_options,
    refuse_unless,
    shared_training,
    warn_of_unused_memory,
)
from svmhtk.cli.options.values import not_negative, positive_int, positive_number, refuse_given
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.corpus.state_labels import has_state_labels
from svmhtk.corpus.table_rows import rows_for
from svmhtk.corpus.utterances import read_projected
from svmhtk.errors import UsageError
from svmhtk.formats.script import Entry
from svmhtk.runtime.resources import Resources
from svmhtk.storage.store import work_folder
from svmhtk.training.compression import REFITS, STARTS, Compression, compress
from svmhtk.training.distillation import distil
from svmhtk.training.distillation_plan import DistillationPlan
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS

EXAMPLE = "model.svmhtk -o small.svmhtk"
USAGE = (
    "MODEL [-S LIST] -o MODEL2 [options]\n"
    "   or: svmhtk compress MODEL (-S LIST -I STATES.mlf | --table FILE) -o MODEL2 [options]"
)
NOTE = "With no labels, the new model learns MODEL's posteriors. With labels, it learns those."
_ENTRIES_TO_TRY = 10
_FOR_LABELS = ("start", "gamma", "kmce_epochs", "alpha", "noise", "valid", "frames_per_class")


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o MODEL2", "the model file to write", dest="output")
    add.value(
        "--size M", positive_int, "the number of prototypes (4 to 6 times the root of the vectors)"
    )
    add_data_options(add)
    add_sample_rate_option(add)
    add.value("--gamma G", positive_number, "width of the kernel exp(-G |x-z|^2) (the model's)")
    add_run_options(add, frames_default=f"{SPEECH_FRAMES_PER_CLASS}; all for a table")
    add_prototype_options(add, "prototypes, with --refit kmce (the defaults follow the data)")
    add = add.section("the KMCE paper's baselines")
    add.value("--threshold T", not_negative, "keep the vectors whose weights have this norm")
    add.choice(
        "--refit", REFITS, "how to retrain; kmce with no labels distils (kmce)", default="kmce"
    )
    add.choice("--start", STARTS, "start kmce from the kept vectors, or from random frames")
    add.value("--beta B", positive_number, "margin of --refit msvm (the model's)")


def run(args: argparse.Namespace) -> int:
    """Read the model and any data, and write the smaller model."""
    if not args.arguments or not args.output:
        raise UsageError("MODEL and -o MODEL2 are required")
    if args.size is not None and args.threshold is not None:
        raise UsageError("give either --size M or --threshold T")
    refuse_unless(args, ["start", *PROTOTYPE_FLAGS], "refit", ["kmce"])
    refuse_unless(args, ["beta"], "refit", ["msvm"])
    refuse_unless(args, ["gamma"], "refit", ["msvm", "kmce"])
    if args.refit != "msvm":
        warn_of_unused_memory(args)
    path, entries = args.arguments[0], training_entries(args, "MODEL", required=False)
    is_distillation = args.refit == "kmce" and not _has_labels(args, entries)
    if is_distillation:
        refuse_given(args, ["threshold", *_FOR_LABELS], "needs labels, from -I or --table")
        if args.epochs == 0:
            raise UsageError("--epochs: expected at least 1")
    args.files.reads(path)

    with work_folder(args.output) as work_path:
        resources = chosen_resources(args, work_path)
        model = load_model(path).require_expansion(path, "compress").with_rate_from(args.config)
        if args.table or args.valid:
            model.require_single_frames(path, purpose="a table")
        shrink = _distilled if is_distillation else _refitted
        save_model(shrink(args, model, entries, resources), args.output)
    return 0


def _has_labels(args: argparse.Namespace, entries: list[Entry]) -> bool:
    """Label files may lie beside the features, with no flag to name them."""
    if args.table:
        return bool(args.label_column != "none")
    if args.mlfs or args.label_folder or args.label_extension:
        return True
    finder = LabelFinder(LabelIndex([]), extensions=ALIGNMENT_EXTENSIONS)
    return any(has_state_labels(finder, entry) for entry in entries[:_ENTRIES_TO_TRY])


def _distilled(
    args: argparse.Namespace, model: ExpansionModel, entries: list[Entry], resources: Resources
) -> ExpansionModel:
    speech = None
    if args.table:
        table, _ = read_rows(args, args.table)
        rows = table.frames(model.input_dimension, model.first_index, model.feature_names)
        speech = model.projected(rows)
    elif entries:
        speech = read_projected(model, entries, args.config, resources, skip_bad=args.skip_bad)
    plan = DistillationPlan.for_model(model, args.size, args.epochs)
    return distil(model, plan, resources, name=args.arguments[0], seed=args.seed, speech=speech)


def _refitted(
    args: argparse.Namespace, model: ExpansionModel, entries: list[Entry], resources: Resources
) -> ExpansionModel:
    size = args.size
    if size is None and args.threshold is None:
        size = DistillationPlan.for_model(model).size
    wanted = Compression(size=size, threshold=args.threshold, refit=args.refit, start=args.start)
    options = shared_training(args, default_frames=SPEECH_FRAMES_PER_CLASS if entries else None)
    data = None
    valid = (
        rows_for(model, read_rows(args, args.valid)[0], skip_unknown=True) if args.valid else None
    )
    if args.table:
        data = rows_for(model, read_rows(args, args.table)[0])
    elif entries:
        data = read_alignment(args, entries, resources, like=model)
    name = args.arguments[0]
    return compress(model, wanted, options, resources, name=name, data=data, valid=valid)
