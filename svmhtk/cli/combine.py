"""svmhtk combine: one tied-state model from several."""

import argparse

from svmhtk.acoustic.combination import combined
from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.bundled import model_path
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.standard import all_arguments
from svmhtk.errors import UsageError

EXAMPLE = "first.svmhtk second.svmhtk -o both.svmhtk"
USAGE = "MODEL MODEL ... -o MODEL2"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o MODEL2", "the model file to write", dest="output")


def run(args: argparse.Namespace) -> int:
    """Read the models, and write their mean."""
    paths = [path for path, _ in all_arguments(args)]
    if len(set(paths)) < 2 or not args.output:
        raise UsageError("two or more models and -o MODEL2 are required")
    args.files.reads(*map(model_path, paths))
    save_model(combined({path: load_model(path) for path in paths}), args.output)
    return 0
