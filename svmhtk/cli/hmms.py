"""svmhtk hmms: the files that HVite needs beside the scores."""

import argparse

from svmhtk.acoustic.storage import load_model
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.errors import UsageError
from svmhtk.interop.hvite import hvite_files, require_fit_for_hvite, write_hvite_files

EXAMPLE = "model.svmhtk -M scores"
USAGE = "MODEL -M DIR"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.text("-M DIR", "the folder for hmmdefs, hmmlist, hvite.conf and hvite.args", dest="folder")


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
