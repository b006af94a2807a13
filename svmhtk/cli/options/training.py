"""The flags and the steps that the verbs which make models share."""

import argparse
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from svmhtk.cli.common import (
    UsageError,
    add_threads_option,
    finite,
    log,
    positive_int,
    positive_number,
    whole_number,
)
from svmhtk.formats.output import is_stream, require_writable
from svmhtk.runtime import parallel
from svmhtk.training.options import (
    CALIBRATIONS,
    DEFAULT_BETA,
    DEFAULT_COST,
    KERNELS,
    MACHINES,
    UNBIASED_SHARPNESS,
    PrototypeOptions,
    TrainingOptions,
)

PROTOTYPE_FLAGS = ("epochs", "kmce_epochs", "alpha", "noise")


def add_training_options(
    parser: argparse.ArgumentParser, frames_default: str, calibration_default: str
) -> None:
    add = parser.add_argument_group("the machine").add_argument
    gamma = f"exp(-G |x-z|^2) (1 / dimension; {UNBIASED_SHARPNESS:g} times that for the last two)"
    add("--machine", choices=MACHINES, default=MACHINES[0], help=f"({MACHINES[0]})")
    add("--gamma", type=positive_number, metavar="G", help=gamma)
    add("--kernel", choices=KERNELS, default=KERNELS[0], help=f"({KERNELS[0]})")
    add("--cost", type=positive_number, metavar="C", help=f"of a margin error ({DEFAULT_COST:g})")
    add("--beta", type=positive_number, metavar="B", help=f"of crammer-singer ({DEFAULT_BETA:g})")
    add("--search", action="store_true", help="validate whichever of G and C or B is not given")
    add("--size", type=positive_int, metavar="M", help=f"of prototypes ({PrototypeOptions.size})")
    add("--calibrate", choices=CALIBRATIONS, help=f"({calibration_default})")
    add_prototype_options(parser, "with --machine prototypes")
    add_run_options(parser, frames_default)


def add_prototype_options(parser: argparse.ArgumentParser, title: str) -> None:
    add = parser.add_argument_group(f"{title} (the defaults follow the data)").add_argument
    add("--epochs", type=whole_number, metavar="N", help="of cross-entropy, before KMCE")
    add("--kmce-epochs", type=whole_number, metavar="N", help="0 leaves KMCE out")
    add("--alpha", type=positive_number, metavar="A", help="the steepness of KMCE's loss")
    add("--noise", type=not_negative, metavar="S", help="added to the frames, in deviations")


def add_run_options(parser: argparse.ArgumentParser, frames_default: str) -> None:
    add = parser.add_argument_group("the run").add_argument
    most = f"at most, or 'all' ({frames_default})"
    add("--frames-per-class", type=_count_or_all, metavar="N", help=most)
    add("--seed", type=whole_number, default=0, metavar="N", help="of the sampling and folds (0)")
    add("--memory", type=positive_int, default=1024, metavar="MB", help="for kernel values (1024)")
    add("--skip-bad", action="store_true", help="leave out utterances that cannot be used")
    add_threads_option(parser)


def not_negative(text: str) -> float:
    return positive_number(text) if finite(text) else 0.0


def _count_or_all(text: str) -> int:
    return 0 if text == "all" else whole_number(text)


def refuse_flags(
    args: argparse.Namespace, flags: Iterable[str], switch: str, values: Sequence[str]
) -> None:
    """``flags`` have an effect only if ``switch`` has one of ``values``."""
    for flag in flags:
        if getattr(args, flag) is not None and getattr(args, switch) not in values:
            raise UsageError(f"--{flag.replace('_', '-')} is for --{switch} {' or '.join(values)}")


def shared_training(args: argparse.Namespace, frames_per_class: int | None) -> TrainingOptions:
    """The options that compress has too. ``frames_per_class`` is the default."""
    if args.frames_per_class is not None:
        frames_per_class = args.frames_per_class or None
    given = {flag: getattr(args, flag) for flag in PROTOTYPE_FLAGS}
    return TrainingOptions(
        beta=args.beta,
        gamma=args.gamma,
        frames_per_class=frames_per_class,
        seed=args.seed,
        prototypes=PrototypeOptions(args.size or PrototypeOptions.size, **given),
        threads=parallel.thread_count(args.threads),
        cache_megabytes=args.memory,
    )


def chosen_training(
    args: argparse.Namespace, frames_per_class: int | None, calibration: str
) -> TrainingOptions:
    """``frames_per_class`` and ``calibration`` are the defaults."""
    refuse_flags(args, ["gamma"], "kernel", ["rbf"])
    refuse_flags(args, ["cost"], "machine", ["one-vs-one", "one-vs-rest"])
    refuse_flags(args, ["beta"], "machine", ["crammer-singer"])
    refuse_flags(args, ["size", *PROTOTYPE_FLAGS], "machine", ["prototypes"])
    if args.machine == "prototypes" and (args.search or args.calibrate or args.kernel != "rbf"):
        raise UsageError("--machine prototypes takes no --search, --calibrate or --kernel linear")
    if args.machine == "crammer-singer" and args.calibrate == "hastie":
        raise UsageError("--calibrate hastie is for --machine one-vs-one or one-vs-rest")
    if args.search and (args.cost or args.beta) and (args.gamma or args.kernel == "linear"):
        raise UsageError("--search has nothing left to choose: leave out --cost, --beta or --gamma")
    return replace(
        shared_training(args, frames_per_class),
        machine=args.machine,
        kernel=args.kernel,
        cost=args.cost,
        search=args.search,
        calibration=args.calibrate or calibration,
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
