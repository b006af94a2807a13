"""The flags that the verbs which make models share."""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace

from svmhtk.cli.options.resources import add_threads_option
from svmhtk.cli.options.values import (
    flag_name,
    not_negative,
    positive_int,
    positive_number,
    whole_number,
)
from svmhtk.cli.reporting import log
from svmhtk.errors import UsageError
from svmhtk.runtime.resources import Resources
from svmhtk.training.options import (
    CALIBRATIONS,
    DEFAULT_BETA,
    DEFAULT_COST,
    KERNELS,
    MACHINES,
    SMO_MACHINES,
    UNBIASED_SHARPNESS,
    PrototypeOptions,
    TrainingOptions,
)

PROTOTYPE_FLAGS = ("epochs", "kmce_epochs", "alpha", "noise")
_ALL_FRAMES = 0


def add_training_options(
    parser: argparse.ArgumentParser,
    *,
    frames_default: str,
    machine_default: str,
    calibration_default: str,
) -> None:
    """Add the flags for every kind of machine. The defaults are for their help."""
    add = parser.add_argument_group("the machine").add_argument
    gamma = f"exp(-G |x-z|^2) (1 / dimension; {UNBIASED_SHARPNESS:g} times that for the last two)"
    add("--machine", choices=MACHINES, help=f"({machine_default})")
    add("--gamma", type=positive_number, metavar="G", help=gamma)
    add("--kernel", choices=KERNELS, help=f"({KERNELS[0]})")
    add("--cost", type=positive_number, metavar="C", help=f"of a margin error ({DEFAULT_COST:g})")
    add("--beta", type=positive_number, metavar="B", help=f"of crammer-singer ({DEFAULT_BETA:g})")
    add("--search", action="store_true", help="validate whichever of G and C or B is not given")
    add("--size", type=positive_int, metavar="M", help=f"of prototypes ({PrototypeOptions.size})")
    add("--calibrate", choices=CALIBRATIONS, help=f"({calibration_default})")
    add_prototype_options(parser, "with --machine prototypes")
    add_run_options(parser, frames_default=frames_default)


def add_prototype_options(parser: argparse.ArgumentParser, title: str) -> None:
    """Add the flags for the schedule of a prototype machine."""
    add = parser.add_argument_group(f"{title} (the defaults follow the data)").add_argument
    add("--epochs", type=whole_number, metavar="N", help="of cross-entropy, before KMCE")
    add("--kmce-epochs", type=whole_number, metavar="N", help="0 leaves KMCE out")
    add("--alpha", type=positive_number, metavar="A", help="the steepness of KMCE's loss")
    add("--noise", type=not_negative, metavar="S", help="added to the frames, in deviations")


def add_run_options(parser: argparse.ArgumentParser, *, frames_default: str) -> None:
    """Add the flags for the sample of frames, and for what the run may use."""
    add = parser.add_argument_group("the run").add_argument
    most = f"at most, or 'all' ({frames_default})"
    add("--frames-per-class", type=_count_or_all, metavar="N", help=most)
    add("--seed", type=whole_number, default=0, metavar="N", help="of the sampling and folds (0)")
    add(
        "--memory",
        type=positive_int,
        metavar="MB",
        help=f"for an SVM's kernel values ({Resources.memory_megabytes})",
    )
    add("--skip-bad", action="store_true", help="leave out utterances that cannot be used")
    add_threads_option(parser)


def _count_or_all(text: str) -> int:
    return _ALL_FRAMES if text == "all" else whole_number(text)


def refuse_flags(
    args: argparse.Namespace, flags: Iterable[str], *, unless: str, is_one_of: Sequence[str]
) -> None:
    """Refuse ``flags``, which have an effect only with certain values of another flag."""
    for flag in flags:
        if getattr(args, flag) is not None and getattr(args, unless) not in is_one_of:
            raise UsageError(
                f"{flag_name(flag)} is for {flag_name(unless)} {' or '.join(is_one_of)}"
            )


def warn_of_unused_memory(args: argparse.Namespace) -> None:
    """Say that --memory, if it is given, does nothing for prototypes."""
    if args.memory is not None:
        log.warning("--memory is for the kernel values of an SVM, and has no effect here")


def shared_training(args: argparse.Namespace, *, default_frames: int | None) -> TrainingOptions:
    """Return the options that compress has too."""
    if args.frames_per_class is None:
        frames_per_class = default_frames
    elif args.frames_per_class == _ALL_FRAMES:
        frames_per_class = None
    else:
        frames_per_class = args.frames_per_class
    prototypes = PrototypeOptions(
        size=args.size or PrototypeOptions.size,
        epochs=args.epochs,
        kmce_epochs=args.kmce_epochs,
        alpha=args.alpha,
        noise=args.noise,
    )
    return TrainingOptions(
        beta=args.beta,
        gamma=args.gamma,
        frames_per_class=frames_per_class,
        seed=args.seed,
        prototypes=prototypes,
    )


def chosen_training(args: argparse.Namespace, *, default_frames: int | None) -> TrainingOptions:
    """Return the options for any kind of machine, and refuse flags that do not suit the kind."""
    args.machine, args.kernel = args.machine or MACHINES[0], args.kernel or KERNELS[0]
    refuse_flags(args, ["gamma"], unless="kernel", is_one_of=["rbf"])
    refuse_flags(args, ["cost"], unless="machine", is_one_of=SMO_MACHINES)
    refuse_flags(args, ["beta"], unless="machine", is_one_of=["crammer-singer"])
    refuse_flags(args, ["size", *PROTOTYPE_FLAGS], unless="machine", is_one_of=["prototypes"])
    if args.machine == "prototypes" and (args.search or args.calibrate or args.kernel != "rbf"):
        raise UsageError("--machine prototypes takes no --search, --calibrate or --kernel linear")
    if args.machine == "crammer-singer" and args.calibrate == "hastie":
        raise UsageError("--calibrate hastie is for --machine one-vs-one or one-vs-rest")
    if args.search and (args.cost or args.beta) and (args.gamma or args.kernel == "linear"):
        raise UsageError("--search has nothing left to choose: leave out --cost, --beta or --gamma")
    if args.machine == "prototypes":
        warn_of_unused_memory(args)
    return replace(
        shared_training(args, default_frames=default_frames),
        machine=args.machine,
        kernel=args.kernel,
        cost=args.cost,
        search=args.search,
        calibration=args.calibrate or "platt",
    )
