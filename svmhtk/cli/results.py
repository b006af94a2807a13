"""svmhtk results: HResults."""

import argparse

from svmhtk.cli.options.comparison import add_comparison_options, chosen_mask, chosen_matching
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.standard import all_arguments
from svmhtk.cli.options.values import positive_int
from svmhtk.cli.reporting import log, print_lines
from svmhtk.errors import UsageError, listing
from svmhtk.evaluation.comparison import compare_files
from svmhtk.evaluation.hresults_layout import Layout, format_report, read_matrix_words
from svmhtk.evaluation.nist_layout import format_nist_report

EXAMPLE = "-I test.mlf /dev/null out.mlf"
USAGE = "-I REFERENCE.mlf [options] WORDLIST (RECOGNISED ... | -S LIST)"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add_comparison_options(add)
    add.switch("-f", "print a line for each file", dest="by_file")
    add.switch("-t", "print each wrong sentence, aligned with its reference", dest="aligned")
    add.switch("-p", "print a confusion matrix of WORDLIST", dest="matrix")
    add.switch("-h", "print the results in NIST's layout", dest="nist_layout")
    add.text("-a X", "print X in place of SENT", dest="sentence_label", default="SENT")
    add.text("-b X", "print X in place of WORD", dest="word_label", default="WORD")
    add.value("-m -j N", positive_int, "score only the first N hypotheses", dest="most")
    add.switch("--strict", "count references with no hypothesis as deleted")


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
