"""The flags of the recipes, which bootstrap and train share."""

from collections.abc import Sequence

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.speakers import add_speaker_options
from svmhtk.training.descent.low_rank.settings import SEQUENCE_LOSSES

TIED_FLAGS = ("speakers", "speaker_mask", "sequence_loss", "rooms")
INGREDIENTS = ("splicing", "speed", "conditions", "realignment")  # of any recipe that has --without


def add_recipe_options(add: Options, ingredients: Sequence[str]) -> None:
    """Add the flags for a recipe's stages. ``ingredients`` are those that may be left out."""
    add.text("--work DIR", "keep the stages' results here (MODEL.work, removed at the end)")
    add.choice("--without", ingredients, "leave out this part of best or tied", repeats=True)
    add.switch("--noisy-copies", "also train on copies of the speech with added noise")
    add.input("--rooms PATH", "with tied: a folder or file of impulse responses", repeats=True)
    criterion = f"criterion of the tied recipe's sequence training ({SEQUENCE_LOSSES[0]})"
    add.choice("--sequence-loss --strings", (*SEQUENCE_LOSSES, "none"), criterion)
    add_speaker_options(add)
