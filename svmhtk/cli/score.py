"""svmhtk score: per-frame scores for a list of utterances."""

import argparse
import os
from collections.abc import Iterator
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
from svmhtk.formats.output import growing_output
from svmhtk.formats.script import Entry, derived_name, format_entry, mirrored_name
from svmhtk.jobs import Job, JobList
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
    score_list = os.path.join(args.folder, passthrough.SCORE_LIST)
    if os.path.realpath(score_list) in map(os.path.realpath, args.scripts):
        raise mismatch(score_list, "an output apart from the -S list", "one file (change -l)")
    jobs = JobList(_jobs(args))
    if clash := jobs.clash(f" (use {'' if args.mirror else '--mirror, or '}logical=file names)"):
        raise clash
    path, for_hvite = args.arguments[0], args.format == "hvite"
    model = AcousticModel.load(path)
    if for_hvite:
        passthrough.require_fit_for_hvite(model, path, args.folder)
    reader = ModelInput(model, args.config)
    scorer = Scorer(model, chosen_options(args, model.scoring), path)
    threads = batch.thread_count(args.threads)
    within = batch.threads_within_item(threads, len(jobs))
    started, fallbacks = False, 0

    def score(job: Job) -> tuple[int, float]:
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

    def accept(job: Job, handed_over: int) -> None:
        nonlocal started, fallbacks
        if not started:  # should this run die, no list may pair old scores with new models
            with suppress(FileNotFoundError):
                os.unlink(score_list)
            if for_hvite:
                passthrough.write_hvite_files(model, args.folder)
        started, fallbacks = True, fallbacks + handed_over
        append([format_entry(Entry(job[0].name, job[1]))])
        log.debug("%s -> %s", job[0].name, job[1])

    with growing_output(score_list) as append:
        summary = batch.run(score, jobs, threads, accept)
    if for_hvite and summary.done:
        log.info("decode with: %s", passthrough.hvite_command(model, args.folder))
    return conclude(summary, fallback_note(scorer.options, fallbacks))


def _jobs(args: argparse.Namespace) -> Iterator[Job]:
    extension = (args.extension or _EXTENSIONS[args.format]).lstrip(".")
    output_name = mirrored_name if args.mirror else derived_name
    for entry in input_entries(args, "MODEL"):
        yield entry, output_name(entry.name, args.folder, extension)
