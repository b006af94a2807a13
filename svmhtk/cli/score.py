"""svmhtk score: per-frame scores for a list of utterances."""

import argparse
from dataclasses import replace

from svmhtk.acoustic.model_input import FeatureSource
from svmhtk.batch.jobs import JobList
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import chosen_list_resources
from svmhtk.cli.options.scoring import add_scoring_options
from svmhtk.cli.options.speakers import add_speaker_options, chosen_speakers
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.options.system import chosen_model_system
from svmhtk.cli.options.values import positive_int, refuse_given
from svmhtk.cli.reporting import conclude, log
from svmhtk.errors import UsageError
from svmhtk.hmm.word_weights import NETWORK_KINDS
from svmhtk.interop.hvite import hvite_command, network_for_hvite
from svmhtk.jobs.score_files import EXTENSIONS, ScoreFiles, write_score_files
from svmhtk.recognition.system import System

EXAMPLE = "model.svmhtk -S test.scp -l scores"
USAGE = "MODEL -l DIR [options] (FILE ... | -S LIST)"
_NETWORKS = {"loop": "a loop or grammar", "weighted": "a weighted network", "ngram": "an n-gram"}


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.text("-l DIR", "the folder for the score files and scores.scp", dest="folder")
    add.text("-y EXT", "extension of the score files (sco, lat, ark, npy or fea)", dest="extension")
    add.choice("--format", list(EXTENSIONS), "format of the score files (hvite)", default="hvite")
    add.value("--top N", positive_int, "with --format slf: the classes kept in each frame (5)")
    add.value("--components N", positive_int, "with --format tandem: those appended (24)")
    add.switch("--mirror", "keep the inputs' folders under DIR")
    add.input("--lm ARPA", "with speakers: adapt from this n-gram's words, not from a phone loop")
    add.input("--dict FILE", "with --lm: the pronunciation dictionary", once=True)
    add_sample_rate_option(add)
    add_batch_options(add)
    add_speaker_options(add)
    add_scoring_options(add, "scoring (the model may hold other defaults)")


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
    if args.format != "tandem":
        refuse_given(args, ["components"], "is for --format tandem")
    files = ScoreFiles(
        folder=args.folder,
        format=args.format,
        extension=args.extension,
        top=args.top or ScoreFiles.top,
        components=args.components,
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
    from svmhtk.recognition.list_searches import SharedNetwork

    words = None
    if args.lm:
        words = SharedNetwork(system.recogniser(args.dict, ArpaFile.read(args.lm))).first_pass()
    return system.reader_for(jobs, speakers, words, chosen_list_resources(args))
