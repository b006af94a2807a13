"""svmhtk tune: a model's scoring and decoding defaults, from development data."""

import argparse
import dataclasses
import tempfile

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import ModelInput
from svmhtk.cli.common import UsageError, add_threads_option, finite, input_entries, print_lines
from svmhtk.cli.options.label import add_equivalence_option, add_label_options, label_finder
from svmhtk.cli.options.scoring import add_scoring_options, chosen_options
from svmhtk.corpus.transcripts import read_references
from svmhtk.decoding.search_network import build_network
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.output import require_writable
from svmhtk.formats.slf import read_slf
from svmhtk.hmm.contexts import expand_contexts
from svmhtk.runtime import parallel
from svmhtk.training.tuning.development_set import DevelopmentSet
from svmhtk.training.tuning.tuner import Tuner, tunable

USAGE = "MODEL -S LIST -I WORDS.mlf -w NETWORK --dict DICTIONARY -o MODEL2 [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    if not (args.output and args.network and args.dict):
        raise UsageError("-o MODEL2, -w NETWORK and --dict DICTIONARY are required")
    entries = list(input_entries(args, "MODEL"))
    inputs = [args.network, args.dict, args.hmmlist, *args.mlfs, *args.scripts, *args.configs]
    require_writable(args.output, [*inputs, *(entry.path for entry in entries)])
    model = _as_asked(AcousticModel.load(args.arguments[0]), args)
    topology = model.topology
    if args.hmmlist:
        topology = topology.under_list(read_hmmlist(args.hmmlist))
    dictionary, lattice = read_dictionary(args.dict), read_slf(args.network)
    dictionary = expand_contexts(dictionary, topology.physical_of, args.config)
    network = build_network(lattice, dictionary, topology)
    threads = parallel.thread_count(args.threads)
    reader, finder = ModelInput(model, args.config), label_finder(args, "lab")
    utterances = read_references(entries, finder, dictionary, reader, threads)

    settings = tunable(model, bool(network.link_scores.any()))
    free = {name for name in settings if getattr(args, name) is None}
    with tempfile.TemporaryFile() as spool:
        development = DevelopmentSet(
            *(model, utterances, network, threads, args.equivalences),
            spool=spool if "slope" in free else None,
        )
        tuner = Tuner(development, free)
        before, found = tuner.as_given(), tuner.search()
    best = found if found.errors <= before.errors else before
    best.applied_to(model).save(args.output)
    print_lines([f"Before: {before}", f"Tuned:  {best}"])
    return 0


def _as_asked(model: AcousticModel, args: argparse.Namespace) -> AcousticModel:
    scoring = chosen_options(args, model.scoring)
    model.require_support_for(scoring, args.arguments[0])
    weights = {name: getattr(args, name) for name in ("penalty", "grammar_scale")}
    given = {name: value for name, value in weights.items() if value is not None}
    return dataclasses.replace(model, scoring=scoring, **given)
