"""svmhtk bootstrap: a recogniser from recordings and transcripts."""

import argparse
from dataclasses import replace

from svmhtk.cli.options.label import add_label_options
from svmhtk.cli.options.recipe import (
    INGREDIENTS,
    SVM_FLAGS,
    TIED_FLAGS,
    add_recipe_options,
    chosen_recipe_settings,
    refuse_given,
)
from svmhtk.cli.options.resources import add_scheduler_option, chosen_resources
from svmhtk.cli.options.sample_rate import add_sample_rate_option
from svmhtk.cli.options.text import add_language_option, chosen_manifest
from svmhtk.cli.options.training import add_training_options
from svmhtk.cli.options.values import InputFile, OutputFile, flag_name, plain_text, positive_int
from svmhtk.cli.reporting import log
from svmhtk.errors import UsageError
from svmhtk.recipes.run import run_recipe
from svmhtk.recipes.settings import BEST_FRAMES_PER_CLASS, RECIPES
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS

USAGE = "(FOLDER | -S LIST -I WORDS.mlf) --dict DICTIONARY -o MODEL [options]"
_MOST_STATES = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add("-o", dest="output", type=OutputFile, metavar="MODEL", help="the file to write")
    add_label_options(parser, "the words of each utterance")
    add("--dict", type=InputFile, metavar="FILE", help="the pronunciations")
    add_language_option(parser)
    add_sample_rate_option(parser, trains=True)
    add("--states", type=positive_int, metavar="N", help="of each HMM (3; 8 for whole words)")
    add(
        "--silence",
        type=plain_text,
        metavar="PHONE",
        help="the dictionary's phone for silence (sil)",
    )
    add(
        "--alignment",
        type=OutputFile,
        metavar="MLF",
        help="also write the final state alignment, for train",
    )
    add("--recipe", choices=RECIPES, help="(best; paper if a machine's option is given)")
    add_recipe_options(parser, (*INGREDIENTS, "background"))
    frames_default = f"{BEST_FRAMES_PER_CLASS} an epoch; {SPEECH_FRAMES_PER_CLASS} for paper"
    add_training_options(
        parser,
        frames_default=frames_default,
        machine_default="prototypes, by the best recipe; giving one selects --recipe paper",
        calibration_default="platt",
    )
    add("--tied-states", type=positive_int, metavar="N", help="with tied: at most (by the speech)")
    add(
        "--questions",
        type=InputFile,
        metavar="FILE",
        help="with tied: HHEd's QS commands (found from the data)",
    )
    add_scheduler_option(parser)
    parser.epilog = "Of the machine's options, best and tied take --size, --epochs and --noise."


def run(args: argparse.Namespace) -> int:
    """Read the recordings and their words, run a recipe, and write the model."""
    if not args.output or not args.dict:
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
    manifest, resources = chosen_manifest(args), chosen_resources(args, args.work)
    run_recipe(manifest, settings, args.output, resources, alignment_path=args.alignment)
    return 0


def _chosen_recipe(args: argparse.Namespace) -> str:
    given = [name for name in SVM_FLAGS if getattr(args, name) not in (None, False)]
    if given and args.recipe == "best":
        raise UsageError(f"{flag_name(given[0])} is for --recipe paper")
    if given and not args.recipe:
        log.info("%s is for --recipe paper, which is therefore used", flag_name(given[0]))
    return args.recipe or ("paper" if given else "best")
