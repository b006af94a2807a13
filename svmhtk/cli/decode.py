"""svmhtk decode: HVite."""

import argparse
import math

from svmhtk.acoustic.model_input import ModelInput
from svmhtk.acoustic.scorer import Scorer
from svmhtk.acoustic.storage import load_model
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.label import add_label_options, label_finder
from svmhtk.cli.options.resources import chosen_resources
from svmhtk.cli.options.scoring import (
    add_scoring_options,
    chosen_scoring,
    refuse_scoring,
)
from svmhtk.cli.options.standard import (
    input_entries,
)
from svmhtk.cli.options.values import (
    finite,
    positive_int,
    whole_number,
)
from svmhtk.cli.reporting import conclude, log
from svmhtk.decoding.path_finder import BeamWidening
from svmhtk.decoding.path_labels import OUTPUT_LETTERS
from svmhtk.decoding.search import SearchSettings
from svmhtk.errors import UsageError
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.slf import read_slf
from svmhtk.formats.text import NUMBER
from svmhtk.frontend.config_keys import flag
from svmhtk.limits import require_within_limit
from svmhtk.recognition.aligner import Aligner
from svmhtk.recognition.hmm_files import HmmFiles
from svmhtk.recognition.label_files import LabelFiles, Transcriber, lattice_header
from svmhtk.recognition.list_searches import (
    LatticeFiles,
    ListSearch,
    OwnLattices,
    OwnTranscripts,
    SharedNetwork,
)
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ModelSource, ScoreSource

