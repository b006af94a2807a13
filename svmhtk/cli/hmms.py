"""svmhtk hmms: the files that HVite needs beside the scores."""

import argparse

from svmhtk.acoustic.model import AcousticModel
from svmhtk.cli.common import UsageError, exact_arguments
from svmhtk.interop.hvite import require_fit_for_hvite, write_hvite_files

USAGE = "MODEL -M DIR"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-M", dest="folder", metavar="DIR", help="for hmmdefs, hmmlist, hvite.conf and hvite.args"
    )


def run(args: argparse.Namespace) -> int:
    (path,) = exact_arguments(args, "MODEL")
    if not args.folder:
        raise UsageError("-M DIR is required")
    model = AcousticModel.load(path)
    require_fit_for_hvite(model, path, args.folder)
    write_hvite_files(model, args.folder)
    return 0
