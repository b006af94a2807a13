"""svmhtk results: HResults."""

import argparse

from svmhtk.cli.common import UsageError, all_arguments, log, print_lines
from svmhtk.cli.label_options import add_equivalence_option, add_label_options, label_finder
from svmhtk.errors import listing, mismatch
from svmhtk.evaluation import report
from svmhtk.evaluation.tally import Tally, compare
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.mlf import read_mlf

USAGE = "-I REFERENCE.mlf [options] WORDLIST (RECOGNISED ... | -S LIST)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_label_options(parser, "the references")
    add_equivalence_option(parser)
    add("-t", dest="aligned", action="store_true", help="print each wrong sentence, aligned")
    add("-p", dest="matrix", action="store_true", help="print a confusion matrix of WORDLIST")
    add("--strict", action="store_true", help="count references with no hypothesis as deleted")


def run(args: argparse.Namespace) -> int:
    paths = [path for path, _ in all_arguments(args, 1)]
    if not args.arguments or not paths:
        raise UsageError("expected WORDLIST and the recognised MLF or label files")
    tally = compare(
        label_finder(args).index,
        (entry for path in paths for entry in read_mlf(path, or_labels=True)),
        args.equivalences,
        strict=args.strict,
        label_folder=args.label_folder,
        label_extension=args.label_extension or "lab",
    )
    if not tally.words:
        found = f"none in {len(tally.sentences)} recognised utterances"
        raise mismatch(paths[0], "reference words to score", found)
    words = _matrix_words(args.arguments[0], tally) if args.matrix else None
    if missing := tally.unrecognised:
        fate = "counted as deleted" if args.strict else "left out (--strict counts them)"
        log.warning(
            "no hypothesis for %d of the reference utterances, %s: %s",
            len(missing), fate, listing(missing),
        )  # fmt: skip
    if args.aligned:
        print_lines(report.aligned_errors(tally))
    shown = paths if len(paths) <= 5 else [*paths[:5], f"and {len(paths) - 5} more"]
    print_lines(report.summary(tally, args.mlfs or [args.label_folder or ""], shown, words))
    return 0


def _matrix_words(path: str, tally: Tally) -> list[str]:
    words = read_hmmlist(path)
    seen = {word for pair in tally.confusions for word in pair if word is not None}
    if unlisted := sorted(seen - words.keys()):
        raise mismatch(path, "every label to be listed for -p", f"no {listing(unlisted)}")
    return list(words)
