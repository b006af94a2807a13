"""svmhtk tune: a model's scoring and decoding defaults, from development data."""

import argparse

from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.acoustic.storage import save_model
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import add_equivalence_option, add_label_options, label_finder
from svmhtk.cli.options.resources import add_threads_option, chosen_resources
from svmhtk.cli.options.scoring import add_scoring_options, refuse_scoring
from svmhtk.cli.options.speakers import add_speaker_options, chosen_speakers
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.options.system import chosen_model_system
from svmhtk.cli.options.values import finite
from svmhtk.cli.reporting import print_lines
from svmhtk.corpus.utterances import read_references
from svmhtk.errors import UsageError
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.script import Entry
from svmhtk.formats.slf import read_slf
from svmhtk.recognition.htk_system import HtkSystem
from svmhtk.recognition.list_searches import SharedNetwork
from svmhtk.recognition.recogniser import Recogniser, kind_of
from svmhtk.recognition.system import System
from svmhtk.training.tuning.on_lattices import tune_on_lattices
from svmhtk.training.tuning.trials import References
from svmhtk.training.tuning.tuned_model import tune_model
from svmhtk.training.tuning.tuner import SETTINGS

EXAMPLE = "model.svmhtk -S dev.scp -I dev.mlf -w loop.slf --dict dict -o tuned.svmhtk"
USAGE = (
    "(MODEL -o MODEL2 | -H MMF --hmmlist FILE) (-w NETWORK | --lm ARPA)\n"
    "       -S LIST -I WORDS.mlf --dict DICTIONARY [options]"
)


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o MODEL2", "the tuned model, which may replace MODEL", dest="output")
    add_label_options(add, "the reference transcriptions")
    add_equivalence_option(add)
    add.input("-w NETWORK", "the word network, in SLF", dest="network")
    add.input("--lm ARPA", "an n-gram language model, plain or gzipped, in place of -w")
    add.input("--dict FILE", "the pronunciation dictionary", once=True)
    add.switch("--on-lattices", "search only -s and -p, by rescoring lattices, as --lm and -H do")
    add.input("-H MMF", "tune these HTK HMMs, not a MODEL; repeatable", dest="mmfs", repeats=True)
    add.input("--hmmlist FILE", "the list of those HMMs, or other logical names for the model's")
    add.value("-p --penalty P", finite, "keep this word insertion penalty")
    add.value("-s --grammar-scale S", finite, "keep this grammar scale factor")
    add_sample_rate_option(add)
    add_threads_option(add)
    add_speaker_options(add)
    add_scoring_options(add, "scoring (a value that is given is kept, not searched)")


def run(args: argparse.Namespace) -> int:
    """Search for the best settings, and write the model with those as its defaults."""
    _check_usage(args)
    resources = chosen_resources(args)
    fixed = [name for name in SETTINGS if getattr(args, name) is not None]
    if args.mmfs:
        entries = list(input_entries(args))
        task = _task(args, HtkSystem(args.mmfs, args.hmmlist, args.config), entries)
        before, best = tune_on_lattices(*task, resources, fixed=fixed)
    else:
        # The model is not declared as an input: it is the one that an output may replace.
        entries = list(input_entries(args, "MODEL"))
        system = chosen_model_system(args, args.arguments[0], hmmlist=args.hmmlist)
        task = _task(args, system, entries)
        model, before, best = tune_model(
            system, *task, resources, fixed=fixed, on_lattices=args.on_lattices
        )
        save_model(model.with_rate_from(args.config), args.output)
    print_lines([f"Before: {before}", f"Tuned:  {best}"])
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
) -> tuple[Recogniser, References]:
    """Return the recogniser that the search starts from, and the utterances with their words."""
    language = ArpaFile.read(args.lm) if args.lm else read_slf(args.network)
    settings = system.suitable_settings(kind_of(language))
    settings = settings.weighted(grammar_scale=args.grammar_scale, penalty=args.penalty)
    recogniser, resources = system.recogniser(args.dict, language, settings), chosen_resources(args)
    reader: FeatureSource = system.reader
    if speakers := chosen_speakers(args):
        adapter = system.adapter(SharedNetwork(recogniser).first_pass())
        reader = adapter.for_list(speakers, entries, entries, resources)
    finder = label_finder(args, entries)
    utterances = read_references(
        entries, finder, recogniser.dictionary, read_features=reader.read, resources=resources
    )
    return recogniser, References(utterances, args.equivalences)
