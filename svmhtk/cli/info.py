"""svmhtk info: summarise files."""

import argparse

from svmhtk.bundled import model_path
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.reporting import print_lines
from svmhtk.evaluation.file_summaries import summarise

EXAMPLE = "model.svmhtk"
NOTE = "A FILE is a model, an HTK parameter file, an MMF or audio."
USAGE = "[-C CONFIG] FILE ..."


def run(args: argparse.Namespace) -> int:
    """Print each file's name, and its summary under that."""
    for entry in input_entries(args):
        rows = summarise(entry._replace(path=model_path(entry.path)), args.config)
        lines = [f"  {name + ':':18}{value}" for name, value in rows.items()]
        print_lines([entry.name, *lines])
    return 0
