"""svmhtk decode: HVite."""

import argparse
import os
from collections.abc import Callable

from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.batch.jobs import JobList
from svmhtk.bundled import is_bundled
from svmhtk.cli.options.audio import add_sample_rate_option, add_source_format_option
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.label import add_label_options, label_finder
from svmhtk.cli.options.resources import chosen_list_resources
from svmhtk.cli.options.scoring import add_scoring_options, refuse_scoring
from svmhtk.cli.options.search import add_search_options, chosen_search_options, with_hidden_flags
from svmhtk.cli.options.speakers import add_speaker_options, chosen_speakers
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.options.system import chosen_model_system
from svmhtk.cli.options.values import refuse_given
from svmhtk.cli.options.words import add_word_options, chosen_word_sources
from svmhtk.cli.reporting import conclude, log, print_lines
from svmhtk.decoding.grammar_compiler import read_network
from svmhtk.decoding.path_labels import OUTPUT_LETTERS
from svmhtk.decoding.search_options import SearchOptions
from svmhtk.errors import UsageError
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.hmmlist import is_hmmlist
from svmhtk.formats.script import parse_entry
from svmhtk.frontend.config_keys import flag
from svmhtk.jobs.label_files import LabelFiles, write_label_files
from svmhtk.lexicon.network_words import WordSources
from svmhtk.recognition.htk_system import HtkSystem
from svmhtk.recognition.list_searches import (
    AnyListSearch,
    LatticeFiles,
    OwnLattices,
    OwnTranscripts,
    SharedNetwork,
)
from svmhtk.recognition.recogniser import kind_of
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.recognition.system import System
from svmhtk.runtime.resources import Resources
from svmhtk.storage.output import is_stream

EXAMPLE = "--model model.svmhtk -w loop.slf -S test.scp -l '*' -i out.mlf dict"
USAGE = (
    "(-H MMF | --model MODEL) (-w NETWORK | --lm ARPA | -a -I WORDS.mlf) [options]\n"
    "       DICTIONARY HMMLIST (FILE ... | -S LIST)    (--model needs no HMMLIST,\n"
    "       and english or --dict no DICTIONARY)"
)


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.input("--model MODEL", "score features or audio with this model")
    add.input("-H MMF", "or with these HTK HMMs; repeatable", dest="mmfs", repeats=True)
    add.text("-d DIR", "the folder of HMMs that have a file each", dest="hmm_folder")
    add.text("-x EXT", "extension of those HMM files (none)", dest="hmm_extension", default="")
    network = "an SLF network or a grammar; with no name, each file's lattice under -L and -X"
    add.input("-w NETWORK", network, dest="network", nargs="?", const="")
    add.input("--lm ARPA", "an n-gram language model, plain or gzipped, in place of -w")
    add.switch("-a", "align each file to its own words, in place of -w", dest="align")
    add.text("-b WORD", "with -a: put this word at both ends", dest="boundary")
    add_label_options(add, "with -a: the words of each file")
    add_source_format_option(add)
    add_sample_rate_option(add)
    add = add.section("output")
    add.output("-i MLF", "write one MLF, not a label file for each input", dest="mlf")
    add.text("-l DIR", "the folder of the output labels; '*' in an MLF for any", dest="folder")
    add.text("-y EXT", "extension of the output labels (rec)", dest="extension", default="rec")
    add.text(f"-o {OUTPUT_LETTERS}", "the label format, as in HVite", dest="letters", default="")
    add.switch("-m", "write the models, not only the words", dest="trace_models")
    add.switch("-f", "write the states too", dest="trace_states")
    add.text("-z EXT", "with -n or --lm: write lattices, named *.EXT", dest="lattice_extension")
    add.output("--ctm FILE", "write the words in NIST's time-marked format")
    add.switch("--confidence", "add word confidences to --ctm, as --lm does")
    add_word_options(add)
    add_search_options(add)
    add_batch_options(add)
    add_speaker_options(add)
    add_scoring_options(add, "scoring, with --model (which may hold other defaults)")


prepare = with_hidden_flags


def run(args: argparse.Namespace) -> int:
    """Recognise or align the list, and write its labels."""
    _check_usage(args)
    options, outputs = chosen_search_options(args), _chosen_outputs(args)
    resources, speakers = chosen_list_resources(args), chosen_speakers(args)
    words = _chosen_words(args)
    leading = ["DICTIONARY"] if isinstance(words, str) else []
    has_list = not args.model or _names_a_text_file(args, len(leading))
    jobs = outputs.jobs(input_entries(args, *leading, *["HMMLIST"] * has_list), args.shard)

    hmmlist = args.arguments[len(leading)] if has_list else None
    system, scoring = _chosen_system(args, hmmlist, resources.for_each_of(len(jobs)))
    summary = write_label_files(
        system,
        _chosen_searches(args, system, words, options, jobs, resources.working_folder),
        jobs,
        outputs,
        speakers=speakers,
        dictionary_paths=_paths_of(words),
        language_path=args.lm or args.network,
        options=chosen_batch_options(args),
        resources=resources,
        trace=_started_trace(args, system.source),
    )
    return conclude(summary, scoring)


