"""svmhtk results: HResults."""

import argparse

from svmhtk.cli.options.comparison import add_comparison_options, chosen_mask, chosen_matching
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.standard import all_arguments
from svmhtk.cli.options.values import plain_text, positive_int
from svmhtk.cli.reporting import log, print_lines
from svmhtk.errors import UsageError, listing
from svmhtk.evaluation.comparison import compare_files
from svmhtk.evaluation.hresults_layout import Layout, format_report, read_matrix_words
from svmhtk.evaluation.nist_layout import format_nist_report

USAGE = "-I REFERENCE.mlf [options] WORDLIST (RECOGNISED ... | -S LIST)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add_comparison_options(parser)
    add("-f", dest="by_file", action="store_true", help="print a line for each file")
    add("-t", dest="aligned", action="store_true", help="print each wrong sentence, aligned")
    add("-p", dest="matrix", action="store_true", help="print a confusion matrix of WORDLIST")
    add("-h", dest="nist_layout", action="store_true", help="print a table in NIST's manner")
    add("-a", dest="sentence_label", type=plain_text, default="SENT", metavar="X", help="for SENT")
    add("-b", dest="word_label", type=plain_text, default="WORD", metavar="X", help="for WORD")
    add("-m", "-j", dest="most", type=positive_int, metavar="N", help="only the first N hypotheses")
    add("--strict", action="store_true", help="count references with no hypothesis as deleted")


def run(args: argparse.Namespace) -> int:
    """Count the errors, and print them as HResults does."""
    paths = [path for path, _ in all_arguments(args, skip=1)]
    if not args.arguments or not paths:
        raise UsageError("expected WORDLIST and the recognised MLF or label files")
    if args.strict and args.most:
        raise UsageError("--strict counts every reference, and -m only some: give one of them")
    matching = chosen_matching(args)
    tally = compare_files(
        paths, label_finder(args, entries=()), matching, strict=args.strict, most=args.most
    )
    layout = Layout(
        aligned=args.aligned,
        by_file=args.by_file,
        speaker_mask=chosen_mask(args),
        matrix_words=read_matrix_words(args.arguments[0], tally, matching) if args.matrix else None,
        sentence_label=args.sentence_label,
        word_label=args.word_label,
        was_cut_short=len(tally.sentences) == args.most,
    )
    if tally.unrecognised and not layout.was_cut_short:
        fate = "counted as deleted" if args.strict else "left out (--strict counts them)"
        message = "no hypothesis for %d of the reference utterances, %s: %s"
        log.warning(message, len(tally.unrecognised), fate, listing(tally.unrecognised))
    references = args.mlfs or [args.label_folder or ""]
    report = format_nist_report if args.nist_layout else format_report
    print_lines(report(tally, layout, references=references, recognised=paths))
    return 0
