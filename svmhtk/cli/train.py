"""svmhtk train: a model from aligned features, from a table, or on an HTK system's states."""

import argparse
from dataclasses import replace

from svmhtk.acoustic.storage import save_model
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.data import (
    add_data_options,
    add_language_option,
    add_topology_options,
    names_a_folder,
    read_alignment,
    read_rows,
    read_valid,
    training_entries,
)
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.recipe import INGREDIENTS, TIED_FLAGS, add_recipe_options
from svmhtk.cli.options.resources import add_scheduler_option, chosen_resources
from svmhtk.cli.options.training import add_run_options, add_training_options, chosen_training
from svmhtk.cli.options.values import refuse_given
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.table_rows import label_table, rows_for
from svmhtk.errors import UsageError
from svmhtk.storage.store import work_folder
from svmhtk.training.options import MACHINES, SMO_MACHINES, SPEECH_FRAMES_PER_CLASS
from svmhtk.training.trainer import default_calibration, train_model

EXAMPLE = "-S train.scp -I states.mlf -H hmmdefs -o model.svmhtk"
USAGE = (
    "(-S LIST -I STATES.mlf | --table FILE) -o MODEL [options]\n"
    "   or: --recipe tied -H MMF --hmmlist FILE (FOLDER | -S LIST -I WORDS.mlf)\n"
    "       --dict DICTIONARY -o MODEL [options]"
)


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o MODEL", "the model file to write", dest="output")
    add_data_options(add)
    add_topology_options(add)
    add_sample_rate_option(add, trains=True)
    add.switch("--no-scaling", "do not standardise the features")
    add_run_options(add, frames_default=f"{SPEECH_FRAMES_PER_CLASS}; all for a table")
    add_scheduler_option(add)
    calibration = "platt; none for one-vs-one on a table that is not speech"
    add_training_options(add, "SVMs", machine_default=MACHINES[0], calibration_default=calibration)
    add = add.section("on an HTK system's tied states")
    add.choice("--recipe", ["tied"], "align the words with -H, and train on its tied states")
    add.input("--dict FILE", "a pronunciation dictionary; repeatable", repeats=True)
    add_language_option(add)
    add_recipe_options(add, INGREDIENTS)


def run(args: argparse.Namespace) -> int:
    """Read the labelled frames, train, and write the model."""
    if not args.output:
        raise UsageError("-o MODEL is required")
    if args.recipe:
        return _run_tied(args)
    tied_flags = [*TIED_FLAGS, "dict", "language", "without", "noisy_copies"]
    refuse_given(args, tied_flags, "is for --recipe tied")
    if names_a_folder(args):
        raise UsageError("a folder has words, not states: it is for --recipe tied, or bootstrap")
    options = chosen_training(args, default_frames=None if args.table else SPEECH_FRAMES_PER_CLASS)
    if args.classes and not args.table:
        raise UsageError("--classes is for --table")
    if args.valid and not args.search and args.machine in SMO_MACHINES:
        raise UsageError("--valid is for --search, or for --machine crammer-singer or prototypes")
    if args.scheduler and args.machine not in SMO_MACHINES:
        raise UsageError("--scheduler is for --machine one-vs-one or one-vs-rest")
    entries = training_entries(args)

    with work_folder(args.output, args.work) as work_path:
        resources = chosen_resources(args, work_path)
        data = _read_table(args) if args.table else read_alignment(args, entries, resources, None)
        options = replace(
            options,
            standardise=not args.no_scaling,
            calibration=args.calibrate or default_calibration(args.machine, data),
        )
        model = train_model(data, options, resources, valid=read_valid(args, data))
        save_model(model.with_rate_from(args.config), args.output)
    return 0


def _read_table(args: argparse.Namespace) -> LabelledFrames:
    table, outline = read_rows(args, args.table)
    if outline and (args.classes or args.mmfs or args.hmmlist or args.configs):
        raise UsageError(f"{args.table} has a description, so -C, -H and the like have no use")
    if outline:
        return rows_for(outline, table)
    hmms = {"mmf_paths": args.mmfs, "hmmlist_path": args.hmmlist}
    return label_table(table, args.config, classes_path=args.classes, **hmms)


def _run_tied(args: argparse.Namespace) -> int:
    # These are imported here, since other trainings can be very short.
    from svmhtk.cli.options.manifest import chosen_manifest
    from svmhtk.cli.options.recipe_settings import chosen_recipe_settings
    from svmhtk.recipes.run import run_recipe
    from svmhtk.recognition.htk_system import HtkSystem

    unsuited = ["table", "valid", "label_column", "classes", "no_scaling"]
    refuse_given(args, unsuited, "is not for --recipe tied")
    if not (args.mmfs and args.hmmlist and args.dict):
        raise UsageError("--recipe tied needs -H MMF, --hmmlist FILE and --dict DICTIONARY")
    settings, manifest = chosen_recipe_settings(args, "tied"), chosen_manifest(args)
    hmms = HtkSystem(args.mmfs, args.hmmlist, config=manifest.config)
    run_recipe(manifest, settings, args.output, chosen_resources(args, args.work), start=hmms)
    return 0
