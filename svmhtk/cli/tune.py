"""svmhtk tune: a model's scoring and decoding defaults, from development data."""

import argparse

from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.acoustic.storage import save_model
from svmhtk.cli.options.hmms import add_mmf_option
from svmhtk.cli.options.label import add_equivalence_option, add_label_options, label_finder
from svmhtk.cli.options.resources import add_threads_option, chosen_resources
from svmhtk.cli.options.sample_rate import add_sample_rate_option
from svmhtk.cli.options.scoring import add_scoring_options, refuse_scoring
from svmhtk.cli.options.speakers import add_speaker_options, chosen_speakers
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.options.system import chosen_model_system
from svmhtk.cli.options.values import InputFile, OutputFile, finite
from svmhtk.cli.reporting import print_lines
from svmhtk.corpus.utterances import TranscribedUtterance, read_references
from svmhtk.errors import UsageError
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.script import Entry
from svmhtk.formats.slf import read_slf
from svmhtk.recognition.adaptation import first_pass_of
from svmhtk.recognition.recogniser import Recogniser, kind_of
from svmhtk.recognition.system import HtkSystem, System
from svmhtk.training.tuning.on_lattices import tune_on_lattices
from svmhtk.training.tuning.tuned_model import tune_model
from svmhtk.training.tuning.tuner import SETTINGS

USAGE = (
    "(MODEL -o MODEL2 | -H MMF --hmmlist FILE) (-w NETWORK | --lm ARPA)\n"
    "       -S LIST -I WORDS.mlf --dict DICTIONARY [options]"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add(
        "-o",
        dest="output",
        type=OutputFile,
        metavar="MODEL2",
        help="the file to write, which may be MODEL",
    )
    add_label_options(parser, "the references")
    add_equivalence_option(parser)
    add("-w", dest="network", type=InputFile, metavar="NETWORK", help="the word network, in SLF")
    add("--lm", type=InputFile, metavar="ARPA", help="an n-gram, plain or gzipped, in place of -w")
    add(
        "--on-lattices",
        action="store_true",
        help="search only -s and -p, on the lattices of one or two decodes, as --lm and -H do",
    )
    add_mmf_option(parser, "tune these HMMs")
    add("--dict", type=InputFile, metavar="FILE", help="the pronunciations")
    add("--hmmlist", type=InputFile, metavar="FILE", help="logical names other than the model's")
    add("-p", "--penalty", type=finite, metavar="P", help="keep this penalty")
    add("-s", "--grammar-scale", type=finite, metavar="S", help="keep this grammar scale")
    add_sample_rate_option(parser)
    add_threads_option(parser)
    add_speaker_options(parser)
    add_scoring_options(parser, "scoring (a value that is given is kept, not searched)")


def run(args: argparse.Namespace) -> int:
    """Search for the best settings, and write the model with those as its defaults."""
    _check_usage(args)
    resources, fixed = chosen_resources(args), _given(args)
    if args.mmfs:
        entries = list(input_entries(args))
        recogniser, utterances = _task(
            args, HtkSystem(args.mmfs, args.hmmlist, args.config), entries
        )
        found: tuple[object, object] = tune_on_lattices(
            recogniser, utterances, resources, fixed=fixed, equivalences=args.equivalences
        )
    else:
        # The model is not declared as an input: it is the one that an output may replace.
        entries = list(input_entries(args, "MODEL"))
        system = chosen_model_system(args, args.arguments[0], hmmlist=args.hmmlist)
        model, found = tune_model(
            system,
            *_task(args, system, entries),
            resources,
            fixed=fixed,
            equivalences=args.equivalences,
            on_lattices=args.on_lattices,
        )
        save_model(model.with_rate_from(args.config), args.output)
    print_lines([f"Before: {found[0]}", f"Tuned:  {found[1]}"])
    return 0


def _check_usage(args: argparse.Namespace) -> None:
    if args.network and args.lm:
        raise UsageError("give either -w NETWORK or --lm ARPA")
    if not args.mmfs:
        if not (args.output and (args.network or args.lm) and args.dict):
            raise UsageError(
                "-o MODEL2, -w NETWORK and --dict DICTIONARY are required (or --lm ARPA for -w)"
            )
        return
    refuse_scoring(args, needed="a MODEL")
    if args.speakers or args.speaker_mask:
        raise UsageError("--speakers and --speaker-mask need a MODEL")
    if args.output:
        raise UsageError("with -H the settings are only printed, so -o has no use")
    if not (args.hmmlist and (args.network or args.lm) and args.dict):
        raise UsageError("-H needs --hmmlist, --dict, and -w or --lm")


def _task(
    args: argparse.Namespace, system: System, entries: list[Entry]
) -> tuple[Recogniser, list[TranscribedUtterance]]:
    """Return the recogniser that the search starts from, and the utterances with their words."""
    language = ArpaFile.read(args.lm) if args.lm else read_slf(args.network)
    settings = system.suitable_settings(kind_of(language))
    settings = settings.weighted(grammar_scale=args.grammar_scale, penalty=args.penalty)
    recogniser, resources = system.recogniser(args.dict, language, settings), chosen_resources(args)
    reader: FeatureSource = system.reader
    if speakers := chosen_speakers(args):
        reader = system.adapter(first_pass_of(recogniser)).for_list(
            speakers, whole_list=entries, wanted=entries, resources=resources
        )
    finder = label_finder(args, entries)
    return recogniser, read_references(
        entries, finder, recogniser.dictionary, read_features=reader.read, resources=resources
    )


def _given(args: argparse.Namespace) -> list[str]:
    return [name for name in SETTINGS if getattr(args, name) is not None]
