"""svmhtk bootstrap: a recogniser from recordings and transcripts."""

import argparse

from svmhtk.cli.common import UsageError, input_entries, positive_int
from svmhtk.cli.options.label import add_label_options, label_finder
from svmhtk.cli.options.training import (
    add_training_options,
    chosen_training,
    resumable,
    shared_training,
)
from svmhtk.corpus.transcripts import read_transcribed
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.mlf import MLF_HEADER, format_mlf_entry
from svmhtk.formats.output import growing_output, require_writable
from svmhtk.formats.script import derived_name
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.settings import FrontEnd
from svmhtk.hmm.phone_set import Lexicon
from svmhtk.recipes.best import FRAMES_PER_CLASS, USUAL_INGREDIENTS, train_best
from svmhtk.recipes.paper import first_alignments, train_as_published
from svmhtk.recognition.aligner import Aligner, Alignment
from svmhtk.training.options import KERNELS, MACHINES, SPEECH_FRAMES_PER_CLASS

USAGE = "-S LIST -I WORDS.mlf --dict DICTIONARY -o MODEL [options]"
_MOST_STATES = 100
_PAPER_FLAGS = (
    "machine",
    "kernel",
    "gamma",
    "cost",
    "beta",
    "search",
    "calibrate",
    "alpha",
    "kmce_epochs",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", metavar="MODEL", help="the file to write")
    add_label_options(parser, "the words of each utterance")
    add("--dict", metavar="FILE", help="the pronunciations")
    add("--states", type=positive_int, metavar="N", help="of each HMM (3; 8 for whole words)")
    add("--silence", metavar="PHONE", help="the dictionary's phone for silence (sil)")
    add("--alignment", metavar="MLF", help="also write the final state alignment, for train")
    add("--recipe", choices=("best", "paper"), help="(best; paper if a machine's option is given)")
    add(
        "--without",
        action="append",
        default=[],
        choices=USUAL_INGREDIENTS,
        help="of best; repeatable",
    )
    add("--noisy-copies", action="store_true", help="with best: also train on audio with noise")
    frames_default = f"{FRAMES_PER_CLASS} an epoch; {SPEECH_FRAMES_PER_CLASS} for paper"
    add_training_options(parser, frames_default, "platt")
    parser.set_defaults(machine=None, kernel=None)
    parser.epilog = "Of the machine's options, the best recipe takes --size, --epochs and --noise."


def run(args: argparse.Namespace) -> int:
    if not args.output or not args.dict:
        raise UsageError("-o MODEL and --dict DICTIONARY are required")
    if (args.states or 0) > _MOST_STATES:
        raise UsageError(f"--states: expected at most {_MOST_STATES}, found {args.states}")
    if args.alignment == args.output:
        raise UsageError("-o and --alignment name one file")
    if best := _wants_best(args):
        options = shared_training(args, FRAMES_PER_CLASS)
    else:
        args.machine, args.kernel = args.machine or MACHINES[0], args.kernel or KERNELS[0]
        options = chosen_training(args, SPEECH_FRAMES_PER_CLASS, "platt")
    entries = list(input_entries(args))
    inputs = [args.dict, *args.mlfs, *args.scripts, *args.configs, *(e.path for e in entries)]
    if args.alignment:
        require_writable(args.alignment, inputs)
    with resumable(args.output, inputs) as checkpoint:
        dictionary, finder = read_dictionary(args.dict), label_finder(args, "lab")
        utterances, front_end = read_transcribed(
            entries, finder, dictionary, args.config, options.threads, args.skip_bad
        )
        lexicon = Lexicon.from_dictionary(dictionary, args.states, args.silence)
        aligner = Aligner(lexicon, front_end, options.threads)
        alignments = first_alignments(utterances, aligner)
        if best:
            ingredients = {*USUAL_INGREDIENTS, *["noise"] * args.noisy_copies} - {*args.without}
            reader = FeatureReader.from_config(
                args.config, FrontEnd.from_config(Config(), front_end)
            )
            model, alignments = train_best(
                alignments, aligner, reader, ingredients, options, checkpoint
            )
        else:
            model, alignments = train_as_published(alignments, aligner, options, checkpoint)
        model.save(args.output)
    if args.alignment:
        _write_alignments(args.alignment, alignments)
    return 0


def _wants_best(args: argparse.Namespace) -> bool:
    given = [name for name in _PAPER_FLAGS if getattr(args, name) not in (None, False)]
    if given and args.recipe == "best":
        raise UsageError(f"--{given[0].replace('_', '-')} is for --recipe paper")
    best = not given and args.recipe != "paper"
    if (args.without or args.noisy_copies) and not best:
        raise UsageError("--without and --noisy-copies are for --recipe best")
    if best and args.epochs == 0:
        raise UsageError("--epochs: expected at least 1")
    return best


def _write_alignments(path: str, alignments: list[Alignment]) -> None:
    """Patterns match any folder, unless only their folders tell two utterances apart."""
    names = [alignment.utterance.entry.name for alignment in alignments]
    distinct = len({derived_name(name, "*", "lab") for name in names}) == len(set(names))
    with growing_output(path, header=[MLF_HEADER]) as append:
        for name, alignment in zip(names, alignments, strict=True):
            pattern = derived_name(name, "*" if distinct else None, "lab")
            append(format_mlf_entry(pattern, [alignment.labels()]))
