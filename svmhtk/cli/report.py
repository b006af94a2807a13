"""svmhtk report: one HTML page on an experiment."""

import argparse

from svmhtk.acoustic.storage import load_model
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.comparison import add_comparison_options, chosen_mask, chosen_matching
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import label_finder
from svmhtk.cli.options.resources import add_threads_option, chosen_resources
from svmhtk.cli.options.standard import listed_entries
from svmhtk.cli.reporting import log
from svmhtk.corpus.label_finder import LabelFinder
from svmhtk.corpus.utterances import read_references
from svmhtk.errors import UsageError, mismatch
from svmhtk.evaluation.comparison import compare_files, level_systems
from svmhtk.evaluation.html_report import ModelReliability, format_page
from svmhtk.evaluation.reliability import measure_reliability
from svmhtk.recognition.system import ModelSystem
from svmhtk.storage.output import write_lines

EXAMPLE = "-I test.mlf -o report.html baseline.mlf new.mlf"
USAGE = "-I REFERENCE.mlf -o PAGE.html [options] BASELINE.mlf [OTHER.mlf ...]"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o PAGE", "the HTML file to write", dest="output")
    add.text("--title TEXT", "the title of the page", default="Recognition results")
    add_comparison_options(add)
    add.switch("--strict", "count references that no system has as deleted")
    add.input("--model MODEL", "show the reliability of its posteriors, on the files of -S")
    add.input("--dict FILE", "with --model: the pronunciation dictionary", once=True)
    add_sample_rate_option(add)
    add_threads_option(add)


def run(args: argparse.Namespace) -> int:
    """Score each system on the same utterances, and write the page."""
    if not args.output or not args.arguments:
        raise UsageError("expected -o PAGE and at least one recognised MLF")
    if not bool(args.model) == bool(args.dict) == bool(args.scripts):
        raise UsageError("--model, --dict and -S go together")
    args.files.reads(*args.arguments)
    finder, matching = label_finder(args, entries=()), chosen_matching(args)
    systems = {
        path: compare_files([path], finder, matching, strict=args.strict) for path in args.arguments
    }
    for tally in systems.values():
        for sentence in tally.sentences:
            args.files.reads(*finder.paths(sentence.recognised_name))
    notes = level_systems(systems, strict=args.strict)
    for note in notes:
        log.warning("%s", note)
    reliability = _reliability(args, finder) if args.model else None
    page = format_page(
        systems,
        title=args.title,
        notes=notes,
        speaker_mask=chosen_mask(args),
        reliability=reliability,
    )
    write_lines(args.output, page)
    return 0


def _reliability(args: argparse.Namespace, finder: LabelFinder) -> ModelReliability:
    model, resources = load_model(args.model), chosen_resources(args)
    system = ModelSystem(model, args.model, args.config, scoring=model.posterior_options())
    entries = list(listed_entries(args))
    if not entries:
        raise mismatch(args.scripts[0], "at least one file name", "an empty list")
    dictionary = system.read_dictionary(args.dict, "loop")
    args.files.reads(*(path for entry in entries for path in finder.paths(entry.name)))
    utterances = read_references(
        entries, finder, dictionary, read_features=system.reader.read, resources=resources
    )
    bins = measure_reliability(system, utterances, dictionary, resources=resources)
    return ModelReliability(args.model, bins)