def _chosen_words(args: argparse.Namespace) -> str | WordSources:
    """Return HVite's DICTIONARY, which is taken as it stands, or else what replaces it."""
    if not args.dict and (not is_bundled(args.model or "") or _names_a_text_file(args, 0)):
        refuse_given(args, ["add_words", "language"], "needs --dict DICT, in place of DICTIONARY")
        return args.arguments[0] if args.arguments else ""
    if args.align or args.network == "":
        refuse_given(args, ["add_words", "language"], "needs -w NETWORK or --lm ARPA")
    return chosen_word_sources(args)


def _paths_of(words: str | WordSources) -> list[str]:
    return [words] if isinstance(words, str) else words.paths


def _chosen_system(
    args: argparse.Namespace, hmmlist: str | None, resources: Resources
) -> tuple[System, ScoringOptions | None]:
    """Return the system, with its scoring if it is a model."""
    if not args.model:
        own_files = {"folder": args.hmm_folder, "extension": args.hmm_extension}
        assert hmmlist is not None
        return HtkSystem(args.mmfs, hmmlist, args.config, **own_files), None
    system = chosen_model_system(args, args.model, hmmlist=hmmlist, resources=resources)
    return system, system.scorer.options


def _names_a_text_file(args: argparse.Namespace, place: int) -> bool:
    """Tell whether an argument is a dictionary or an HMM list, and not the first data file."""
    if len(args.arguments) <= place:
        return False
    argument = args.arguments[place]
    path = parse_entry(argument, "command line").path
    if os.path.isfile(argument):
        return is_hmmlist(argument)
    if is_stream(path):  # which cannot be looked into
        return bool(args.scripts or args.arguments[place + 1 :])
    return bool(args.scripts) and path == argument  # either way, it is named as missing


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
        lattice_extension=args.lattice_extension if _allows_lattices(args) else None,
        alternatives=args.alternatives if _allows_lattices(args) else 1,
        letters=args.letters,
        octal=not flag(args.config, "NONUMESCAPES"),
    )


def _allows_lattices(args: argparse.Namespace) -> bool:
    return bool(args.tokens > 1 or args.lm or args.lattice_beam)


def _chosen_searches(
    args: argparse.Namespace,
    system: System,
    words: str | WordSources,
    options: SearchOptions,
    jobs: JobList,
    root: str,
) -> AnyListSearch:
    dictionary, lattice = _paths_of(words)[0], _chosen_outputs(args).need_lattices
    if args.align:
        finder = label_finder(args, entries=(), root=root, as_htk=system.behaves_as_hvite("loop"))
        settings = system.settings("loop", options)  # a transcript has no scores
        return OwnTranscripts(system.aligner(dictionary, settings, args.boundary), finder)
    if args.network == "":  # -w stands alone
        lattices = LatticeFiles(args.label_folder, args.label_extension or "lat")
        kind = lattices.kind(jobs.entries(of_all_shards=True))
        settings = system.settings(kind, options, lattice=lattice)
        return OwnLattices(system.recogniser(dictionary, None, settings), lattices, root)
    language = ArpaFile.read(args.lm) if args.lm else read_network(args.network)
    settings = system.settings(kind_of(language), options, lattice=lattice)
    return SharedNetwork(system.recogniser(words, language, settings))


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
        raise UsageError("an alignment has no competing hypotheses, so no confidences or lattices")
    if args.confidence and not args.ctm:
        raise UsageError("--confidence needs --ctm FILE")
    if gaussian:
        refuse_scoring(args, needed="--model")
        if args.speakers or args.speaker_mask:
            raise UsageError("--speakers and --speaker-mask need --model")
    if unknown := set(args.letters) - set(OUTPUT_LETTERS):
        raise UsageError(f"-o {min(unknown)} is not supported; choose from {OUTPUT_LETTERS}")
    if args.folder == "*" and not args.mlf:
        raise UsageError("-l '*' needs -i MLF")
    if args.lattice_extension == args.extension and not args.mlf:
        raise UsageError("-z and -y name the same files")
    if not _allows_lattices(args) and (args.lattice_extension or args.alternatives > 1):
        log.warning("lattices and alternatives need -n with 2 or more tokens, as in HVite")
