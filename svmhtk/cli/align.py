"""svmhtk align: a folder of recordings and text in, TextGrids out."""

import argparse
import os
import time
from dataclasses import replace

from svmhtk.alignment.files import FORMATS, TRAINED_MODEL, AlignmentFiles
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.bundled import ENGLISH, english_dictionary_path, is_bundled
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import chosen_list_resources, chosen_resources
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.options.text import add_language_option, chosen_pronouncer
from svmhtk.cli.reporting import log
from svmhtk.corpus.folders import FolderCorpus
from svmhtk.corpus.kaldi_folders import read_corpus
from svmhtk.corpus.manifest import manifest_of_folder
from svmhtk.errors import UsageError
from svmhtk.frontend.resampling import resampling
from svmhtk.jobs.alignments import align_corpus
from svmhtk.lexicon.pronouncer import Pronouncer
from svmhtk.recognition.htk_system import HtkSystem
from svmhtk.recognition.system import ModelSystem, System

EXAMPLE = "recordings aligned"
NOTE = "Each recording under CORPUS has a .txt, .lab or .TextGrid of the same name. "
NOTE += "CORPUS may also be a data directory of Kaldi's."
USAGE = (
    "CORPUS OUT [--dict DICTIONARY] [options]\n"
    "       [--model MODEL | --train | -H MMF --hmmlist FILE -C CONFIG]"
)


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.input("--dict FILE", "pronunciations in HTK's, CMU's or MFA's format (CMUdict for english)")
    add.input("--model MODEL", f"the acoustic model ({ENGLISH}, which is bundled)")
    add.switch("--train", f"train a model on CORPUS itself, and keep it as OUT/{TRAINED_MODEL}")
    add.input("-H MMF", "align with these HTK HMMs; repeatable", dest="mmfs", repeats=True)
    add.input("--hmmlist FILE", "with -H: the list of those HMMs")
    add_sample_rate_option(add)
    add.text("--silence PHONE", "the phone for pauses (sil)")
    add.choice("--format", FORMATS, f"output format; repeatable ({FORMATS[0]})", repeats=True)
    add.switch("--overwrite", "also replace the files in OUT that people wrote or edited")
    unknown = "what to do with a word that the dictionary lacks (guess)"
    add.choice("--unknown", ("guess", "noise"), unknown, default="guess")
    add_language_option(add, default=f"en for {ENGLISH}")
    add_batch_options(add)


def run(args: argparse.Namespace) -> int:
    """Read the transcripts, align each recording, and write the results."""
    began = time.perf_counter()
    root, out = exact_arguments(args, "CORPUS", "OUT")
    _check_usage(args)
    is_english = not (args.train or args.mmfs) and is_bundled(args.model or ENGLISH)
    if not (args.dict or is_english):
        raise UsageError(f"--dict DICTIONARY is required, except with the model {ENGLISH}")
    corpus = read_corpus(root, allows_commands=args.allow_commands)
    files = AlignmentFiles(
        corpus, out, formats=args.format or FORMATS[:1], overwrites=args.overwrite, shard=args.shard
    )
    files.declare(args.files)
    if args.train:
        args.files.will_write(os.path.join(out, TRAINED_MODEL), role="the model")

    pronouncer = chosen_pronouncer(
        args,
        args.dict or english_dictionary_path(),
        language="en" if is_english else None,
        guesses=args.unknown == "guess",
    )
    transcripts = {turn.entry.name: pronouncer.read(turn.text) for turn in corpus.turns}
    with files.locked():
        system = _chosen_system(args, corpus, pronouncer, files)
        aligner = RecordingAligner(system, silence=args.silence)
        if aligner.text_aligner.silence is None:
            log.warning("the model has no sil, so there can be no pauses (--silence names another)")
        summary = align_corpus(
            aligner,
            pronouncer,
            transcripts,
            files,
            options=chosen_batch_options(args),
            resources=chosen_list_resources(args),
        )

    failed = sum(bool(row.failure) for row in files.rows)
    earlier = f" ({summary.done_earlier} files earlier)" if summary.done_earlier else ""
    log.info(
        "%d aligned%s, %d failed; %.1f s of speech in %.2f s; the worst fits are first in %s",
        len(files.rows) - failed,
        earlier,
        failed,
        sum(recording.seconds for recording in files.share.recordings),
        time.perf_counter() - began,
        files.fit_table,
    )
    return 1 if failed else 0


def _chosen_system(
    args: argparse.Namespace, corpus: FolderCorpus, pronouncer: Pronouncer, files: AlignmentFiles
) -> System:
    config, resources = args.config, chosen_resources(args)
    if args.mmfs:
        return HtkSystem(args.mmfs, args.hmmlist, resampling(config))
    path = args.model or ENGLISH
    if args.train:
        from svmhtk.recipes.run import run_recipe
        from svmhtk.recipes.settings import RecipeSettings

        readable = replace(corpus, failures=[])  # which are reported once, with the alignments
        with files.writing_model() as path:
            manifest = manifest_of_folder(readable, pronouncer, config=config, skip_bad=True)
            run_recipe(
                manifest, RecipeSettings(silence=args.silence).only_for_alignment(), path, resources
            )
    return ModelSystem.load(path, config, resources=resources.for_each_of(len(corpus.recordings)))


def _check_usage(args: argparse.Namespace) -> None:
    if [bool(args.model), args.train, bool(args.mmfs)].count(True) > 1:
        raise UsageError("give only one of --model, --train and -H")
    if bool(args.mmfs) != bool(args.hmmlist):
        raise UsageError("-H and --hmmlist go together")
    if args.train and args.shard:
        raise UsageError("--train needs the whole corpus; train once, and give the shards --model")
