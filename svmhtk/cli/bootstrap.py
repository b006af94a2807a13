"""svmhtk bootstrap: a recogniser from recordings and transcripts."""

import argparse

from svmhtk.cli.common import UsageError, input_entries, positive_int
from svmhtk.cli.label_options import add_label_options, label_finder
from svmhtk.cli.training_options import add_training_options, chosen_training, resumable
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.mlf import MLF_HEADER, format_mlf_entry
from svmhtk.formats.output import growing_output, require_writable
from svmhtk.formats.script import derived_name
from svmhtk.training.aligner import Alignment
from svmhtk.training.bootstrap import bootstrap
from svmhtk.training.lexicon import Lexicon
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS
from svmhtk.training.transcripts import read_transcribed

USAGE = "-S LIST -I WORDS.mlf --dict DICTIONARY -o MODEL [options]"
_MOST_STATES = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", dest="output", metavar="MODEL", help="the file to write")
    add_label_options(parser, "the words of each utterance")
    add("--dict", metavar="FILE", help="the pronunciations")
    add("--states", type=positive_int, metavar="N", help="of each HMM (3; 8 for whole words)")
    add("--silence", metavar="PHONE", help="the dictionary's phone for silence (sil)")
    add("--alignment", metavar="MLF", help="also write the final state alignment, for train")
    add_training_options(parser, str(SPEECH_FRAMES_PER_CLASS), "platt")


def run(args: argparse.Namespace) -> int:
    if not args.output or not args.dict:
        raise UsageError("-o MODEL and --dict DICTIONARY are required")
    if (args.states or 0) > _MOST_STATES:
        raise UsageError(f"--states: expected at most {_MOST_STATES}, found {args.states}")
    if args.alignment == args.output:
        raise UsageError("-o and --alignment name one file")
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
        model, alignments = bootstrap(utterances, lexicon, front_end, options, checkpoint)
        model.save(args.output)
    if args.alignment:
        _write_alignments(args.alignment, alignments)
    return 0


def _write_alignments(path: str, alignments: list[Alignment]) -> None:
    """Patterns match any folder, unless only their folders tell two utterances apart."""
    names = [alignment.utterance.entry.name for alignment in alignments]
    distinct = len({derived_name(name, "*", "lab") for name in names}) == len(set(names))
    with growing_output(path, MLF_HEADER) as append:
        for name, alignment in zip(names, alignments, strict=True):
            pattern = derived_name(name, "*" if distinct else None, "lab")
            append(format_mlf_entry(pattern, [alignment.labels()]))
