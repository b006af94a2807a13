"""svmhtk classify: svm-predict."""

import argparse
from collections.abc import Iterator

import numpy as np

from svmhtk.acoustic.classification import Predictions, classify
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import MARGIN_METHODS
from svmhtk.cli.common import UsageError, add_threads_option, exact_arguments, log, print_lines
from svmhtk.cli.options.scoring import add_posterior_options, chosen_options, given_options
from svmhtk.errors import listing, mismatch
from svmhtk.formats.output import require_writable, write_lines
from svmhtk.formats.tables import read_table
from svmhtk.formats.text import quote
from svmhtk.runtime import parallel

USAGE = "MODEL TABLE [-o FILE] [--posteriors] [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", metavar="FILE", help="write each row's label")
    add("--posteriors", action="store_true", help="choose by posterior, and write those too")
    add("--label-column", metavar="N", help="of CSV: from 1, 'last', a name or 'none' (1)")
    add_threads_option(parser)
    add_posterior_options(parser, "with --posteriors (the model may hold other defaults)")


def run(args: argparse.Namespace) -> int:
    model_path, table_path = exact_arguments(args, "MODEL", "TABLE")
    if (given := given_options(args)) and not args.posteriors:
        raise UsageError(f"--{next(iter(given)).replace('_', '-')} needs --posteriors")
    if args.label_column == "none" and not args.output:
        raise UsageError("--label-column none needs -o FILE")
    if args.output:
        require_writable(args.output, [model_path, table_path])
    model, options = AcousticModel.load(model_path), None
    model.require_no_projection(model_path, "a table")
    if args.posteriors:
        options = chosen_options(args, model.scoring)
        model.require_support_for(options, model_path)
        if options.method in MARGIN_METHODS:
            raise mismatch(model_path, "a --method that gives posteriors", options.method)
    table = read_table(table_path, args.label_column)
    predictions = classify(model, table, options, parallel.thread_count(args.threads))
    names = table.spellings(model.classes, model.class_labels)
    if args.output:
        write_lines(args.output, _lines(predictions, names))
    if table.labels is not None:
        if unknown := sorted(set(table.labels) - set(names)):
            log.warning("labels that the model lacks count as wrong: %s", listing(unknown))
        pairs = zip(predictions.columns.tolist(), table.labels, strict=True)
        right, rows = sum(names[column] == label for column, label in pairs), len(table.labels)
        print_lines([f"Accuracy = {100 * right / rows:g}% ({right}/{rows}) (classification)"])
    return 0


def _lines(predictions: Predictions, names: list[str]) -> Iterator[str]:
    if predictions.posteriors is None:
        yield from (names[column] for column in predictions.columns)
        return
    names = [quote(name, octal=False) if len(name.split()) > 1 else name for name in names]
    yield " ".join(["labels", *names])
    for column, row in zip(predictions.columns, predictions.posteriors, strict=True):
        yield " ".join([names[column], *np.char.mod("%g", row)])
