"""The flags that choose how margins become scores."""

import argparse
import dataclasses
import logging
import math
from typing import Any

from svmhtk.acoustic.posteriors.options import COUPLINGS, METHODS, SOLVERS, ScoringOptions
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.values import finite, flag_name
from svmhtk.errors import SvmhtkError, UsageError

log = logging.getLogger(__name__)


def add_posterior_options(add: Options) -> None:
    """Add the flags that decide the posteriors."""
    add = add.section("the source paper's methods and baselines, from margins to posteriors")
    add.choice("--method", METHODS, "the rule (the model's; platt if it has fitted sigmoids)")
    add.choice("--coupling", COUPLINGS, "how pairwise probabilities become posteriors (wu)")
    add.choice("--solver", SOLVERS, "solver of the wu coupling's quadratic program (exact)")
    add.value("--slope A", finite, "slope of the method fixed-sigmoid (-2)")
    add.value("--softmax-scale G", finite, "scale of the method softmax (0.02, or as fitted)")


def add_scoring_options(add: Options, title: str) -> None:
    """Add the flags that weight the posteriors for a decoder, and those that decide them."""
    add = add.section(title)
    add.value("--log-base {e,10}", _log_base, "base of the log probabilities (e)")
    add.value("--acoustic-scale X", finite, "multiply every score by X (1)")
    weight = "divide by the priors to this power (1 for tied states, 0.5 if unbalanced, else 0)"
    add.value("--prior-weight W", finite, weight)
    add.value("--prior-limit F", finite, "keep priors within F times uniform (4; 0 for no limit)")
    add_posterior_options(add)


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
