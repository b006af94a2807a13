"""svmhtk score: per-frame scores for a list of utterances."""

import argparse
import os
from contextlib import suppress

from svmhtk import batch, passthrough, score_files
from svmhtk.cli.common import (
    UsageError,
    add_threads_option,
    conclude,
    input_entries,
    log,
    positive_int,
)
from svmhtk.cli.scoring_options import add_scoring_options, chosen_options, fallback_note
from svmhtk.errors import mismatch
from svmhtk.formats.output import write_lines
from svmhtk.formats.script import Entry, derived_name, format_entry, mirrored_name
from svmhtk.model import AcousticModel
from svmhtk.scoring import ModelInput, Scorer

USAGE = "MODEL -l DIR [options] (FILE ... | -S LIST)"
_EXTENSIONS = {"hvite": "sco", "logpost": "sco", "slf": "lat"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-l", dest="folder", metavar="DIR", help="for the score files and scores.scp")
    add("-y", dest="extension", metavar="EXT", help="of the score files (sco; lat for slf)")
    add("--format", choices=list(_EXTENSIONS), default="hvite", help="of the score files (hvite)")
    add("--top", type=positive_int, metavar="N", help="classes a frame in slf (5)")
    add("--mirror", action="store_true", help="keep the inputs' folders under DIR")
    add_threads_option(parser)
    add_scoring_options(parser, "scoring (the model may hold other defaults)")


def run(args: argparse.Namespace) -> int:
    if not args.folder:
        raise UsageError("-l DIR is required")
    if args.top and args.format != "slf":
        log.warning("--top has no effect with --format %s", args.format)
    jobs = _jobs(args)
    path, for_hvite = args.arguments[0], args.format == "hvite"
    model = AcousticModel.load(path)
    if for_hvite:
        passthrough.require_fit_for_hvite(model, path, args.folder)
    reader = ModelInput(model, args.config)
    scorer = Scorer(model, chosen_options(args, model.scoring), path)
    threads = batch.thread_count(args.threads)
    within = batch.threads_within_item(threads, len(jobs))
    score_list = os.path.join(args.folder, passthrough.SCORE_LIST)
    written: list[tuple[Entry, str]] = []
    fallbacks = 0

    def score(job: tuple[Entry, str]) -> tuple[int, float]:
        entry, output = job
        features = reader.read(entry)
        scores = scorer.score(features.frames, entry.path, threads=within, shifted=for_hvite)
        if args.format == "slf":
            score_files.write_frame_lattice(
                output, scores.values, features.period, model.classes, args.top or 5, entry.name
            )
        else:
            write = score_files.write_hvite if for_hvite else score_files.write_logpost
            write(output, scores.values, features.period)
        return scores.fallbacks, features.seconds

    def accept(job: tuple[Entry, str], handed_over: int) -> None:
        nonlocal fallbacks
        if not written:  # should this run die, no list may pair old scores with new ones
            with suppress(FileNotFoundError):
                os.unlink(score_list)
        written.append(job)
        fallbacks += handed_over
        log.debug("%s -> %s", job[0].name, job[1])

    summary = batch.run(score, jobs, threads, accept)
    if written:
        if for_hvite:
            passthrough.write_hvite_files(model, args.folder)
            log.info("decode with: %s", passthrough.hvite_command(model, args.folder))
        write_lines(score_list, (format_entry(Entry(e.name, output)) for e, output in written))
    return conclude(summary, fallback_note(scorer.options, fallbacks))


def _jobs(args: argparse.Namespace) -> list[tuple[Entry, str]]:
    extension = (args.extension or _EXTENSIONS[args.format]).lstrip(".")
    name = mirrored_name if args.mirror else derived_name
    jobs = [(e, name(e.name, args.folder, extension)) for e in input_entries(args, "MODEL")]
    advice = " (use --mirror, or logical=file names)"
    batch.require_distinct_outputs(jobs, " (use logical=file names)" if args.mirror else advice)
    for entry, output in jobs:
        if os.path.exists(output) and os.path.realpath(output) == os.path.realpath(entry.path):
            raise mismatch(output, "an output apart from its input", "one file (change -l or -y)")
    own_list = os.path.realpath(os.path.join(args.folder, passthrough.SCORE_LIST))
    if own_list in map(os.path.realpath, args.scripts):
        raise mismatch(own_list, "an output apart from the -S list", "one file (change -l)")
    return jobs
