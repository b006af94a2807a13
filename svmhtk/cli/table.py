"""svmhtk table: labelled frames for another trainer, such as svm-train."""

import argparse
import shlex

from svmhtk.acoustic.model_input import ModelInput
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.storage import description_path, load_description
from svmhtk.batch.planning import plan_batch
from svmhtk.batch.runner import run_batch
from svmhtk.cli.options.audio import add_sample_rate_option
from svmhtk.cli.options.batch import add_batch_options, chosen_batch_options
from svmhtk.cli.options.data import add_alignment_options, add_hmm_options, read_alignment
from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import chosen_list_resources, chosen_resources
from svmhtk.cli.options.standard import input_entries
from svmhtk.cli.options.training import add_sample_options, chosen_frames_per_class
from svmhtk.cli.options.values import refuse_given
from svmhtk.cli.reporting import conclude, log
from svmhtk.corpus.described_tables import write_described_table
from svmhtk.errors import UsageError
from svmhtk.formats.tables import is_npz
from svmhtk.jobs.scaled_features import ScalingTask, npy_jobs
from svmhtk.storage.output import is_stream
from svmhtk.training.options import SPEECH_FRAMES_PER_CLASS
from svmhtk.training.tables import balanced, outline_for

EXAMPLE = "-S train.scp -I states.mlf -H hmmdefs --hmmlist hmmlist -o train.rows"
USAGE = (
    "-S LIST -I STATES.mlf [--like TABLE] -o TABLE [options]\n"
    "   or: svmhtk table --like TABLE -S LIST -l DIR [options]"
)
NOTE = "TABLE.description is written beside the table, for convert --table."


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.output(
        "-o TABLE", "LIBSVM rows to write, or NumPy arrays if it ends in .npz", dest="output"
    )
    add_alignment_options(add)
    add_hmm_options(add)
    add_sample_rate_option(add, trains=True)
    add_sample_options(add, frames_default=str(SPEECH_FRAMES_PER_CLASS))
    add.input("--like TABLE", "take the front end, scaling and labels of this training table")
    add.text(
        "-l DIR", "with --like: write each utterance's features to DIR/NAME.npy", dest="folder"
    )
    add_batch_options(add)


def run(args: argparse.Namespace) -> int:
    """Write one table of a sample of the frames, or every frame of each utterance."""
    if bool(args.output) == bool(args.folder) or (args.folder and not args.like):
        raise UsageError("give either -o TABLE, or --like TABLE with -l DIR")
    like = None
    if args.like:
        if args.mmfs or args.hmmlist:
            raise UsageError("--like has its own HMMs, so -H and --hmmlist have no use")
        args.files.reads(description_path(args.like))
        like = load_description(args.like)
    if like and args.folder:
        return _write_utterances(args, like)
    refuse_given(args, ["failed", "resume", "shard", "scheduler"], "is for -l DIR")
    if is_stream(args.output):
        raise UsageError("-o needs a file, since a description goes beside it")
    args.files.will_write(description_path(args.output), role="the table's description")
    data = read_alignment(args, list(input_entries(args)), chosen_resources(args), like)
    sample = balanced(data, chosen_frames_per_class(args, SPEECH_FRAMES_PER_CLASS), args.seed)
    outline = like or outline_for(sample, first_label=0 if is_npz(args.output) else 1)
    write_described_table(args.output, sample, outline)
    classes = (sample.frame_counts() > 0).sum()
    log.info("%d of %d frames, in %d classes", len(sample.frames), len(data.frames), classes)
    if not (like or is_npz(args.output)):
        steps = "next: svm-train %s svm.model && svmhtk convert svm.model --table %s -o MODEL"
        log.info(steps, *[shlex.quote(args.output)] * 2)
    return 0


def _write_utterances(args: argparse.Namespace, like: ModelOutline) -> int:
    if args.mlfs or args.frames_per_class is not None:
        raise UsageError("-l writes every frame with no labels: -I and the like are for -o")
    jobs = npy_jobs(input_entries(args), args.folder, args.shard)
    resources = chosen_list_resources(args)
    task = ScalingTask(ModelInput(like, args.config), like.normalisation, resources.working_folder)
    sources = [description_path(args.like)]
    plan = plan_batch(task, jobs, chosen_batch_options(args), task_name="table", sources=sources)
    return conclude(run_batch(task, jobs, plan, resources))
