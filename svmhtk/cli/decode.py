"""svmhtk decode: HVite."""

import argparse
import os
from collections.abc import Callable

from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.batch.jobs import JobList
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.hmms import add_mmf_option
from svmhtk.cli.options.label import add_label_options, label_finder
from svmhtk.cli.options.resources import chosen_list_resources
from svmhtk.cli.options.sample_rate import add_sample_rate_option
from svmhtk.cli.options.scoring import (
    add_scoring_options,
    refuse_scoring,
)
from svmhtk.cli.options.search import add_search_options, check_search_options, chosen_settings
from svmhtk.cli.options.source_format import add_source_format_option, with_source_format
from svmhtk.cli.options.speakers import add_speaker_options, chosen_speakers
from svmhtk.cli.options.standard import (
    input_entries,
)
from svmhtk.cli.options.system import chosen_model_system
from svmhtk.cli.options.values import InputFile, OutputFile, plain_text, positive_int, whole_number
from svmhtk.cli.reporting import conclude, log, print_lines
from svmhtk.decoding.path_labels import OUTPUT_LETTERS
from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import UsageError
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.hmmlist import is_hmmlist
from svmhtk.formats.script import parse_entry
from svmhtk.formats.slf import Lattice, read_slf
from svmhtk.formats.text import NUMBER
from svmhtk.frontend.config_keys import flag
from svmhtk.hmm.word_weights import NetworkKind
from svmhtk.jobs.label_files import LabelFiles, Transcriber, lattice_header
from svmhtk.limits import require_within_limit
from svmhtk.recognition.list_searches import (
    LatticeFiles,
    ListSearch,
    OwnLattices,
    OwnTranscripts,
    SharedNetwork,
)
from svmhtk.recognition.recogniser import kind_of
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.recognition.system import HtkSystem, System
from svmhtk.runtime.resources import Resources
from svmhtk.storage.output import is_stream

