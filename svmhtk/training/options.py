"""What a user may choose about the training of a machine."""

from dataclasses import dataclass

MACHINES = ("one-vs-one", "one-vs-rest")
KERNELS = ("rbf", "linear")
CALIBRATIONS = ("none", "platt", "hastie")
DEFAULT_COST = 2.0
SPEECH_FRAMES_PER_CLASS = 1000


@dataclass(frozen=True)
class TrainingOptions:
    machine: str = "one-vs-one"
    kernel: str = "rbf"
    cost: float | None = None  # None is DEFAULT_COST, or is searched for
    gamma: float | None = None  # None is 1 / dimension, or is searched for
    search: bool = False
    calibration: str = "none"
    frames_per_class: int | None = None  # None takes all
    standardise: bool = True
    seed: int = 0
    # These two change the time taken, never the model.
    threads: int = 1
    cache_megabytes: int = 1024
