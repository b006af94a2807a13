"""svmhtk hmms: the files that HVite needs beside the scores."""

import argparse

from svmhtk.acoustic.storage import load_model
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.options.values import plain_text
from svmhtk.errors import UsageError
from svmhtk.interop.hvite import hvite_files, require_fit_for_hvite, write_hvite_files

USAGE = "MODEL -M DIR"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    parser.add_argument(
        "-M",
        dest="folder",
        type=plain_text,
        metavar="DIR",
        help="for hmmdefs, hmmlist, hvite.conf and hvite.args",
    )


def run(args: argparse.Namespace) -> int:
    """Write the model's pass-through HMMs, with their list and settings."""
    (path,) = exact_arguments(args, "MODEL")
    if not args.folder:
        raise UsageError("-M DIR is required")
    args.files.reads(path)
    args.files.writes(hvite_files(args.folder), role="a file for HVite")
    scorer = load_model(path).scorer(source=path)
    require_fit_for_hvite(scorer, path, args.folder)
    write_hvite_files(scorer, args.folder)
    return 0
