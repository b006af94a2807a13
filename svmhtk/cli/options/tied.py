"""The flags of --recipe tied, which bootstrap and train share."""

import argparse
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from svmhtk.cli.options.resources import chosen_resources
from svmhtk.cli.options.speakers import add_speaker_options
from svmhtk.cli.options.training import warn_of_unused_memory
from svmhtk.cli.options.values import flag_name, plain_text
from svmhtk.corpus.training_text import TrainingText
from svmhtk.errors import UsageError
from svmhtk.limits import require_within_limit
from svmhtk.recipes.tied_settings import TiedSettings
from svmhtk.storage.output import is_stream
from svmhtk.training.low_rank.settings import STRING_LOSSES

if TYPE_CHECKING:
    from svmhtk.recipes.tied import TiedRecipe

TIED_FLAGS = ("speakers", "speaker_mask", "work", "strings")
OPTIONAL_PARTS = ("splicing", "speed", "realignment")  # of any recipe that has --without
# These describe machines that only the paper's recipe has.
SVM_FLAGS = ("gamma", "cost", "beta", "search", "calibrate", "alpha", "kmce_epochs")


def add_tied_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that only this recipe has. It also takes --size, --epochs and --noise."""
    add = parser.add_argument_group("with --recipe tied").add_argument
    add(
        "--work",
        type=plain_text,
        metavar="DIR",
        help="keep the stages' results here (MODEL.work, then removed)",
    )
    add(
        "--strings",
        choices=(*STRING_LOSSES, "none"),
        help=f"the criterion on whole strings, after that on frames ({STRING_LOSSES[0]})",
    )
    add_speaker_options(parser)


def refuse_given(args: argparse.Namespace, flags: Iterable[str], reason: str) -> None:
    """Refuse any of ``flags`` that was given."""
    for flag in flags:
        value = getattr(args, flag)
        if value is not None and value is not False and value != []:
            raise UsageError(f"{flag_name(flag)} {reason}")


def chosen_tied_settings(args: argparse.Namespace) -> TiedSettings:
    """Return the settings that both verbs' flags decide."""
    refuse_given(
        args, ["machine", "kernel", *SVM_FLAGS, "frames_per_class"], "is not for --recipe tied"
    )
    warn_of_unused_memory(args)
    if args.epochs == 0:
        raise UsageError("--epochs: expected at least 1")
    if is_stream(args.output) and not args.work:
        raise UsageError("--work DIR is required when -o is no file")
    require_within_limit(args.size or 0, "prototypes", "--size")
    settings = TiedSettings()
    machine = replace(settings.machine, size=args.size, epochs=args.epochs, seed=args.seed)
    if args.noise is not None:
        machine = replace(machine, perturbation=replace(machine.perturbation, noise=args.noise))
    if args.strings:
        machine = replace(machine, string_loss=None if args.strings == "none" else args.strings)
    if "splicing" in args.without:
        machine = replace(machine, offsets=(0,))
    copies = replace(settings.copies, noisy=args.noisy_copies, seed=args.seed)
    if "speed" in args.without:
        copies = replace(copies, speeds=())
    if "realignment" in args.without:
        settings = replace(settings, realignment=False)
    return replace(settings, machine=machine, copies=copies)


def tied_recipe(
    args: argparse.Namespace, text: TrainingText, settings: TiedSettings
) -> AbstractContextManager["TiedRecipe"]:
    """Open the recipe, with the work folder and the resources that the flags give."""
    from svmhtk.recipes.tied import opened_recipe  # here, since other trainings can be very short

    return opened_recipe(
        text,
        settings,
        work=args.work,
        model_path=args.output,
        resources=chosen_resources(args),
        skip_bad=args.skip_bad,
    )
