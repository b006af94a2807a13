"""svmhtk score: per-frame scores for a list of utterances."""

import argparse
from dataclasses import replace

from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.batch.jobs import JobList
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.resources import chosen_list_resources
from svmhtk.cli.options.sample_rate import add_sample_rate_option
from svmhtk.cli.options.scoring import (
    add_scoring_options,
)
from svmhtk.cli.options.speakers import add_speaker_options, chosen_speakers
from svmhtk.cli.options.standard import (
    input_entries,
)
from svmhtk.cli.options.system import chosen_model_system
from svmhtk.cli.options.values import (
    InputFile,
    plain_text,
    positive_int,
)
from svmhtk.cli.reporting import conclude, log
from svmhtk.errors import UsageError
from svmhtk.hmm.word_weights import NETWORK_KINDS
from svmhtk.interop.hvite import hvite_command, network_for_hvite
from svmhtk.jobs.score_files import EXTENSIONS, ScoreFiles, write_score_files
from svmhtk.recognition.system import System

USAGE = "MODEL -l DIR [options] (FILE ... | -S LIST)"
_NETWORKS = {"loop": "a loop or grammar", "weighted": "a weighted network", "ngram": "an n-gram"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this verb's own flags."""
    add = parser.add_argument
    add(
        "-l",
        dest="folder",
        type=plain_text,
        metavar="DIR",
        help="for the score files and scores.scp",
    )
    add(
        "-y",
        dest="extension",
        type=plain_text,
        metavar="EXT",
        help="of the score files (sco; lat for slf)",
    )
    add("--format", choices=list(EXTENSIONS), default="hvite", help="of the score files (hvite)")
    add("--top", type=positive_int, metavar="N", help="classes a frame in slf (5)")
    add("--mirror", action="store_true", help="keep the inputs' folders under DIR")
    add(
        "--lm",
        type=InputFile,
        metavar="ARPA",
        help="with speakers: adapt from words, not from a phone loop",
    )
    add("--dict", type=InputFile, metavar="FILE", help="the pronunciations for --lm")
    add_sample_rate_option(parser)
    add_batch_options(parser)
    add_speaker_options(parser)
    add_scoring_options(parser, "scoring (the model may hold other defaults)")


def run(args: argparse.Namespace) -> int:
    """Score the list, and print the HVite command that decodes it."""
    if not args.folder:
        raise UsageError("-l DIR is required")
    if bool(args.lm) != bool(args.dict):
        raise UsageError("--lm and --dict go together")
    if args.lm and not (args.speakers or args.speaker_mask):
        raise UsageError("--lm is for adaptation, which needs --speakers or --speaker-mask")
    if args.top and args.format != "slf":
        log.warning("--top has no effect with --format %s", args.format)
    files = ScoreFiles(
        folder=args.folder,
        format=args.format,
        extension=args.extension,
        top=args.top or ScoreFiles.top,
        mirror=args.mirror,
    )
    jobs = files.jobs(input_entries(args, "MODEL"), args.shard)
    system = chosen_model_system(args, args.arguments[0])
    model, scorer = system.model, system.scorer
    summary = write_score_files(
        system,
        jobs,
        files,
        reader=_chosen_reader(args, system, jobs),
        # Scripts may score single files into one folder side by side.
        options=replace(chosen_batch_options(args), is_exclusive=bool(args.scripts)),
        resources=chosen_list_resources(args),
    )
    if files.for_hvite and summary.done and not args.shard:
        log.info("decode with: %s", hvite_command(scorer, args.folder))
        others = [kind for kind in NETWORK_KINDS if kind != network_for_hvite(model)]
        advice = (f"{_NETWORKS[kind]} takes {scorer.word_weights(kind)}" for kind in others)
        log.info("that is for %s; %s, and %s", _NETWORKS[network_for_hvite(model)], *advice)
    return conclude(summary, scorer.options)


def _chosen_reader(args: argparse.Namespace, system: System, jobs: JobList) -> FeatureSource:
    """Return the model's front end, adapted to the list's speakers if they are named."""
    speakers = chosen_speakers(args)
    if not speakers:
        return system.reader
    # Only a first pass needs the decoder, and most runs are spared the time to import it.
    from svmhtk.formats.arpa import ArpaFile
    from svmhtk.recognition.adaptation import first_pass_of

    words = first_pass_of(system.recogniser(args.dict, ArpaFile.read(args.lm))) if args.lm else None
    return system.adapter(words).for_jobs(jobs, speakers, chosen_list_resources(args))
