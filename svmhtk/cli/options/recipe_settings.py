"""From the flags of the recipes to their settings."""

import argparse
import os
from dataclasses import replace
from itertools import chain

from svmhtk.cli.options.training import chosen_training, shared_training, warn_of_unused_memory
from svmhtk.cli.options.values import refuse_given
from svmhtk.corpus.folder_files import audio_files_under
from svmhtk.errors import UsageError, mismatch
from svmhtk.limits import require_within_limit
from svmhtk.recipes.settings import BEST_FRAMES_PER_CLASS, RecipeSettings
from svmhtk.training.descent.low_rank.settings import LowRankSettings
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS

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
    if "conditions" in args.without:
        refuse_given(args, ["rooms"], "is for the copies that --without conditions leaves out")
        copies = replace(copies, conditions=0)
    if args.rooms:
        copies = replace(copies, rooms=tuple(chain.from_iterable(map(_responses_in, args.rooms))))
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


def _responses_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [os.path.abspath(path)]
    if not (paths := audio_files_under(path)):
        raise mismatch(path, "audio files of impulse responses", "none")
    return list(map(os.path.abspath, paths))


def _chosen_low_rank(args: argparse.Namespace) -> LowRankSettings:
    settings = LowRankSettings(size=args.size, epochs=args.epochs, seed=args.seed)
    if args.noise is not None:
        settings = replace(settings, perturbation=replace(settings.perturbation, noise=args.noise))
    if loss := args.sequence_loss:
        settings = replace(settings, sequence_loss=None if loss == "none" else loss)
    return settings
