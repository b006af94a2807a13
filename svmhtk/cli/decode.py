"""svmhtk decode: HVite."""

import argparse
import math
import os
from collections.abc import Iterator

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import Scorer
from svmhtk.batch import runner as batch
from svmhtk.batch.jobs import Job, JobList, require_apart
from svmhtk.cli.common import UsageError, finite, input_entries, log, positive_int, whole_number
from svmhtk.cli.options.batch import (
    add_batch_options,
    conclude,
    own_name,
    plan_batch,
    threads_for_each,
    working_folder,
)
from svmhtk.cli.options.label import add_label_options, label_finder
from svmhtk.cli.options.scoring import (
    add_scoring_options,
    chosen_options,
    fallback_note,
    given_options,
)
from svmhtk.decoding.path_labels import OUTPUT_LETTERS
from svmhtk.decoding.search import SearchSettings
from svmhtk.decoding.search_network import SearchNetwork, build_network
from svmhtk.errors import mismatch
from svmhtk.formats.ctm import ctm_name
from svmhtk.formats.dictionary import Dictionary, read_dictionary
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.mlf import MLF_HEADER
from svmhtk.formats.script import derived_name
from svmhtk.formats.slf import read_slf
from svmhtk.formats.text import NUMBER
from svmhtk.frontend.config_keys import flag
from svmhtk.hmm.contexts import expand_contexts
from svmhtk.hmm.topology import Topology
from svmhtk.limits import require_within_limit
from svmhtk.recognition.label_files import LatticeFiles, Outputs, Transcriber, Transcripts
from svmhtk.recognition.score_sources import GaussianSource, SvmSource

USAGE = (
    "(-H MMF | --model MODEL) (-w NETWORK | -a -I WORDS.mlf) [options]\n"
    "       DICTIONARY HMMLIST (FILE ... | -S LIST)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    kept = list(arguments)
    for option, values, hidden in (("-t", 3, "--retry"), ("-n", 2, "--alternatives")):
        for at in range(len(kept) - values - 1, -1, -1):
            if kept[at] == option and all(map(NUMBER.fullmatch, kept[at + 1 : at + 1 + values])):
                kept.insert(at + 2, hidden)
    return kept


def run(args: argparse.Namespace) -> int:
    _check_usage(args)
    own_list = bool(args.model) and len(args.arguments) == 1  # the model knows its HMM list
    identity = ctm_name if args.ctm else os.path.abspath
    jobs = JobList(_jobs(args, own_list), args.shard, " (use logical=file names)", identity)
    source, sources = _source(args, own_list, threads_for_each(args, jobs))
    model = source.scorer.model if isinstance(source, SvmSource) else SearchSettings()
    settings = SearchSettings(
        grammar_scale=model.grammar_scale if args.grammar_scale is None else args.grammar_scale,
        penalty=model.penalty if args.penalty is None else args.penalty,
        pronunciation_scale=args.pronunciation_scale,
        beam=args.beam or math.inf,
        trace_models=args.models,
        trace_states=args.states,
        word_beam=args.word_beam or math.inf,
        most_models=min(args.most_models, 1 << 30),
        tokens=max(1, args.tokens),
    )
    dictionary = read_dictionary(args.arguments[0])
    dictionary = expand_contexts(dictionary, source.topology.physical_of, args.config)
    networks = _networks(args, dictionary, source.topology, settings.detailed)
    retry = args.retry if args.align else None  # with a network, HVite never retries
    outputs, root = _outputs(args, settings), working_folder(args)
    transcriber = Transcriber(source, dictionary, networks, settings, retry, outputs, root)
    wanted = ((args.mlf, (MLF_HEADER,)), (args.ctm, ()))
    listings = [batch.Listing(own_name(args, path), header) for path, header in wanted if path]
    sources += [*args.arguments[:2], *filter(None, [args.network])]
    plan = plan_batch(args, "decode", jobs, listings, sources)
    summary = batch.run(transcriber, jobs, plan, listings)
    if isinstance(source, SvmSource):
        return conclude(summary, fallback_note(source.scorer.options, summary.fallbacks))
    return conclude(summary)


def _jobs(args: argparse.Namespace, own_list: bool) -> Iterator[Job]:
    written, read = _written_lattices(args), _given_lattices(args)
    for entry in input_entries(args, "DICTIONARY", *[] if own_list else ["HMMLIST"]):
        output = derived_name(entry.name, args.folder, args.extension)
        for source in [entry.path, read.of(entry)] if read else [entry.path]:
            if not args.mlf:
                require_apart(source, output)
            if written:
                require_apart(source, written.of(entry), "-l or -z")
        yield entry, output


def _given_lattices(args: argparse.Namespace) -> LatticeFiles | None:
    if args.network != "":
        return None
    return LatticeFiles(args.label_folder, args.label_extension or "lat")


def _written_lattices(args: argparse.Namespace) -> LatticeFiles | None:
    if not (args.lattice_extension and args.tokens > 1):
        return None
    folder = os.path.dirname(args.mlf) if args.folder == "*" else args.folder
    return LatticeFiles(folder, args.lattice_extension)


def _source(
    args: argparse.Namespace, own_list: bool, threads: int
) -> tuple[GaussianSource | SvmSource, list[str]]:
    """Also return the files that it was read from."""
    listed = None if own_list else read_hmmlist(args.arguments[1])
    if listed is None or args.model:
        model = AcousticModel.load(args.model)
        scorer = Scorer(model, chosen_options(args, model.scoring), args.model)
        return SvmSource(scorer, listed, args.config, threads), [args.model]
    own_files = {}
    if args.hmm_folder or args.hmm_extension:
        suffix = args.hmm_extension and f".{args.hmm_extension}"
        names = {entry.physical for entry in listed.values()}
        own_files = {n: os.path.join(args.hmm_folder or "", n + suffix) for n in sorted(names)}
    source = GaussianSource(args.mmfs, listed, args.config, own_files)
    return source, [*args.mmfs, *filter(os.path.isfile, own_files.values())]


def _networks(
    args: argparse.Namespace, dictionary: Dictionary, topology: Topology, keep_phones: bool
) -> SearchNetwork | Transcripts | LatticeFiles:
    if not args.align:
        lattices = _given_lattices(args)
        return lattices or build_network(
            read_slf(args.network), dictionary, topology, keep_phones=keep_phones
        )
    if args.boundary and args.boundary not in dictionary.words:
        raise mismatch("-b", f"a word from {dictionary.path}", repr(args.boundary))
    return Transcripts(label_finder(args, "lab", root=working_folder(args)), args.boundary)


def _outputs(args: argparse.Namespace, settings: SearchSettings) -> Outputs:
    header = {
        "lmname": args.network,
        "lmscale": f"{settings.grammar_scale:.2f}",
        "wdpenalty": f"{settings.penalty:.2f}",
        "acscale": "1.00",
        "vocab": args.arguments[0],
    }
    return Outputs(
        label_files=not args.mlf and (not args.ctm or args.folder is not None),
        mlf=bool(args.mlf),
        ctm=bool(args.ctm),
        lattices=_written_lattices(args),
        lattice_header={name: value for name, value in header.items() if value},
        alternatives=args.alternatives,
        letters=args.letters,
        octal=not flag(args.config, "NONUMESCAPES"),
    )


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
    if gaussian and (given := given_options(args)):
        raise UsageError(f"--{next(iter(given)).replace('_', '-')} needs --model")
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