USAGE = (
    "(-H MMF | --model MODEL) (-w NETWORK | --lm ARPA | -a -I WORDS.mlf) [options]\n"
    "       DICTIONARY HMMLIST (FILE ... | -S LIST)    (--model needs no HMMLIST)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add_mmf_option(parser, "HMMs; repeatable")
    add("--model", type=InputFile, help="score features or audio with this SVM model instead")
    add(
        "-d",
        dest="hmm_folder",
        type=plain_text,
        metavar="DIR",
        help="of HMMs that have a file each",
    )
    add(
        "-x",
        dest="hmm_extension",
        type=plain_text,
        default="",
        metavar="EXT",
        help="of those files (none)",
    )
    add(
        "-w",
        dest="network",
        type=InputFile,
        nargs="?",
        const="",
        metavar="NETWORK",
        help="the word network, in SLF; without one, each file's lattice under -L and -X",
    )
    add("--lm", type=InputFile, metavar="ARPA", help="an n-gram, plain or gzipped, in place of -w")
    add("-a", dest="align", action="store_true", help="align each file to its own words instead")
    add(
        "-b",
        dest="boundary",
        type=plain_text,
        metavar="WORD",
        help="with -a: put this word at both ends",
    )
    add_label_options(parser, "with -a: the words")
    add(
        "-i",
        dest="mlf",
        type=OutputFile,
        metavar="MLF",
        help="write one MLF, not a label file for each input",
    )
    add("-l", dest="folder", type=plain_text, metavar="DIR", help="of the label files; '*' for any")
    add(
        "-y",
        dest="extension",
        type=plain_text,
        default="rec",
        metavar="EXT",
        help="of the label files (rec)",
    )
    add(
        "-o",
        dest="letters",
        type=plain_text,
        default="",
        metavar=OUTPUT_LETTERS,
        help="label format, as in HVite",
    )
    add("--ctm", type=OutputFile, metavar="FILE", help="write the words in NIST's time-marked form")
    add("--confidence", action="store_true", help="add confidences to --ctm, as --lm does")
    add(
        "-n",
        dest="tokens",
        type=whole_number,
        default=1,
        metavar="K [N]",
        help="keep K tokens a state, and write the N best word sequences (1)",
    )
    add("--alternatives", type=positive_int, default=1, help=argparse.SUPPRESS)  # see prepare
    add(
        "-z",
        dest="lattice_extension",
        type=plain_text,
        metavar="EXT",
        help="with -n or --lm: write lattices",
    )
    add("-m", dest="models", action="store_true", help="write models, not only words")
    add("-f", dest="states", action="store_true", help="write states")
    add_source_format_option(parser)
    add_sample_rate_option(parser)
    add_search_options(parser)
    add_batch_options(parser)
    add_speaker_options(parser)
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
    args.config = with_source_format(args)
    resources, outputs = chosen_list_resources(args), _chosen_outputs(args)
    speakers, root = chosen_speakers(args), resources.working_folder
    uses_models_own_list = bool(args.model) and not _names_an_hmmlist(args)
    leading = ["DICTIONARY"] if uses_models_own_list else ["DICTIONARY", "HMMLIST"]
    jobs = outputs.jobs(input_entries(args, *leading), args.shard)

    system, scoring = _chosen_system(args, uses_models_own_list, resources.for_each_of(len(jobs)))
    source, language = system.source, _chosen_language(args)
    settings = chosen_settings(
        args,
        system.default_settings(_network_kind(args, language, jobs)),
        usual_scale=source.usual_grammar_scale,
        wants_rivals=outputs.need_rivals,
    )
    searches = _chosen_searches(args, system, language, settings, root=root)
    reader: FeatureSource = system.reader
    if speakers:
        from svmhtk.recognition.adaptation import first_pass_of

        reader = system.adapter(first_pass_of(searches)).for_jobs(jobs, speakers, resources)
    language_path = args.lm or args.network
    transcriber = Transcriber(
        reader=reader,
        source=source,
        searches=searches,
        settings=settings,
        outputs=outputs,
        lattice_header=lattice_header(
            settings, network_path=language_path, dictionary_path=args.arguments[0]
        ),
        root=root,
    )
    sources = [*system.paths, *args.arguments[: len(leading)]]
    if language_path:
        sources.append(language_path)
    summary = transcriber.run(
        jobs,
        sources=sources,
        options=chosen_batch_options(args),
        resources=resources,
        trace=_started_trace(args, source),
    )
    return conclude(summary, scoring)


def _chosen_system(
    args: argparse.Namespace, uses_models_own_list: bool, resources: Resources
) -> tuple[System, ScoringOptions | None]:
    """Return the system, with its scoring if it is a model."""
    if not args.model:
        own_files = {"folder": args.hmm_folder, "extension": args.hmm_extension}
        return HtkSystem(args.mmfs, args.arguments[1], args.config, **own_files), None
    hmmlist = None if uses_models_own_list else args.arguments[1]
    system = chosen_model_system(args, args.model, hmmlist=hmmlist, resources=resources)
    return system, system.scorer.options


def _names_an_hmmlist(args: argparse.Namespace) -> bool:
    """Tell whether the argument after the dictionary is an HMM list, or the first data file."""
    if len(args.arguments) < 2:
        return False
    path = parse_entry(args.arguments[1], "command line").path
    if os.path.isfile(args.arguments[1]):
        return is_hmmlist(args.arguments[1])
    if is_stream(path):  # which cannot be looked into
        return bool(args.scripts or args.arguments[2:])
    return bool(args.scripts) and path == args.arguments[1]  # either way, it is named as missing


def _started_trace(args: argparse.Namespace, source: ScoreSource) -> Callable[[str], None] | None:
    """With an odd -T, print to stdout as HVite does, unless the results go there."""
    if args.trace % 2 == 0 or "/dev/stdout" in (args.mlf, args.ctm):
        return None
    physical, logical = len(source.topology.hmms), len(source.topology.physical_of)
    print_lines([f"Read {physical} physical / {logical} logical HMMs"])
    if args.align:
        print_lines(["Label file will be used to align each file"])
    return lambda lines: print_lines([lines])


def _chosen_outputs(args: argparse.Namespace) -> LabelFiles:
    return LabelFiles(
        folder=args.folder,
        extension=args.extension,
        mlf_path=args.mlf,
        ctm_path=args.ctm,
        confidences=bool(args.ctm and (args.lm or args.confidence)),
        lattice_extension=args.lattice_extension if _allows_rivals(args) else None,
        alternatives=args.alternatives if _allows_rivals(args) else 1,
        letters=args.letters,
        octal=not flag(args.config, "NONUMESCAPES"),
    )


def _allows_rivals(args: argparse.Namespace) -> bool:
    return bool(args.tokens > 1 or args.lm or args.lattice_beam)


def _chosen_language(args: argparse.Namespace) -> Lattice | ArpaFile | None:
    if args.lm:
        return ArpaFile.read(args.lm)
    return read_slf(args.network) if args.network else None


def _network_kind(
    args: argparse.Namespace, language: Lattice | ArpaFile | None, jobs: JobList
) -> NetworkKind:
    if lattices := _given_lattices(args):
        return lattices.kind(jobs.entries(of_all_shards=True))
    return kind_of(language) if language else "loop"  # a transcript has no scores


def _chosen_searches(
    args: argparse.Namespace,
    system: System,
    language: Lattice | ArpaFile | None,
    settings: SearchSettings,
    *,
    root: str,
) -> ListSearch:
    if args.align:
        aligner = system.aligner(args.arguments[0], settings, args.boundary)
        return OwnTranscripts(
            aligner,
            label_finder(args, entries=(), root=root, as_htk=system.behaves_as_hvite("loop")),
        )
    lattices = _given_lattices(args)
    recogniser = system.recogniser(args.arguments[0], language, settings)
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
    if args.lm and (args.network is not None or args.align):
        raise UsageError("give either -w NETWORK, or -a to align, or --lm ARPA")
    if args.align and args.network == "":
        raise UsageError("-a aligns to labels, and -w alone to lattices: give one of them")
    if args.boundary and args.lm:
        raise UsageError("-b needs -a")
    # As in HVite, a network alone decides between recognition and alignment.
    if args.network and (args.align or args.boundary):
        log.warning("-a and -b have no effect beside -w NETWORK")
    args.align = args.network is None and not args.lm
    if args.align and args.tokens > 1:
        raise UsageError("-n with -a is not supported")
    if args.align and (args.confidence or args.lattice_beam):
        raise UsageError("an alignment has no rival words, so no confidences or lattices")
    if args.confidence and not args.ctm:
        raise UsageError("--confidence needs --ctm FILE")
    if gaussian:
        refuse_scoring(args, needed="--model")
        if args.speakers or args.speaker_mask:
            raise UsageError("--speakers and --speaker-mask need --model")
    if unknown := set(args.letters) - set(OUTPUT_LETTERS):
        raise UsageError(f"-o {min(unknown)} is not supported; choose from {OUTPUT_LETTERS}")
    check_search_options(args)
    if args.folder == "*" and not args.mlf:
        raise UsageError("-l '*' needs -i MLF")
    if args.lattice_extension == args.extension and not args.mlf:
        raise UsageError("-z and -y name the same files")
    require_within_limit(args.tokens, "tokens a state", "-n")
    if not _allows_rivals(args) and (args.lattice_extension or args.alternatives > 1):
        log.warning("lattices and alternatives need -n with 2 or more tokens, as in HVite")
