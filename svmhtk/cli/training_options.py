"""The flags and the steps that the verbs which make models share."""

import argparse
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from svmhtk import batch
from svmhtk.cli.common import (
    UsageError,
    add_threads_option,
    log,
    positive_int,
    positive_number,
    whole_number,
)
from svmhtk.formats.output import is_stream, require_writable
from svmhtk.training.options import CALIBRATIONS, DEFAULT_COST, KERNELS, MACHINES, TrainingOptions


def add_training_options(
    parser: argparse.ArgumentParser, frames_default: str, calibration_default: str
) -> None:
    add = parser.add_argument_group("the machine").add_argument
    add("--machine", choices=MACHINES, default=MACHINES[0], help=f"({MACHINES[0]})")
    add("--kernel", choices=KERNELS, default=KERNELS[0], help=f"({KERNELS[0]})")
    add("--cost", type=positive_number, metavar="C", help=f"of a margin error ({DEFAULT_COST:g})")
    add("--gamma", type=positive_number, metavar="G", help="exp(-G |x-z|^2) (1 / dimension)")
    add("--search", action="store_true", help="cross-validate whichever of those two is not given")
    add("--calibrate", choices=CALIBRATIONS, help=f"({calibration_default})")
    add(
        "--frames-per-class",
        type=_count_or_all,
        metavar="N",
        help=f"at most, or 'all' ({frames_default})",
    )
    add("--seed", type=whole_number, default=0, metavar="N", help="of the sampling and folds (0)")
    add = parser.add_argument_group("the run").add_argument
    add("--memory", type=positive_int, default=1024, metavar="MB", help="for kernel values (1024)")
    add("--skip-bad", action="store_true", help="leave out utterances that cannot be used")
    add_threads_option(parser)


def _count_or_all(text: str) -> int:
    return 0 if text == "all" else whole_number(text)


def chosen_training(
    args: argparse.Namespace, frames_per_class: int | None, calibration: str
) -> TrainingOptions:
    """``frames_per_class`` and ``calibration`` are the defaults."""
    if args.gamma and args.kernel == "linear":
        raise UsageError("--gamma is for --kernel rbf")
    if args.search and args.cost and (args.gamma or args.kernel == "linear"):
        raise UsageError("--search has nothing left to choose: leave out --cost or --gamma")
    if args.frames_per_class is not None:
        frames_per_class = args.frames_per_class or None
    return TrainingOptions(
        *(args.machine, args.kernel, args.cost, args.gamma, args.search),
        calibration=args.calibrate or calibration,
        frames_per_class=frames_per_class,
        seed=args.seed,
        threads=batch.thread_count(args.threads),
        cache_megabytes=args.memory,
    )


@contextmanager
def resumable(output: str, inputs: Iterable[str | None]) -> Iterator[str | None]:
    """Yield the checkpoint's path, and remove it once the model is written."""
    require_writable(output, inputs)
    path = None if is_stream(output) else f"{output}.checkpoint"
    try:
        yield path
    except KeyboardInterrupt:
        kept = path and os.path.exists(path)
        log.info("interrupted%s", f"; the same command resumes from {path}" if kept else "")
        raise
    if path:
        with suppress(FileNotFoundError):
            os.unlink(path)
