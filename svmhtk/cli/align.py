"""svmhtk align: a folder of recordings and text in, TextGrids out."""

import argparse
import os
import time

from svmhtk.alignment.files import TRAINED_MODEL, AlignmentFiles
from svmhtk.alignment.journal import AlignmentJournal
from svmhtk.alignment.output_formats import FORMATS
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.bundled import ENGLISH
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.batch import add_batch_options
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import chosen_list_resources, chosen_resources
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.options.text import add_text_options, chosen_text_options, pronouncer_for
from svmhtk.cli.reporting import log
from svmhtk.corpus.kaldi_folders import read_corpus
from svmhtk.errors import UsageError
from svmhtk.frontend.resampling import resampling
from svmhtk.jobs.alignments import align_corpus
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.recognition.htk_system import HtkSystem
from svmhtk.recognition.system import ModelSystem, System

EXAMPLE = "recordings aligned"
NOTE = (
    "Each recording under CORPUS has a transcript of the same name: .txt, .lab, .TextGrid, .eaf, "
    ".srt, .vtt, .json or .tsv. CORPUS may also be a data directory of Kaldi's. "
    "OUT/doubts.tsv lists the places to check. A rerun aligns only what has changed."
)
USAGE = (
    "CORPUS OUT [--dict DICTIONARY | --language CODE | --phones] [options]\n"
    "       [--model MODEL | --train | -H MMF --hmmlist FILE -C CONFIG]"
)


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    tier = "align only this tier or speaker of the transcripts; repeatable (all)"
    add.text("--tier NAME", tier, dest="tiers", repeats=True)
    add.input("--model MODEL", f"the acoustic model ({ENGLISH}, which is bundled)")
    add.switch(
        "--train", f"go on training on CORPUS itself, and keep the model as OUT/{TRAINED_MODEL}"
    )
    add.input("-H MMF", "align with these HTK HMMs; repeatable", dest="mmfs", repeats=True)
    add.input("--hmmlist FILE", "with -H: the list of those HMMs")
    add_sample_rate_option(add)
    add.text("--silence PHONE", "the phone for pauses (sil)")
    add.switch("--exact", "place every word, and pass over nothing but silence")
    add.switch("--no-adapt", "do not adapt the model to the speakers")
    add.choice("--format", FORMATS, f"output format; repeatable ({FORMATS[0]})", repeats=True)
    add.switch("--overwrite", "align everything afresh, and replace the files that people edited")
    add_batch_options(add, resume="with --overwrite: still align only what has changed")
    add_text_options(add)


def run(args: argparse.Namespace) -> int:
    """Read the transcripts, align each recording, and write the results."""
    began = time.perf_counter()
    root, out = exact_arguments(args, "CORPUS", "OUT")
    _check_usage(args)
    corpus = read_corpus(root, allows_commands=args.allow_commands, tiers=args.tiers)
    formats = args.format or FORMATS[:1]
    files = AlignmentFiles(
        corpus, out, args.files, formats=formats, overwrites=args.overwrite, shard=args.shard
    )
    if args.train:
        args.files.will_write(os.path.join(out, TRAINED_MODEL), role="the model")

    with files.locked(recalls=args.resume or not args.overwrite) as journal:
        system, pronouncer = _system_and_pronouncer(args, files, journal)
        aligner = RecordingAligner(system, silence=args.silence, are_exact=args.exact)
        if aligner.text_aligner.silence is None:
            log.warning("the model has no sil, so there can be no pauses (--silence names another)")
        done_earlier = align_corpus(
            aligner,
            pronouncer,
            files,
            journal,
            adapts=not args.no_adapt,
            resources=chosen_list_resources(args),
            failed_path=args.failed,
        )

    failed = sum(bool(row.failure) for row in files.rows)
    log.info(
        "%d aligned%s, %d failed; %.1f s of speech in %.2f s; %s%s; the worst fits are first in %s",
        len(files.rows) - failed,
        f" ({done_earlier} files earlier)" if done_earlier else "",
        failed,
        sum(recording.seconds for recording in files.share.recordings),
        time.perf_counter() - began,
        files.doubts,
        f", listed in {files.doubts_table}" if any(files.doubts) else "",
        files.fit_table,
    )
    return 1 if failed else 0


def _system_and_pronouncer(
    args: argparse.Namespace, files: AlignmentFiles, journal: AlignmentJournal
) -> tuple[System, Pronouncer]:
    config, resources = args.config, chosen_resources(args)
    for_each = resources.for_each_of(len(files.corpus.recordings))
    text = chosen_text_options(args, phone_map=files.edited_phone_map())
    if args.train:
        from svmhtk.jobs.alignment_model import train_for_alignment

        path, pronouncer = train_for_alignment(
            text, files, journal, config=config, silence=args.silence, resources=resources
        )
        return ModelSystem.load(path, config, resources=for_each), pronouncer
    system: System
    if args.mmfs:
        system = HtkSystem(args.mmfs, args.hmmlist, resampling(config))
    else:
        system = ModelSystem.load(args.model or ENGLISH, config, resources=for_each)
    return system, pronouncer_for(system, text)


def _check_usage(args: argparse.Namespace) -> None:
    if [bool(args.model), args.train, bool(args.mmfs)].count(True) > 1:
        raise UsageError("give only one of --model, --train and -H")
    if bool(args.mmfs) != bool(args.hmmlist):
        raise UsageError("-H and --hmmlist go together")
    if args.train and args.shard:
        raise UsageError("--train needs the whole corpus; train once, and give the shards --model")
