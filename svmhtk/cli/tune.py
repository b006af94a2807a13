"""svmhtk tune: a model's scoring and decoding defaults, from development data."""

import argparse
from dataclasses import replace

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.model_input import ModelInput
from svmhtk.acoustic.scorer import Scorer
from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.cli.options.label import add_equivalence_option, add_label_options, label_finder
from svmhtk.cli.options.resources import add_threads_option, chosen_resources
from svmhtk.cli.options.scoring import add_scoring_options, chosen_scoring
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.options.values import (
    finite,
)
from svmhtk.cli.reporting import print_lines
from svmhtk.corpus.transcripts import read_references
from svmhtk.errors import UsageError
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.output import require_writable
from svmhtk.formats.slf import read_slf
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.training.tuning.tuner import SETTINGS, tune

USAGE = "MODEL -S LIST -I WORDS.mlf -w NETWORK --dict DICTIONARY -o MODEL2 [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add("-o", dest="output", metavar="MODEL2", help="the file to write, which may be MODEL")
    add_label_options(parser, "the references")
    add_equivalence_option(parser)
    add("-w", dest="network", metavar="NETWORK", help="the word network, in SLF")
    add("--dict", metavar="FILE", help="the pronunciations")
    add("--hmmlist", metavar="FILE", help="logical names other than the model's")
    add("-p", "--penalty", type=finite, metavar="P", help="keep this penalty")
    add("-s", "--grammar-scale", type=finite, metavar="S", help="keep this grammar scale")
    add_threads_option(parser)
    add_scoring_options(parser, "scoring (a value that is given is kept, not searched)")


def run(args: argparse.Namespace) -> int:
    """Search for the best settings, and write the model with those as its defaults."""
    if not (args.output and args.network and args.dict):
        raise UsageError("-o MODEL2, -w NETWORK and --dict DICTIONARY are required")
    entries = list(input_entries(args, "MODEL"))
    inputs = [args.network, args.dict, args.hmmlist, *args.mlfs, *args.scripts, *args.configs]
    require_writable(args.output, inputs + [entry.path for entry in entries])

    path = args.arguments[0]
    model = _with_given_settings(load_model(path), args)
    listed = read_hmmlist(args.hmmlist) if args.hmmlist else None
    source = ModelSource(Scorer(model, source=path), topology=model.topology.under_list(listed))
    dictionary = read_dictionary(args.dict)
    recogniser = Recogniser(source, dictionary, read_slf(args.network), config=args.config)
    resources = chosen_resources(args)
    reader = ModelInput(model, args.config)
    utterances = read_references(
        entries, label_finder(args), dictionary, reader=reader, resources=resources
    )

    fixed = [name for name in SETTINGS if getattr(args, name) is not None]
    before, best = tune(
        recogniser, utterances, resources, fixed=fixed, equivalences=args.equivalences
    )
    save_model(best.applied_to(model), args.output)
    print_lines([f"Before: {before}", f"Tuned:  {best}"])
    return 0


def _with_given_settings(model: AcousticModel, args: argparse.Namespace) -> AcousticModel:
    model = replace(model, scoring=chosen_scoring(args, model.scoring))
    if args.penalty is not None:
        model = replace(model, penalty=args.penalty)
    if args.grammar_scale is not None:
        model = replace(model, grammar_scale=args.grammar_scale)
    return model
