"""svmhtk info: summarise files."""

import argparse

from svmhtk.cli.common import input_entries, print_lines
from svmhtk.evaluation.file_summaries import summarise

USAGE = "[-C CONFIG] FILE ..."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A FILE is a model, an HTK parameter file, an MMF or audio."


def run(args: argparse.Namespace) -> int:
    for entry in input_entries(args):
        rows = summarise(entry, args.config)
        print_lines([entry.name, *(f"  {name + ':':18}{value}" for name, value in rows.items())])
    return 0
