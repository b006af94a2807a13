"""The flags that the verbs which make models share."""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.resources import add_threads_option
from svmhtk.cli.options.values import (
    flag_name,
    not_negative,
    positive_int,
    positive_number,
    refuse_given,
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
    add: Options, title: str, *, machine_default: str, calibration_default: str
) -> None:
    """Add the flags for every kind of machine. The defaults are for their help."""
    add_prototype_options(add, "prototypes (the defaults follow the data)", with_size=True)
    add = add.section(title)
    add.choice("--machine", MACHINES, f"the kind of classifier ({machine_default})")
    add.choice("--kernel", KERNELS, f"the kernel function ({KERNELS[0]})")
    gamma = f"1 / dimension; {UNBIASED_SHARPNESS:g} times that for crammer-singer and prototypes"
    add.value("--gamma G", positive_number, f"width of the kernel exp(-G |x-z|^2) ({gamma})")
    add.value("--cost C", positive_number, f"cost of a margin error ({DEFAULT_COST:g})")
    add.value("--beta B", positive_number, f"margin of crammer-singer ({DEFAULT_BETA:g})")
    add.switch("--search", "choose by validation whichever of G and C or B is not given")
    add.choice("--calibrate", CALIBRATIONS, f"how sigmoids are fitted ({calibration_default})")


def add_prototype_options(add: Options, title: str, *, with_size: bool = False) -> None:
    """Add the flags for the schedule of a prototype machine."""
    add = add.section(title)
    if with_size:
        add.value("--size M", positive_int, f"number of prototypes ({PrototypeOptions.size})")
    add.value("--epochs N", whole_number, "epochs of cross-entropy training, before any of KMCE")
    add.value("--kmce-epochs N", whole_number, "epochs of KMCE training; 0 leaves it out")
    add.value("--alpha A", positive_number, "steepness of KMCE's loss")
    add.value("--noise S", not_negative, "noise added to the frames, in standard deviations")


def add_sample_options(add: Options, *, frames_default: str) -> None:
    """Add the flags for the sample of frames."""
    frames = f"take at most N frames of each class, or 'all' ({frames_default})"
    add.value("--frames-per-class N", _count_or_all, frames)
    add.value("--seed N", whole_number, "random seed for sampling and folds (0)", default=0)
    add.switch("--skip-bad", "leave out utterances that cannot be used")


def add_run_options(add: Options, *, frames_default: str) -> None:
    """Add those, and the flags for what a training may use."""
    add_sample_options(add, frames_default=frames_default)
    add.value("--memory MB", positive_int, f"an SVM's kernel cache ({Resources.memory_megabytes})")
    add_threads_option(add)


def chosen_frames_per_class(args: argparse.Namespace, default: int | None) -> int | None:
    """Return the most frames of a class, or None for all."""
    return default if args.frames_per_class is None else args.frames_per_class or None


def _count_or_all(text: str) -> int:
    return _ALL_FRAMES if text == "all" else whole_number(text)


def refuse_unless(
    args: argparse.Namespace, flags: Iterable[str], other: str, values: Sequence[str]
) -> None:
    """Refuse ``flags``, which have an effect only with certain ``values`` of an ``other`` flag."""
    if getattr(args, other) not in values:
        refuse_given(args, flags, f"is for {flag_name(other)} {' or '.join(values)}")


def warn_of_unused_memory(args: argparse.Namespace) -> None:
    """Say that --memory, if it is given, does nothing for prototypes."""
    if args.memory is not None:
        log.warning("--memory is for the kernel values of an SVM, and has no effect here")


def shared_training(args: argparse.Namespace, *, default_frames: int | None) -> TrainingOptions:
    """Return the options that compress has too."""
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
        frames_per_class=chosen_frames_per_class(args, default_frames),
        seed=args.seed,
        prototypes=prototypes,
    )


def chosen_training(args: argparse.Namespace, *, default_frames: int | None) -> TrainingOptions:
    """Return the options for any kind of machine, and refuse flags that do not suit the kind."""
    args.machine, args.kernel = args.machine or MACHINES[0], args.kernel or KERNELS[0]
    refuse_unless(args, ["gamma"], "kernel", ["rbf"])
    refuse_unless(args, ["cost"], "machine", SMO_MACHINES)
    refuse_unless(args, ["beta"], "machine", ["crammer-singer"])
    refuse_unless(args, ["size", *PROTOTYPE_FLAGS], "machine", ["prototypes"])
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
