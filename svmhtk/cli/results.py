"""svmhtk results: HResults."""

import argparse

from svmhtk.cli.common import UsageError, all_arguments, log, print_lines
from svmhtk.cli.options.comparison import add_comparison_options, chosen_matching, compare_files
from svmhtk.cli.options.label import label_finder
from svmhtk.errors import listing, mismatch
from svmhtk.evaluation.hresults_layout import Layout, format_report
from svmhtk.evaluation.tally import Tally
from svmhtk.formats.hmmlist import read_hmmlist

USAGE = "-I REFERENCE.mlf [options] WORDLIST (RECOGNISED ... | -S LIST)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_comparison_options(parser)
    add("-f", dest="by_file", action="store_true", help="print a line for each file")
    add("-t", dest="aligned", action="store_true", help="print each wrong sentence, aligned")
    add("-p", dest="matrix", action="store_true", help="print a confusion matrix of WORDLIST")
    add("--strict", action="store_true", help="count references with no hypothesis as deleted")


def run(args: argparse.Namespace) -> int:
    paths = [path for path, _ in all_arguments(args, 1)]
    if not args.arguments or not paths:
        raise UsageError("expected WORDLIST and the recognised MLF or label files")
    tally = compare_files(args, label_finder(args).index, paths, args.strict)
    words = _matrix_words(args, tally) if args.matrix else None
    if missing := tally.unrecognised:
        fate = "counted as deleted" if args.strict else "left out (--strict counts them)"
        log.warning(
            "no hypothesis for %d of the reference utterances, %s: %s",
            len(missing), fate, listing(missing),
        )  # fmt: skip
    shown = paths if len(paths) <= 5 else [*paths[:5], f"and {len(paths) - 5} more"]
    layout = Layout(args.aligned, args.by_file, args.mask, words)
    print_lines(format_report(tally, args.mlfs or [args.label_folder or ""], shown, layout))
    return 0


def _matrix_words(args: argparse.Namespace, tally: Tally) -> list[str]:
    path = args.arguments[0]
    words = dict.fromkeys(chosen_matching(args).words(read_hmmlist(path)))
    seen = {word for pair in tally.confusions for word in pair if word is not None}
    if unlisted := sorted(seen - words.keys()):
        raise mismatch(path, "every label to be listed for -p", f"no {listing(unlisted)}")
    return list(words)
