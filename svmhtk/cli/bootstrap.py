"""svmhtk bootstrap: a recogniser from recordings and transcripts."""

import argparse
from dataclasses import replace

from svmhtk.acoustic.storage import save_model
from svmhtk.cli.options.label import add_label_options
from svmhtk.cli.options.resources import add_scheduler_option, chosen_resources
from svmhtk.cli.options.sample_rate import add_sample_rate_option
from svmhtk.cli.options.text import add_language_option, chosen_training_text
from svmhtk.cli.options.tied import (
    OPTIONAL_PARTS,
    SVM_FLAGS,
    TIED_FLAGS,
    add_tied_options,
    chosen_tied_settings,
    refuse_given,
    tied_recipe,
)
from svmhtk.cli.options.training import (
    add_training_options,
    chosen_training,
    settle_machine,
    shared_training,
    warn_of_unused_memory,
)
from svmhtk.cli.options.values import InputFile, OutputFile, flag_name, plain_text, positive_int
from svmhtk.cli.reporting import log
from svmhtk.corpus.transcripts import read_transcribed
from svmhtk.errors import UsageError
from svmhtk.recipes.bootstrap import RECIPES, bootstrap
from svmhtk.recipes.settings import BEST_FRAMES_PER_CLASS, BootstrapSettings
from svmhtk.training.checkpoint import checkpoint_beside
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS

USAGE = "(FOLDER | -S LIST -I WORDS.mlf) --dict DICTIONARY -o MODEL [options]"
_MOST_STATES = 100
_PAPER_FLAGS = ("machine", "kernel", *SVM_FLAGS)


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
    add("--recipe", choices=[*RECIPES, "tied"], help="(best; paper if a machine's option is given)")
    add(
        "--without",
        action="append",
        default=[],
        choices=(*OPTIONAL_PARTS, "background"),
        help="of best or tied, which has no background; repeatable",
    )
    add(
        "--noisy-copies",
        action="store_true",
        help="with best or tied: also train on audio with noise",
    )
    frames_default = f"{BEST_FRAMES_PER_CLASS} an epoch; {SPEECH_FRAMES_PER_CLASS} for paper"
    add_training_options(
        parser,
        frames_default=frames_default,
        machine_default="prototypes, by the best recipe; giving one selects --recipe paper",
        calibration_default="platt",
    )
    add_tied_options(parser)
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
    if args.recipe == "tied":
        return _run_tied(args)
    refuse_given(
        args, [*TIED_FLAGS, "tied_states", "questions", "scheduler"], "is for --recipe tied"
    )
    settings = _chosen_settings(args)
    text = chosen_training_text(args)
    with checkpoint_beside(args.output, args.files) as checkpoint_path:
        resources = chosen_resources(args, checkpoint_path)
        transcribed = read_transcribed(
            text.entries,
            text.transcripts,
            text.dictionary,
            config=text.config,
            resources=resources,
            skip_bad=args.skip_bad,
        )
        model, corpus = bootstrap(transcribed, text.dictionary, settings, resources)
        save_model(model, args.output)
    if args.alignment:
        corpus.write_mlf(args.alignment)
    return 0


def _run_tied(args: argparse.Namespace) -> int:
    refuse_given(args, ["alignment"], "is not for --recipe tied")
    settings = replace(
        chosen_tied_settings(args),
        states=args.states,
        silence=args.silence,
        tied_states=args.tied_states,
        questions_path=args.questions,
    )
    with tied_recipe(args, chosen_training_text(args).with_default_coding(), settings) as recipe:
        save_model(recipe.from_nothing(), args.output)
    return 0


def _chosen_settings(args: argparse.Namespace) -> BootstrapSettings:
    recipe = _chosen_recipe(args)
    if recipe == "best":
        training = shared_training(args, default_frames=BEST_FRAMES_PER_CLASS)
    else:
        settle_machine(args)
        training = chosen_training(args, default_frames=SPEECH_FRAMES_PER_CLASS)
    return BootstrapSettings(
        recipe=recipe,
        training=training,
        states=args.states,
        silence=args.silence,
        splicing="splicing" not in args.without,
        speed_copies="speed" not in args.without,
        background_share=0 if "background" in args.without else BootstrapSettings.background_share,
        noisy_copies=args.noisy_copies,
        realignment="realignment" not in args.without,
    )


def _chosen_recipe(args: argparse.Namespace) -> str:
    given = [name for name in _PAPER_FLAGS if getattr(args, name) not in (None, False)]
    if given and args.recipe == "best":
        raise UsageError(f"{flag_name(given[0])} is for --recipe paper")
    if given and not args.recipe:
        log.info("%s is for --recipe paper, which is therefore used", flag_name(given[0]))
    recipe = "paper" if given else args.recipe or "best"
    if (args.without or args.noisy_copies) and recipe != "best":
        raise UsageError("--without and --noisy-copies are for --recipe best")
    if recipe == "best":
        warn_of_unused_memory(args)
    if recipe == "best" and args.epochs == 0:
        raise UsageError("--epochs: expected at least 1")
    return recipe
