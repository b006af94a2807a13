"""The flags that choose how margins become scores."""

import argparse
import dataclasses
import math
from collections.abc import Callable
from typing import Any

from svmhtk.acoustic.posteriors.options import COUPLINGS, METHODS, SOLVERS, ScoringOptions
from svmhtk.cli.common import UsageError, finite, log
from svmhtk.errors import SvmhtkError


def add_posterior_options(parser: argparse.ArgumentParser, title: str) -> Callable[..., object]:
    """Return the function that adds more flags under ``title``."""
    add = parser.add_argument_group(title).add_argument
    add("--method", choices=METHODS, help="one-vs-one: platt with sigmoids, else fixed-sigmoid")
    add("--coupling", choices=COUPLINGS, help="of the pairwise probabilities (wu)")
    add("--solver", choices=SOLVERS, help="of the wu coupling's QP (exact)")
    add("--slope", type=finite, metavar="A", help="of fixed-sigmoid (-2)")
    add("--softmax-scale", type=finite, metavar="G", help="of softmax (0.02, or as fitted)")
    return add


def add_scoring_options(parser: argparse.ArgumentParser, title: str) -> None:
    add = add_posterior_options(parser, title)
    add("--log-base", type=_log_base, metavar="{e,10}", help="of the probabilities (e)")
    add("--acoustic-scale", type=finite, metavar="X", help="multiplies every score (1)")
    add("--prior-weight", type=finite, metavar="W", help="divide by the priors to this power (0)")


def _log_base(text: str) -> float:
    return math.e if text == "e" else finite(text)


def given_options(args: argparse.Namespace) -> dict[str, Any]:
    values = {
        field.name: vars(args).get(field.name) for field in dataclasses.fields(ScoringOptions)
    }
    return {name: value for name, value in values.items() if value is not None}


def chosen_options(args: argparse.Namespace, defaults: ScoringOptions) -> ScoringOptions:
    given = given_options(args)
    try:
        options = dataclasses.replace(defaults, **given)
    except SvmhtkError as error:
        raise UsageError(str(error)) from None
    for name in sorted(options.unused() & given.keys()):
        cause = f"--method {options.method}"
        if name == "solver" and "coupling" not in options.unused():
            cause = f"--coupling {options.coupling}"
        log.warning("--%s has no effect with %s", name.replace("_", "-"), cause)
    return options


def fallback_note(options: ScoringOptions, frames: int) -> str:
    if options.solves_qp and options.solver == "exact":
        return f"{frames} frames handed to cvxpy"
    return ""
