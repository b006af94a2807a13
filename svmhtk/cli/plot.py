"""svmhtk plot: an utterance's posteriors under its decoded words, or an alignment."""

import argparse

from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.options.values import PICTURE_FORMATS, finite, picture_format
from svmhtk.errors import UsageError
from svmhtk.evaluation.alignment_plot import plot_alignment
from svmhtk.evaluation.posterior_plot import plot_posteriors
from svmhtk.formats.script import Entry
from svmhtk.formats.slf import read_slf
from svmhtk.recognition.system import ModelSystem
from svmhtk.storage.output import atomic_output

EXAMPLE = "aligned/one.TextGrid recordings/one.wav -o one.png"
USAGE = (
    "MODEL FILE [-w NETWORK --dict DICTIONARY] -o PICTURE [options]\n"
    "   or: svmhtk plot NAME.TextGrid RECORDING -o PICTURE [--seconds FROM TO]"
)


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output(
        "-o PICTURE", f"the file to write, ending in {', '.join(PICTURE_FORMATS)}", dest="output"
    )
    add.input("-w NETWORK", "decode with this word network, and draw the words", dest="network")
    add.input("--dict FILE", "with -w: the pronunciation dictionary", once=True)
    add_sample_rate_option(add)
    add.switch("--states", "draw a row for each state, not for each HMM")
    add.value("--seconds FROM TO", finite, "draw only this stretch of time", nargs=2)


def run(args: argparse.Namespace) -> int:
    """Draw one file, and write the picture."""
    entry, *others = input_entries(args, "MODEL")
    if others:
        raise UsageError(f"expected one FILE, found {1 + len(others)}")
    file_format = picture_format(args.output)
    if bool(args.network) != bool(args.dict):
        raise UsageError("-w and --dict go together")
    path = args.arguments[0]
    args.files.reads(path)
    if path.lower().endswith(".textgrid"):
        if args.network or args.states:
            raise UsageError("-w, --dict and --states are for a MODEL")
        picture = plot_alignment(path, entry.path, seconds=args.seconds, file_format=file_format)
    else:
        picture = _posteriors(args, entry, file_format)
    with atomic_output(args.output) as file:
        file.write(picture)
    return 0


def _posteriors(args: argparse.Namespace, entry: Entry, file_format: str) -> bytes:
    system = ModelSystem.load(args.arguments[0], args.config)
    features = system.reader.read(entry)
    recogniser = system.recogniser(args.dict, read_slf(args.network)) if args.network else None
    return plot_posteriors(
        system.model.scorer(system.model.posterior_options(), system.name),
        entry,
        features,
        recogniser=recogniser,
        seconds=args.seconds,
        by_state=args.states,
        file_format=file_format,
    )
