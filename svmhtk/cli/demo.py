"""svmhtk demo: the whole job, on bundled synthetic speech."""

import argparse
import os
import shlex
import tempfile
import zipfile
from importlib.resources import files

from svmhtk.cli.main import main
from svmhtk.cli.reporting import print_lines
from svmhtk.errors import UsageError, mismatch

EXAMPLE = "digits"
NOTE = "The speech is Spanish connected digits, synthesised with espeak-ng."
USAGE = "[FOLDER]    (default: a new temporary folder, which is kept)"

_STEPS = {
    "Train 54 classes and 1431 machines from recordings and transcripts.": (
        "bootstrap --recipe paper -S train.scp -I train.mlf --dict dict -o digits.svmhtk"
    ),
    "Compile the grammar.": "grammar loop.gram loop.slf",
    "Score voices that training never heard, and write the files for HVite.": (
        "score digits.svmhtk -S test.scp -l scores"
    ),
    "Decode those files. HVite takes the same arguments.": (
        "decode -C scores/hvite.conf -H scores/hmmdefs -S scores/scores.scp {weights} "
        "-l '*' -i recognised.mlf -w loop.slf dict scores/hmmlist"
    ),
    "Count the errors.": "results -I test.mlf scores/hmmlist recognised.mlf",
}


def run(args: argparse.Namespace) -> int:
    """Unpack the speech, run each step on it, and print the commands."""
    if len(args.arguments) > 1 or args.scripts or args.configs:
        raise UsageError("expected at most a FOLDER")
    folder = args.arguments[0] if args.arguments else tempfile.mkdtemp(prefix="svmhtk-demo-")
    if os.path.exists(folder) and os.listdir(folder):
        raise mismatch(folder, "a new or empty folder", "files that could be overwritten")
    with (files("svmhtk") / "demo.zip").open("rb") as file, zipfile.ZipFile(file) as archive:
        archive.extractall(folder)
    commands = [f"cd {shlex.quote(os.path.abspath(folder))}"]
    print_lines([f"Synthetic Spanish digits, made with espeak-ng, are in {folder}"])
    origin = os.getcwd()
    os.chdir(folder)
    try:
        for purpose, step in _STEPS.items():
            if "{weights}" in step:
                with open("scores/hvite.args") as weights:
                    step = step.format(weights=weights.read().strip())
            commands.append(f"svmhtk {step}")
            print_lines(["", f"# {purpose}", commands[-1]])
            status = main(shlex.split(step))
            if status != 0:
                return status
    finally:
        os.chdir(origin)
    print_lines(["", "The speech is synthetic. To repeat each step:", "", *commands])
    return 0
