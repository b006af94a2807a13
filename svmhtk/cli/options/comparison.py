"""HResults' flags for comparing words with their references, which report has too."""

import argparse

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import add_equivalence_option, add_label_options
from svmhtk.cli.options.values import positive_int
from svmhtk.evaluation.comparison import Matching
from svmhtk.frontend.config_keys import flag, lookup


def add_comparison_options(add: Options) -> None:
    """Add the flags for the references, and for what counts as a match."""
    add_label_options(add, "the reference transcriptions")
    add_equivalence_option(add)
    add.text("-z X", "the null label, which -e maps to (???)", dest="removed", default="???")
    add.switch("-s", "strip triphone contexts before comparing", dest="strip")
    add.switch("-c", "ignore the case of ASCII letters", dest="ignore_case")
    add.switch("-n", "align with NIST's edit costs", dest="nist")
    add.value("-d N", positive_int, "score the best of the N-best (1)", dest="best_of", default=1)
    add.text("-k MASK", "report by speaker; each %% matches a letter of the speaker", dest="mask")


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
