"""HResults' flags for comparing words with their references, which report has too."""

import argparse

from svmhtk.cli.options.label import add_equivalence_option, add_label_options
from svmhtk.cli.options.values import plain_text, positive_int
from svmhtk.evaluation.comparison import Matching
from svmhtk.frontend.config_keys import flag, lookup


def add_comparison_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags for the references, and for what counts as a match."""
    add = parser.add_argument
    add_label_options(parser, "the references")
    add_equivalence_option(parser)
    add(
        "-z",
        dest="removed",
        type=plain_text,
        default="???",
        metavar="X",
        help="the name that drops words (???)",
    )
    add("-s", dest="strip", action="store_true", help="strip triphone contexts")
    add("-c", dest="ignore_case", action="store_true", help="ignore ASCII case")
    add("-n", dest="nist", action="store_true", help="align with NIST's costs")
    add("-d", dest="best_of", type=positive_int, default=1, metavar="N", help="best of N-best (1)")
    add(
        "-k",
        dest="mask",
        type=plain_text,
        metavar="MASK",
        help="by speaker: the %% characters of each name",
    )


def chosen_matching(args: argparse.Namespace) -> Matching:
    """Return what the flags say counts as a match."""
    return Matching(
        equivalences=args.equivalences,
        removed=args.removed,
        strip_contexts=args.strip or flag(args.config, "STRIPCONTEXT"),
        ignore_case=args.ignore_case or flag(args.config, "IGNORECASE"),
        nist=args.nist,
        alternatives=args.best_of,
    )


def chosen_mask(args: argparse.Namespace) -> str | None:
    """Return the mask that names the speakers, from -k or else from the config."""
    setting = lookup(args.config, "SPEAKERMASK")
    return args.mask or (setting.value if setting else None)