USAGE = (
    "(-H MMF | --model MODEL) (-w NETWORK | -a -I WORDS.mlf) [options]\n"
    "       DICTIONARY HMMLIST (FILE ... | -S LIST)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add("-H", dest="mmfs", action="append", default=[], metavar="MMF", help="HMMs; repeatable")
    add("--model", help="score features or audio with this SVM model instead")
    add("-d", dest="hmm_folder", metavar="DIR", help="of HMMs that have a file each")
    add("-x", dest="hmm_extension", default="", metavar="EXT", help="of those files (none)")
    add(
        "-w",
        dest="network",
        nargs="?",
        const="",
        metavar="NETWORK",
        help="the word network, in SLF; without one, each file's lattice under -L and -X",
    )
    add("-a", dest="align", action="store_true", help="align each file to its own words instead")
    add("-b", dest="boundary", metavar="WORD", help="with -a: put this word at both ends")
    add_label_options(parser, "with -a: the words")
    add("-i", dest="mlf", metavar="MLF", help="write one MLF, not a label file for each input")
    add("-l", dest="folder", metavar="DIR", help="of the label files; '*' for any")
    add("-y", dest="extension", default="rec", metavar="EXT", help="of the label files (rec)")
    add("-o", dest="letters", default="", metavar=OUTPUT_LETTERS, help="label format, as in HVite")
    add("--ctm", metavar="FILE", help="write the words in NIST's time-marked form")
    add(
        "-n",
        dest="tokens",
        type=whole_number,
        default=1,
        metavar="K [N]",
        help="keep K tokens a state, and write the N best word sequences (1)",
    )
    add("--alternatives", type=positive_int, default=1, help=argparse.SUPPRESS)  # see prepare
    add("-z", dest="lattice_extension", metavar="EXT", help="with -n: write word lattices")
    add("-m", dest="models", action="store_true", help="write models, not only words")
    add("-f", dest="states", action="store_true", help="write states")
    add("-p", dest="penalty", type=finite, metavar="P", help="added for each word (0, or MODEL's)")
    add("-s", dest="grammar_scale", type=finite, metavar="S", help="grammar scale (1, or MODEL's)")
    add(
        "-r",
        dest="pronunciation_scale",
        type=finite,
        default=1.0,
        metavar="R",
        help="scale of pronunciation probabilities (1)",
    )
    add(
        "-t",
        dest="beam",
        type=finite,
        default=0.0,
        metavar="BEAM [STEP LIMIT]",
        help="prune (0: do not); -a widens a beam that fails",
    )
    add("--retry", type=finite, nargs=2, help=argparse.SUPPRESS)  # see prepare
    add("-v", dest="word_beam", type=finite, default=0.0, metavar="BEAM", help="prune word ends")
    add("-u", dest="most_models", type=whole_number, default=0, metavar="N", help="active at most")
    add_batch_options(parser)
    add_scoring_options(parser, "scoring, with --model (which may hold other defaults)")


def prepare(arguments: list[str]) -> list[str]:
    """Give the optional values of ``-t beam step limit`` and ``-n k N`` flags of their own."""
    arguments = _with_hidden_flag(arguments, option="-t", numbers=3, hidden="--retry")
    return _with_hidden_flag(arguments, option="-n", numbers=2, hidden="--alternatives")


def _with_hidden_flag(arguments: list[str], *, option: str, numbers: int, hidden: str) -> list[str]:
    """Put ``hidden`` after the first number, wherever ``option`` has that many numbers after it."""
    rewritten = list(arguments)
    for position in reversed(range(len(arguments) - numbers)):
        values = arguments[position + 1 : position + 1 + numbers]
        if arguments[position] == option and all(NUMBER.fullmatch(value) for value in values):
            rewritten.insert(position + 2, hidden)
    return rewritten


def run(args: argparse.Namespace) -> int:
    """Recognise or align the list, and write its labels."""
    _check_usage(args)
    resources, outputs = chosen_resources(args), _chosen_outputs(args)
    uses_models_own_list = bool(args.model) and len(args.arguments) == 1
    leading = ["DICTIONARY"] if uses_models_own_list else ["DICTIONARY", "HMMLIST"]
    jobs = outputs.jobs(
        input_entries(args, *leading), args.shard, given_lattices=_given_lattices(args)
    )

    source: ScoreSource
    scoring = None
    if args.model:
        listed = None if uses_models_own_list else read_hmmlist(args.arguments[1])
        model = load_model(args.model)
        scoring = chosen_scoring(args, model.scoring)
        source = ModelSource(
            Scorer(model, scoring, source=args.model),
            topology=model.topology.under_list(listed),
            resources=resources.for_each_of(len(jobs)),
        )
        read_features = ModelInput(model, args.config).read
        source_files = [args.model]
    else:
        hmms = HmmFiles(
            args.mmfs,
            read_hmmlist(args.arguments[1]),
            config=args.config,
            folder=args.hmm_folder,
            extension=args.hmm_extension,
        )
        source, read_features, source_files = hmms.source, hmms.read_features, hmms.paths

    settings = _chosen_settings(args, source.default_settings)
    transcriber = Transcriber(
        read_features=read_features,
        source=source,
        searches=_chosen_searches(args, source, settings, root=resources.working_folder),
        settings=settings,
        outputs=outputs,
        lattice_header=lattice_header(
            settings, network_path=args.network, dictionary_path=args.arguments[0]
        ),
        root=resources.working_folder,
    )
    sources = [*source_files, *args.arguments[:2]]
    if args.network:
        sources.append(args.network)
    summary = transcriber.run(
        jobs, sources=sources, options=chosen_batch_options(args), resources=resources
    )
    return conclude(summary, scoring)


def _chosen_outputs(args: argparse.Namespace) -> LabelFiles:
    return LabelFiles(
        folder=args.folder,
        extension=args.extension,
        mlf_path=args.mlf,
        ctm_path=args.ctm,
        lattice_extension=args.lattice_extension if args.tokens > 1 else None,
        alternatives=args.alternatives,
        letters=args.letters,
        octal=not flag(args.config, "NONUMESCAPES"),
    )


def _chosen_settings(args: argparse.Namespace, defaults: SearchSettings) -> SearchSettings:
    return SearchSettings(
        grammar_scale=defaults.grammar_scale if args.grammar_scale is None else args.grammar_scale,
        penalty=defaults.penalty if args.penalty is None else args.penalty,
        pronunciation_scale=args.pronunciation_scale,
        beam=args.beam or math.inf,
        word_beam=args.word_beam or math.inf,
        most_models=min(args.most_models, 1 << 30),
        trace_models=args.models,
        trace_states=args.states,
        tokens=max(1, args.tokens),
    )


def _chosen_searches(
    args: argparse.Namespace, source: ScoreSource, settings: SearchSettings, *, root: str
) -> ListSearch:
    dictionary = read_dictionary(args.arguments[0])
    if args.align:  # only here does HVite widen its beam
        widening = BeamWidening(step=args.retry[0], limit=args.retry[1]) if args.retry else None
        aligner = Aligner(
            source,
            dictionary,
            settings=settings,
            config=args.config,
            boundary=args.boundary,
            widening=widening,
        )
        return OwnTranscripts(aligner, label_finder(args, root=root))
    lattices = _given_lattices(args)
    network = None if lattices else read_slf(args.network)
    recogniser = Recogniser(source, dictionary, network, settings=settings, config=args.config)
    return OwnLattices(recogniser, lattices, root) if lattices else SharedNetwork(recogniser)


def _given_lattices(args: argparse.Namespace) -> LatticeFiles | None:
    """Return where each utterance's network is, if -w stands alone."""
    if args.network != "":
        return None
    return LatticeFiles(args.label_folder, args.label_extension or "lat")


def _check_usage(args: argparse.Namespace) -> None:
    gaussian = bool(args.mmfs or args.hmm_folder or args.hmm_extension)
    if gaussian == bool(args.model):
        raise UsageError("give either -H MMF or --model MODEL")
    if (args.network is not None) == args.align:
        raise UsageError("give either -w NETWORK, or -a to align")
    if args.boundary and not args.align:
        raise UsageError("-b needs -a")
    if args.align and args.tokens > 1:
        raise UsageError("-n with -a is not supported")
    if gaussian:
        refuse_scoring(args, needed="--model")
    if unknown := set(args.letters) - set(OUTPUT_LETTERS):
        raise UsageError(f"-o {min(unknown)} is not supported; choose from {OUTPUT_LETTERS}")
    for option, beam in (("-t", args.beam), ("-v", args.word_beam)):
        if beam < 0:
            raise UsageError(f"{option}: expected a beam of at least 0, found {beam:g}")
    if args.folder == "*" and not args.mlf:
        raise UsageError("-l '*' needs -i MLF")
    if args.lattice_extension == args.extension and not args.mlf:
        raise UsageError("-z and -y name the same files")
    require_within_limit(args.tokens, "tokens a state", "-n")
    if args.tokens < 2 and (args.lattice_extension or args.alternatives > 1):
        log.warning("lattices and alternatives need -n with 2 or more tokens, as in HVite")
