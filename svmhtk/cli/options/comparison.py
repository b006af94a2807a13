"""HResults' flags for comparing words with their references, which report has too."""

import argparse
from collections.abc import Sequence

from svmhtk.cli.common import positive_int
from svmhtk.cli.options.label import add_equivalence_option, add_label_options
from svmhtk.corpus.label_finder import LabelIndex
from svmhtk.errors import mismatch
from svmhtk.evaluation.tally import Matching, Tally, compare
from svmhtk.formats.mlf import read_mlf


def add_comparison_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_label_options(parser, "the references")
    add_equivalence_option(parser)
    add("-z", dest="removed", default="???", metavar="X", help="the name that drops words (???)")
    add("-s", dest="strip", action="store_true", help="strip triphone contexts")
    add("-c", dest="ignore_case", action="store_true", help="ignore ASCII case")
    add("-n", dest="nist", action="store_true", help="align with NIST's costs")
    add("-d", dest="best_of", type=positive_int, default=1, metavar="N", help="best of N-best (1)")
    add("-k", dest="mask", metavar="MASK", help="by speaker: the %% characters of each name")


def chosen_matching(args: argparse.Namespace) -> Matching:
    return Matching(
        args.equivalences, args.removed, args.strip, args.ignore_case, args.nist, args.best_of
    )


def compare_files(
    args: argparse.Namespace, references: LabelIndex, paths: Sequence[str], strict: bool
) -> Tally:
    tally = compare(
        references,
        (entry for path in paths for entry in read_mlf(path, or_labels=True)),
        chosen_matching(args),
        strict=strict,
        label_folder=args.label_folder,
        label_extension=args.label_extension or "lab",
    )
    if not tally.words:
        found = f"none in {len(tally.sentences)} recognised utterances"
        raise mismatch(paths[0], "reference words to score", found)
    return tally
