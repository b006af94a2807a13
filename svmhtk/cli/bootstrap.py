"""svmhtk bootstrap: a recogniser from recordings and transcripts."""

import argparse
from dataclasses import replace

from svmhtk.bundled import ENGLISH
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.data import add_language_option
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import add_label_options
from svmhtk.cli.options.manifest import chosen_manifest
from svmhtk.cli.options.recipe import INGREDIENTS, TIED_FLAGS, add_recipe_options
from svmhtk.cli.options.recipe_settings import SVM_FLAGS, chosen_recipe_settings
from svmhtk.cli.options.resources import add_scheduler_option, chosen_resources
from svmhtk.cli.options.training import add_run_options, add_training_options
from svmhtk.cli.options.values import given_flags, positive_int, refuse_given
from svmhtk.cli.reporting import log
from svmhtk.errors import UsageError
from svmhtk.frontend.settings import with_front_end
from svmhtk.recipes.fine_tuning import require_tied
from svmhtk.recipes.run import run_recipe
from svmhtk.recipes.settings import BEST_FRAMES_PER_CLASS, RECIPES
from svmhtk.recognition.system import ModelSystem
from svmhtk.training.options import MACHINES, SPEECH_FRAMES_PER_CLASS

EXAMPLE = "-S train.scp -I words.mlf --dict dict -o model.svmhtk"
NOTE = "Of the prototypes' options, best and tied take --size, --epochs and --noise."
USAGE = "(FOLDER | -S LIST -I WORDS.mlf) --dict DICTIONARY -o MODEL [options]"
_MOST_STATES = 100


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o MODEL", "the model file to write", dest="output")
    add_label_options(add, "the words of each utterance")
    add.input("--dict FILE", "a pronunciation dictionary; repeatable", repeats=True)
    add_language_option(add)
    add_sample_rate_option(add, trains=True)
    add.value("--states N", positive_int, "emitting states of each HMM (3; 8 for whole words)")
    add.text("--silence PHONE", "the dictionary's phone for silence (sil)")
    add.output("--alignment MLF", "also write the final state alignment, for train")
    frames_default = f"{BEST_FRAMES_PER_CLASS} an epoch; {SPEECH_FRAMES_PER_CLASS} for paper"
    add_run_options(add, frames_default=frames_default)
    add_scheduler_option(add)
    add = add.section("the recipe")
    add.choice("--recipe", RECIPES, "the stages to run (best; paper if an SVM's option is given)")
    add.input("--from MODEL", f"fine-tune {ENGLISH}, or another model of tied states", dest="start")
    add.value("--tied-states N", positive_int, "with tied: most states (by the amount of speech)")
    add.input("--questions FILE", "with tied: HHEd's QS commands (found from the data)")
    add_recipe_options(add, (*INGREDIENTS, "background"))
    baselines = "the papers' baselines; any of these selects --recipe paper"
    machine = f"{MACHINES[0]}, with --recipe paper"
    add_training_options(add, baselines, machine_default=machine, calibration_default="platt")


def run(args: argparse.Namespace) -> int:
    """Read the recordings and their words, run a recipe, and write the model."""
    if not args.output or not (args.dict or args.language or args.start):
        raise UsageError("-o MODEL and --dict DICTIONARY are required")
    if (args.states or 0) > _MOST_STATES:
        raise UsageError(f"--states: expected at most {_MOST_STATES}, found {args.states}")
    if args.alignment == args.output:
        raise UsageError("-o and --alignment name one file")
    recipe = _chosen_recipe(args)
    if recipe == "tied":
        refuse_given(args, ["alignment"], "is not for --recipe tied")
    else:
        refuse_given(args, [*TIED_FLAGS, "tied_states", "questions"], "is for --recipe tied")
    settings = replace(
        chosen_recipe_settings(args, recipe),
        states=args.states,
        silence=args.silence,
        tied_states=args.tied_states,
        questions_path=args.questions,
    )
    start = None
    if args.start:
        start = ModelSystem.load(args.start, args.config)
        args.config = with_front_end(args.config, require_tied(start).front_end, args.start)
    manifest = chosen_manifest(args, start.source.topology.phones if start else None)
    resources = chosen_resources(args, args.work)
    run_recipe(
        manifest, settings, args.output, resources, start=start, alignment_path=args.alignment
    )
    return 0


def _chosen_recipe(args: argparse.Namespace) -> str:
    if args.start:
        if args.recipe not in (None, "tied"):
            raise UsageError("--from is for --recipe tied")
        refuse_given(args, ["states", "tied_states", "questions", "size"], "is decided by --from")
        return "tied"
    given = given_flags(args, SVM_FLAGS)
    if given and args.recipe == "best":
        raise UsageError(f"{given[0]} is for --recipe paper")
    if given and not args.recipe:
        log.info("%s is for --recipe paper, which is therefore used", given[0])
    return args.recipe or ("paper" if given else "best")
