"""svmhtk report: one HTML page on an experiment."""

import argparse

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import ModelInput
from svmhtk.cli.common import UsageError, add_threads_option, all_arguments, log
from svmhtk.cli.options.comparison import add_comparison_options, compare_files
from svmhtk.cli.options.label import label_finder
from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.corpus.transcripts import read_references
from svmhtk.errors import listing, mismatch
from svmhtk.evaluation.html_report import format_page
from svmhtk.evaluation.posterior_plot import frame_reliability, posterior_scorer
from svmhtk.evaluation.reliability import Reliability
from svmhtk.evaluation.tally import Tally
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.output import require_writable, write_lines
from svmhtk.formats.script import parse_entry
from svmhtk.hmm.contexts import expand_contexts
from svmhtk.runtime import parallel

USAGE = "-I REFERENCE.mlf -o PAGE.html [options] BASELINE.mlf [OTHER.mlf ...]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", metavar="PAGE", help="the file to write")
    add("--title", default="Recognition results", help="of the page")
    add_comparison_options(parser)
    add("--strict", action="store_true", help="count references that no system has as deleted")
    add("--model", help="show the reliability of its posteriors, on the files of -S")
    add("--dict", metavar="FILE", help="with --model: the pronunciations")
    add_threads_option(parser)


def run(args: argparse.Namespace) -> int:
    if not args.output or not args.arguments:
        raise UsageError("expected -o PAGE and at least one recognised MLF")
    if not bool(args.model) == bool(args.dict) == bool(args.scripts):
        raise UsageError("--model, --dict and -S go together")
    inputs = [*args.arguments, *args.mlfs, *args.scripts, *args.configs, args.model, args.dict]
    require_writable(args.output, inputs)
    finder = label_finder(args, "lab")
    systems, notes = _on_the_same_utterances(args, finder)
    for note in notes:
        log.warning("%s", note)
    reliability = (args.model, _reliability(args, finder)) if args.model else None
    write_lines(args.output, format_page(args.title, systems, notes, args.mask, reliability))
    return 0


def _on_the_same_utterances(
    args: argparse.Namespace, finder: LabelFinder
) -> tuple[dict[str, Tally], list[str]]:
    """An utterance that only some systems have counts as deleted for the others."""
    tallies = {
        path: compare_files(args, finder.index, [path], args.strict) for path in args.arguments
    }
    every = {s.reference_name: s for tally in tallies.values() for s in tally.sentences}
    notes = []
    if not args.strict and (
        left := set.intersection(*(set(t.unrecognised) for t in tallies.values()))
    ):
        names = listing(sorted(left), 3)
        notes.append(f"Left out, since no system has them: {len(left)} references ({names}).")
    for path, tally in tallies.items():
        own = {sentence.reference_name for sentence in tally.sentences}
        if len(own) < len(tally.sentences):
            raise mismatch(
                path, "each utterance once", f"{len(tally.sentences) - len(own)} repeats"
            )
        if lacking := [name for name in every if name not in own]:
            notes.append(f"Counted as deleted for {path}, which lacks them: {listing(lacking, 3)}.")
        for name in lacking:
            tally.add(every[name].all_deleted())
    return tallies, notes


def _reliability(args: argparse.Namespace, finder: LabelFinder) -> Reliability:
    model, threads = AcousticModel.load(args.model), parallel.thread_count(args.threads)
    entries = [parse_entry(*argument) for argument in all_arguments(args, len(args.arguments))]
    if not entries:
        raise mismatch(args.scripts[0], "at least one file name", "an empty list")
    dictionary = read_dictionary(args.dict)
    dictionary = expand_contexts(dictionary, model.topology.physical_of, args.config)
    reader = ModelInput(model, args.config)
    utterances = read_references(entries, finder, dictionary, reader, threads)
    return frame_reliability(posterior_scorer(model, args.model), utterances, dictionary, threads)
