"""svmhtk classify: svm-predict."""

import argparse

from svmhtk.acoustic.classification import classify
from svmhtk.acoustic.posteriors.options import MARGIN_METHODS
from svmhtk.acoustic.storage import load_model
from svmhtk.cli.options.data import read_rows
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import add_threads_option, chosen_resources
from svmhtk.cli.options.scoring import add_posterior_options, chosen_scoring, refuse_scoring
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.reporting import log, print_lines
from svmhtk.errors import UsageError, listing, mismatch
from svmhtk.formats.tables import read_table
from svmhtk.storage.output import write_lines

EXAMPLE = "model.svmhtk test.csv -o labels"
USAGE = "MODEL TABLE [-o FILE] [--posteriors] [options]"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o FILE", "write each row's label here", dest="output")
    add.switch("--posteriors", "choose the class by its posterior, and write the posteriors too")
    add.text("--label-column N", "the CSV column of labels: a number, 'last', a name or 'none' (1)")
    add_threads_option(add)
    add_posterior_options(add)


def run(args: argparse.Namespace) -> int:
    """Classify the rows, and print the accuracy if they have labels."""
    model_path, table_path = exact_arguments(args, "MODEL", "TABLE")
    if not args.posteriors:
        refuse_scoring(args, needed="--posteriors")
    if args.label_column == "none" and not args.output:
        raise UsageError("--label-column none needs -o FILE")
    args.files.reads(model_path, table_path)
    model = load_model(model_path).require_expansion(model_path, "classify")
    model.require_single_frames(model_path, purpose="a table")
    options = None
    if args.posteriors:
        options = chosen_scoring(args, model.scoring)
        model.require_support_for(options, model_path)
        if options.method in MARGIN_METHODS:
            raise mismatch(model_path, "a --method that gives posteriors", options.method)

    if model.normalisation.source == "none":  # so it takes the rows as they are
        table = read_table(table_path, args.label_column)
    else:
        table, _ = read_rows(args, table_path)
    predictions = classify(model, table, options, chosen_resources(args))
    if args.output:
        write_lines(args.output, predictions.lines())
    if table.labels is not None:
        if unknown := sorted(set(table.labels) - set(predictions.names)):
            log.warning("labels that the model lacks count as wrong: %s", listing(unknown))
        right, rows = predictions.count_right(table.labels), len(table.labels)
        print_lines([f"Accuracy = {100 * right / rows:g}% ({right}/{rows}) (classification)"])
    return 0
