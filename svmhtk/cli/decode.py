"""svmhtk decode: HVite."""

import argparse
import math
from collections.abc import Callable

from svmhtk import batch
from svmhtk.cli.common import UsageError, add_threads_option, conclude, finite, input_entries, log
from svmhtk.cli.label_options import add_label_options, label_finder
from svmhtk.cli.scoring_options import (
    add_scoring_options,
    chosen_options,
    fallback_note,
    given_options,
)
from svmhtk.configuration import flag
from svmhtk.decoding.network import SearchNetwork, build_network
from svmhtk.decoding.search import SearchSettings
from svmhtk.decoding.transcription import OUTPUT_LETTERS, to_labels
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.errors import mismatch
from svmhtk.formats.dictionary import Dictionary, read_dictionary
from svmhtk.formats.hmmlist import read_hmmlist
from svmhtk.formats.labels import Label, format_transcription
from svmhtk.formats.mlf import MLF_HEADER, format_mlf_entry
from svmhtk.formats.output import growing_output, require_writable, write_lines
from svmhtk.formats.script import Entry, derived_name
from svmhtk.formats.slf import read_slf
from svmhtk.formats.text import NUMBER
from svmhtk.jobs import Job, JobList
from svmhtk.model import AcousticModel
from svmhtk.recognition import GaussianSource, SvmSource, recognise
from svmhtk.scoring import Scorer
from svmhtk.topology import Topology

USAGE = (
    "(-H MMF | --model MODEL) (-w NETWORK | -a -I WORDS.mlf) [options]\n"
    "       DICTIONARY HMMLIST (FILE ... | -S LIST)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-H", dest="mmfs", action="append", default=[], metavar="MMF", help="HMMs; repeatable")
    add("--model", help="score features or audio with this SVM model instead")
    add("-w", dest="network", metavar="NETWORK", help="the word network, in SLF")
    add("-a", dest="align", action="store_true", help="align each file to its own words instead")
    add("-b", dest="boundary", metavar="WORD", help="with -a: put this word at both ends")
    add_label_options(parser, "with -a: the words")
    add("-i", dest="mlf", metavar="MLF", help="write one MLF, not a label file for each input")
    add("-l", dest="folder", metavar="DIR", help="of the label files; '*' for any")
    add("-y", dest="extension", default="rec", metavar="EXT", help="of the label files (rec)")
    add("-o", dest="letters", default="", metavar=OUTPUT_LETTERS, help="label format, as in HVite")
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
    add("-t", dest="beam", type=finite, default=0.0, metavar="BEAM", help="prune (0: do not)")
    add("--retry", type=finite, nargs=2, help=argparse.SUPPRESS)  # see prepare
    add_threads_option(parser)
    add_scoring_options(parser, "scoring, with --model (which may hold other defaults)")


def prepare(arguments: list[str]) -> list[str]:
    """Give the optional step and limit of ``-t beam step limit`` a flag of their own."""
    kept = list(arguments)
    for position in range(len(kept) - 4, -1, -1):
        if kept[position] == "-t" and all(map(NUMBER.fullmatch, kept[position + 1 : position + 4])):
            kept.insert(position + 2, "--retry")
    return kept


def run(args: argparse.Namespace) -> int:
    _check_usage(args)
    if args.mlf:
        require_writable(args.mlf, args.mlfs)
    own_list = args.model and len(args.arguments) == 1  # the model knows its HMM list
    entries = input_entries(args, "DICTIONARY", *[] if own_list else ["HMMLIST"])
    named = ((entry, derived_name(entry.name, args.folder, args.extension)) for entry in entries)
    jobs = JobList(named, in_place=bool(args.mlf))
    if clash := jobs.clash():
        if not args.mlf:
            raise clash
        log.warning("%s", clash)  # nothing is lost, but the MLF's patterns will be ambiguous
    threads = batch.thread_count(args.threads)
    listed = None if own_list else read_hmmlist(args.arguments[1])
    source: GaussianSource | SvmSource
    penalty, grammar_scale = 0.0, 1.0
    if listed is not None and args.mmfs:
        source = GaussianSource(args.mmfs, listed, args.config)
    else:
        model = AcousticModel.load(args.model)
        scorer = Scorer(model, chosen_options(args, model.scoring), args.model)
        source = SvmSource(
            scorer, listed, args.config, batch.threads_within_item(threads, len(jobs))
        )
        penalty, grammar_scale = model.penalty, model.grammar_scale
    settings = SearchSettings(
        grammar_scale if args.grammar_scale is None else args.grammar_scale,
        penalty if args.penalty is None else args.penalty,
        args.pronunciation_scale,
        args.beam or math.inf,
        args.models,
        args.states,
    )
    dictionary = read_dictionary(args.arguments[0])
    network_for = _networks(args, dictionary, source.topology, settings.detailed)
    retry = args.retry if args.align else None  # with a network, HVite never retries
    octal = not flag(args.config, "NONUMESCAPES")
    fallbacks = 0

    def decode(job: Job) -> tuple[tuple[list[Label], int], float]:
        network = network_for(job[0])
        path, features, handed_over = recognise(job[0], source, network, settings, retry)
        labels = to_labels(path, settings, features.period, args.letters)
        if not args.mlf:
            write_lines(job[1], format_transcription([labels], octal))
        words = " ".join(word.pronunciation.word for word in path.words)
        log.debug("%s: %s [%d frames] %.2f", job[0].name, words, len(features.frames), path.score)
        return (labels, handed_over), features.seconds

    def accept(job: Job, result: tuple[list[Label], int]) -> None:
        nonlocal fallbacks
        fallbacks += result[1]
        if args.mlf:
            append(format_mlf_entry(job[1], [result[0]], octal))

    with growing_output(args.mlf, MLF_HEADER) as append:
        summary = batch.run(decode, jobs, threads, accept)
    svm = isinstance(source, SvmSource)
    return conclude(summary, fallback_note(scorer.options, fallbacks) if svm else "")


def _networks(
    args: argparse.Namespace, dictionary: Dictionary, topology: Topology, keep_phones: bool
) -> Callable[[Entry], SearchNetwork]:
    if not args.align:
        network = build_network(read_slf(args.network), dictionary, topology, keep_phones)
        return lambda entry: network
    finder, ends = label_finder(args, "lab"), [args.boundary] if args.boundary else []
    if ends and args.boundary not in dictionary.words:
        raise mismatch("-b", f"a word from {dictionary.path}", repr(args.boundary))

    def network_for(entry: Entry) -> SearchNetwork:
        labels = finder.find(entry.name)
        words = labels.words() if labels.transcription[0] or not ends else []
        lattice = transcript_network([*ends, *words, *ends], labels.place)
        return build_network(lattice, dictionary, topology, keep_phones)

    return network_for


def _check_usage(args: argparse.Namespace) -> None:
    if bool(args.mmfs) == bool(args.model):
        raise UsageError("give either -H MMF or --model MODEL")
    if bool(args.network) == args.align:
        raise UsageError("give either -w NETWORK, or -a to align")
    if args.boundary and not args.align:
        raise UsageError("-b needs -a")
    if args.mmfs and (given := given_options(args)):
        raise UsageError(f"--{next(iter(given)).replace('_', '-')} needs --model")
    if unknown := set(args.letters) - set(OUTPUT_LETTERS):
        raise UsageError(f"-o {min(unknown)} is not supported; choose from {OUTPUT_LETTERS}")
    if args.beam < 0:
        raise UsageError(f"-t: expected a beam of at least 0, found {args.beam:g}")
    if args.folder == "*" and not args.mlf:
        raise UsageError("-l '*' needs -i MLF")
