"""svmhtk learn-boundaries: a model that puts boundaries where someone has put them."""

import argparse
from dataclasses import replace

from threadpoolctl import threadpool_limits

from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.alignment.recording_aligner import RecordingAligner
from svmhtk.bundled import ENGLISH, model_path
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import add_threads_option, chosen_resources
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.options.text import add_text_options, chosen_text_options, pronouncer_for
from svmhtk.cli.reporting import log, print_lines
from svmhtk.corpus.kaldi_folders import read_corpus
from svmhtk.errors import UsageError
from svmhtk.evaluation.interval_pairs import textgrids_under
from svmhtk.jobs.corrections import corrected_examples
from svmhtk.recognition.system import ModelSystem
from svmhtk.training.boundaries.fitting import fitted, held_out_errors

EXAMPLE = "recordings corrected -o mine.svmhtk"
NOTE = (
    "CORPUS is as for align, and takes the same options for its pronunciations. CORRECTED has a "
    "TextGrid for some of its recordings, with the tiers phones and words or either. "
    "Then use align --model."
)
USAGE = "CORPUS CORRECTED [--model MODEL] -o NEW_MODEL [options]"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output("-o NEW_MODEL", "the model file to write", dest="output")
    add.input("--model MODEL", f"the model to add to ({ENGLISH}, which is bundled)")
    tier = "take only this tier or speaker of the transcripts; repeatable (all)"
    add.text("--tier NAME", tier, dest="tiers", repeats=True)
    add.text("--silence PHONE", "the phone for pauses (sil)")
    add_threads_option(add)
    add_text_options(add)


def run(args: argparse.Namespace) -> int:
    """Align the corrected recordings, learn from the differences, and write the model."""
    root, corrected = exact_arguments(args, "CORPUS", "CORRECTED")
    if not args.output:
        raise UsageError("-o NEW_MODEL is required")
    name, resources = args.model or ENGLISH, chosen_resources(args)
    corpus = read_corpus(root, allows_commands=args.allow_commands, tiers=args.tiers)
    textgrids = textgrids_under(corrected)
    args.files.reads(*corpus.paths, *textgrids.values(), model_path(name))
    model = replace(load_model(name), boundary_machine=None)
    system = ModelSystem(model, name, args.config)
    pronouncer = pronouncer_for(system, chosen_text_options(args))
    aligner = RecordingAligner(system, silence=args.silence)
    examples = corrected_examples(aligner, pronouncer, corpus, textgrids, resources)

    files, boundaries = (
        len({own.name for own in examples}),
        sum(len(own.places) for own in examples),
    )
    with threadpool_limits(1):  # so that the result does not depend on the machine's threads
        errors = held_out_errors(examples, resources)
        before, after = next(iter(errors.values()))
        if after < before:
            model = replace(model, boundary_machine=fitted(examples))
    save_model(model, args.output)
    held_out = "files" if files > 1 else "parts of the file"
    print_lines([f"{boundaries} boundaries in {files} files. Mean errors on held-out {held_out}:"])
    print_lines(
        f"  {tier:8}{1000 * before:5.1f} ms before, {1000 * after:5.1f} ms after"
        for tier, (before, after) in errors.items()
    )
    if not model.boundary_machine:
        log.warning("that is no gain, so %s moves no boundary: correct more files", args.output)
    return 0
