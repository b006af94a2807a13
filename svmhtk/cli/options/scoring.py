"""The flags that choose how margins become scores."""

import argparse
import dataclasses
import logging
import math
from collections.abc import Callable
from typing import Any

from svmhtk.acoustic.posteriors.options import COUPLINGS, METHODS, SOLVERS, ScoringOptions
from svmhtk.cli.options.values import finite, flag_name
from svmhtk.errors import SvmhtkError, UsageError

log = logging.getLogger(__name__)


def add_posterior_options(parser: argparse.ArgumentParser, title: str) -> Callable[..., object]:
    """Add the flags that decide the posteriors. Return the function that adds more beside them."""
    add = parser.add_argument_group(title).add_argument
    add("--method", choices=METHODS, help="one-vs-one: platt with sigmoids, else fixed-sigmoid")
    add("--coupling", choices=COUPLINGS, help="of the pairwise probabilities (wu)")
    add("--solver", choices=SOLVERS, help="of the wu coupling's QP (exact)")
    add("--slope", type=finite, metavar="A", help="of fixed-sigmoid (-2)")
    add("--softmax-scale", type=finite, metavar="G", help="of softmax (0.02, or as fitted)")
    return add


def add_scoring_options(parser: argparse.ArgumentParser, title: str) -> None:
    """Add the flags for the posteriors, and those that weight them for a decoder."""
    add = add_posterior_options(parser, title)
    add("--log-base", type=_log_base, metavar="{e,10}", help="of the probabilities (e)")
    add("--acoustic-scale", type=finite, metavar="X", help="multiplies every score (1)")
    add(
        "--prior-weight",
        type=finite,
        metavar="W",
        help="divide by the priors to this power (0.5 if they are unbalanced, else 0)",
    )
    add(
        "--prior-limit",
        type=finite,
        metavar="F",
        help="keep the priors within this factor of uniform (4; 0: do not)",
    )


def _log_base(text: str) -> float:
    return math.e if text == "e" else finite(text)


def given_scoring(args: argparse.Namespace) -> dict[str, Any]:
    """Return the fields of ``ScoringOptions`` that the command line sets."""
    names = [field.name for field in dataclasses.fields(ScoringOptions)]
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}


def refuse_scoring(args: argparse.Namespace, *, needed: str) -> None:
    """Refuse any scoring flag, since the flag ``needed`` is missing."""
    if given := list(given_scoring(args)):
        raise UsageError(f"{flag_name(given[0])} needs {needed}")


def chosen_scoring(args: argparse.Namespace, defaults: ScoringOptions) -> ScoringOptions:
    """Put the given flags over a model's defaults, and warn of those that have no effect."""
    given = given_scoring(args)
    try:
        options = dataclasses.replace(defaults, **given)
    except SvmhtkError as error:
        raise UsageError(str(error)) from None
    for name in sorted(options.unused() & given.keys()):
        cause = f"--method {options.method}"
        if name == "solver" and "coupling" not in options.unused():
            cause = f"--coupling {options.coupling}"
        log.warning("%s has no effect with %s", flag_name(name), cause)
    return options
