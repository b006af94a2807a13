"""The flags of the recipes, which bootstrap and train share."""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace

from svmhtk.cli.options.speakers import add_speaker_options
from svmhtk.cli.options.training import chosen_training, shared_training, warn_of_unused_memory
from svmhtk.cli.options.values import flag_name, plain_text
from svmhtk.errors import UsageError
from svmhtk.limits import require_within_limit
from svmhtk.recipes.settings import BEST_FRAMES_PER_CLASS, RecipeSettings
from svmhtk.training.descent.low_rank.settings import SEQUENCE_LOSSES, LowRankSettings
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS

TIED_FLAGS = ("speakers", "speaker_mask", "sequence_loss")
INGREDIENTS = ("splicing", "speed", "realignment")  # of any recipe that has --without
# These describe machines that only the paper's recipe has.
SVM_FLAGS = (
    "machine",
    "kernel",
    "gamma",
    "cost",
    "beta",
    "search",
    "calibrate",
    "alpha",
    "kmce_epochs",
)


def add_recipe_options(parser: argparse.ArgumentParser, ingredients: Sequence[str]) -> None:
    """Add the flags for a recipe's stages. ``ingredients`` are those that may be left out."""
    add = parser.add_argument_group("the stages of a recipe").add_argument
    add(
        "--work",
        type=plain_text,
        metavar="DIR",
        help="keep the stages' results in this folder (MODEL.work, removed at the end)",
    )
    add(
        "--without",
        action="append",
        default=[],
        choices=ingredients,
        help="leave out an ingredient of the best or the tied recipe; repeatable",
    )
    add("--noisy-copies", action="store_true", help="also train on copies with added noise")
    add(
        "--sequence-loss",
        "--strings",
        choices=(*SEQUENCE_LOSSES, "none"),
        help=f"the criterion of the tied recipe's sequence training ({SEQUENCE_LOSSES[0]})",
    )
    add_speaker_options(parser)


def refuse_given(args: argparse.Namespace, flags: Iterable[str], reason: str) -> None:
    """Refuse any of ``flags`` that was given."""
    for flag in flags:
        value = getattr(args, flag)
        if value is not None and value is not False and value != []:
            raise UsageError(f"{flag_name(flag)} {reason}")


def chosen_recipe_settings(args: argparse.Namespace, recipe: str) -> RecipeSettings:
    """Return the settings that both verbs' flags decide."""
    if recipe == "paper":
        refuse_given(args, ["without", "noisy_copies"], "is for --recipe best or tied")
        training = chosen_training(args, default_frames=SPEECH_FRAMES_PER_CLASS)
        return RecipeSettings(recipe=recipe, training=training)
    if recipe == "tied":
        refuse_given(args, [*SVM_FLAGS, "frames_per_class"], "is not for --recipe tied")
        require_within_limit(args.size or 0, "prototypes", "--size")
    warn_of_unused_memory(args)
    if args.epochs == 0:
        raise UsageError("--epochs: expected at least 1")
    copies = replace(RecipeSettings.copies, noisy=args.noisy_copies, seed=args.seed)
    if "speed" in args.without:
        copies = replace(copies, speeds=())
    if "background" in args.without:
        copies = replace(copies, background_share=0.0)
    return RecipeSettings(
        recipe=recipe,
        training=shared_training(args, default_frames=BEST_FRAMES_PER_CLASS),
        low_rank=_chosen_low_rank(args),
        copies=copies,
        splicing="splicing" not in args.without,
        realignment="realignment" not in args.without,
    )


def _chosen_low_rank(args: argparse.Namespace) -> LowRankSettings:
    settings = LowRankSettings(size=args.size, epochs=args.epochs, seed=args.seed)
    if args.noise is not None:
        settings = replace(settings, perturbation=replace(settings.perturbation, noise=args.noise))
    if loss := args.sequence_loss:
        settings = replace(settings, sequence_loss=None if loss == "none" else loss)
    return settings
