"""svmhtk score: per-frame scores for a list of utterances."""

import argparse
import os
from collections.abc import Iterator
from contextlib import suppress

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import ModelInput, Scorer
from svmhtk.batch import runner as batch
from svmhtk.batch.jobs import Job, JobList, require_apart
from svmhtk.cli.common import UsageError, input_entries, log, positive_int
from svmhtk.cli.options.batch import (
    add_batch_options,
    conclude,
    own_name,
    plan_batch,
    threads_for_each,
    working_folder,
)
from svmhtk.cli.options.scoring import add_scoring_options, chosen_options, fallback_note
from svmhtk.errors import mismatch
from svmhtk.formats.script import derived_name, mirrored_name
from svmhtk.interop import hvite as passthrough
from svmhtk.interop.score_files import ScoreWriter

USAGE = "MODEL -l DIR [options] (FILE ... | -S LIST)"
_EXTENSIONS = {"hvite": "sco", "logpost": "sco", "slf": "lat"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-l", dest="folder", metavar="DIR", help="for the score files and scores.scp")
    add("-y", dest="extension", metavar="EXT", help="of the score files (sco; lat for slf)")
    add("--format", choices=list(_EXTENSIONS), default="hvite", help="of the score files (hvite)")
    add("--top", type=positive_int, metavar="N", help="classes a frame in slf (5)")
    add("--mirror", action="store_true", help="keep the inputs' folders under DIR")
    add_batch_options(parser)
    add_scoring_options(parser, "scoring (the model may hold other defaults)")


def run(args: argparse.Namespace) -> int:
    if not args.folder:
        raise UsageError("-l DIR is required")
    if args.top and args.format != "slf":
        log.warning("--top has no effect with --format %s", args.format)
    score_list = os.path.join(args.folder, passthrough.SCORE_LIST)
    if os.path.realpath(score_list) in map(os.path.realpath, args.scripts):
        raise mismatch(score_list, "an output apart from the -S list", "one file (change -l)")
    advice = f" (use {'' if args.mirror else '--mirror, or '}logical=file names)"
    jobs = JobList(_jobs(args), args.shard, advice)
    path, for_hvite = args.arguments[0], args.format == "hvite"
    model = AcousticModel.load(path)
    if for_hvite:
        passthrough.require_fit_for_hvite(model, path, args.folder)
    scorer = Scorer(model, chosen_options(args, model.scoring), path)
    writer = ScoreWriter(
        *(ModelInput(model, args.config), scorer, args.format, args.top or 5),
        *(threads_for_each(args, jobs), working_folder(args)),
    )
    listings = [batch.Listing(own_name(args, score_list))]
    plan = plan_batch(args, "score", jobs, listings, [path])

    def write_shared_files() -> None:
        with suppress(FileNotFoundError):  # should this run die, old scores meet no new models
            os.unlink(score_list)
        if for_hvite:
            passthrough.write_hvite_files(model, args.folder)

    if not args.shard:
        summary = batch.run(writer, jobs, plan, listings, on_first_success=write_shared_files)
    else:
        if args.shard.number == 1:
            write_shared_files()
        summary = batch.run(writer, jobs, plan, listings)
    if for_hvite and summary.done and not args.shard:
        log.info("decode with: %s", passthrough.hvite_command(model, args.folder))
    return conclude(summary, fallback_note(scorer.options, summary.fallbacks))


def _jobs(args: argparse.Namespace) -> Iterator[Job]:
    extension = (args.extension or _EXTENSIONS[args.format]).lstrip(".")
    output_name = mirrored_name if args.mirror else derived_name
    for entry in input_entries(args, "MODEL"):
        require_apart(entry.path, output := output_name(entry.name, args.folder, extension))
        yield entry, output
