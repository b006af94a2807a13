"""svmhtk tune: a model's scoring and decoding defaults, from development data."""

import argparse
from dataclasses import replace
from typing import TypeVar, cast

from svmhtk.acoustic.low_rank_scorer import scorer_for
from svmhtk.acoustic.model_input import FeatureSource, ModelInput
from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.cli.options.hmms import add_mmf_option
from svmhtk.cli.options.label import add_equivalence_option, add_label_options, label_finder
from svmhtk.cli.options.resources import add_threads_option, chosen_resources
from svmhtk.cli.options.sample_rate import add_sample_rate_option
from svmhtk.cli.options.scoring import add_scoring_options, chosen_scoring, refuse_scoring
from svmhtk.cli.options.speakers import add_speaker_options, chosen_speakers
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.options.values import InputFile, OutputFile, finite
from svmhtk.cli.reporting import print_lines
from svmhtk.corpus.transcripts import read_references
from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.errors import UsageError
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary, read_dictionary
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.script import Entry
from svmhtk.formats.slf import read_slf
from svmhtk.recognition.adaptation import Adapter, SearchPass, adapt_to_list, speaker_targets_of
from svmhtk.recognition.dictionary_fit import read_dictionary_for
from svmhtk.recognition.hmm_files import HmmFiles
from svmhtk.recognition.list_searches import SharedNetwork
from svmhtk.recognition.recogniser import Recogniser, kind_of
from svmhtk.recognition.score_sources import ModelSource, ScoreSource, default_settings, source_for
from svmhtk.training.tuning.on_lattices import tune_on_lattices
from svmhtk.training.tuning.tuned_model import tuned_model
from svmhtk.training.tuning.tuner import SETTINGS, tune

Source = TypeVar("Source", bound=ScoreSource)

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
    entries = list(input_entries(args) if args.mmfs else input_entries(args, "MODEL"))
    if args.mmfs:
        before, best = _tune_gaussians(args, entries)
    else:
        # The model is not declared as an input: it is the one that an output may replace.
        before, best = _tune_model(args, entries)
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


def _tune_model(args: argparse.Namespace, entries: list[Entry]) -> tuple[object, object]:
    path = args.arguments[0]
    stored = load_model(path).with_rate_from(args.config)
    model = replace(stored, scoring=chosen_scoring(args, stored.scoring))
    listed = read_hmmlist(args.hmmlist) if args.hmmlist else None
    source = source_for(scorer_for(model, source=path), topology=model.topology.under_list(listed))
    dictionary = read_dictionary_for(args.dict, source.topology)
    resources, fixed = chosen_resources(args), _given(args)
    recogniser = _recogniser(args, source, dictionary, model.completed(args.config))
    plain = ModelInput(model, args.config)
    reader: FeatureSource = plain
    if speakers := chosen_speakers(args):
        adapter = Adapter(
            reader=plain,
            source=source,
            first_pass=SearchPass(SharedNetwork(recogniser.for_first_pass()), source.topology),
            targets=speaker_targets_of(model, path),
        )
        reader = adapt_to_list(
            adapter, speakers, whole_list=entries, wanted=entries, resources=resources
        )
    utterances = _references(args, entries, dictionary, reader)

    if args.lm or args.on_lattices or not isinstance(source, ModelSource):
        first, weights = tune_on_lattices(
            recogniser, utterances, resources, fixed=fixed, equivalences=args.equivalences
        )
        save_model(tuned_model(stored, model.scoring, recogniser, weights, fixed), args.output)
        return first, weights
    before, best = tune(
        cast(Recogniser[ModelSource], recogniser),
        utterances,
        resources,
        fixed=fixed,
        equivalences=args.equivalences,
    )
    save_model(tuned_model(stored, best.scoring, recogniser, best, fixed), args.output)
    return before, best


def _tune_gaussians(args: argparse.Namespace, entries: list[Entry]) -> tuple[object, object]:
    hmms = HmmFiles(args.mmfs, args.hmmlist, config=args.config)
    if args.lm:
        dictionary = read_dictionary_for(args.dict, hmms.source.topology)
    else:
        dictionary = read_dictionary(args.dict, as_htk=True)
    return tune_on_lattices(
        _recogniser(args, hmms.source, dictionary, args.config),
        _references(args, entries, dictionary, hmms),
        chosen_resources(args),
        fixed=_given(args),
        equivalences=args.equivalences,
    )


def _recogniser(
    args: argparse.Namespace, source: Source, dictionary: Dictionary, config: Config
) -> Recogniser[Source]:
    language = ArpaFile.read(args.lm) if args.lm else read_slf(args.network)
    settings = default_settings(source, kind_of(language)).weighted(
        grammar_scale=args.grammar_scale, penalty=args.penalty
    )
    return Recogniser(source, dictionary, language, settings=settings, config=config)


def _references(
    args: argparse.Namespace, entries: list[Entry], dictionary: Dictionary, reader: FeatureSource
) -> list[TranscribedUtterance]:
    return read_references(
        entries,
        label_finder(args, entries),
        dictionary,
        read_features=reader.read,
        resources=chosen_resources(args),
    )


def _given(args: argparse.Namespace) -> list[str]:
    return [name for name in SETTINGS if getattr(args, name) is not None]
