"""What a user may choose about the training of a machine."""

from dataclasses import dataclass

MACHINES = ("one-vs-one", "one-vs-rest", "crammer-singer", "prototypes")
KERNELS = ("rbf", "linear")
CALIBRATIONS = ("none", "platt", "hastie")
DEFAULT_COST, DEFAULT_BETA = 2.0, 0.2
SPEECH_FRAMES_PER_CLASS = 1000
# Gamma times the features' total variance, for machines with no bias terms.
UNBIASED_SHARPNESS = 1.5


@dataclass(frozen=True)
class PrototypeOptions:
    """None leaves the choice to training/prototypes.py."""

    size: int = 1000
    epochs: int | None = None  # of cross-entropy
    kmce_epochs: int | None = None
    alpha: float | None = None
    noise: float | None = None
    fixed: bool = False  # train the weights alone, as a baseline


@dataclass(frozen=True)
class TrainingOptions:
    machine: str = "one-vs-one"
    kernel: str = "rbf"
    # Each of these three, if None, takes its default or is searched for.
    cost: float | None = None
    beta: float | None = None  # which Crammer-Singer has in place of the cost
    gamma: float | None = None
    search: bool = False
    calibration: str = "none"
    frames_per_class: int | None = None  # None takes all
    standardise: bool = True
    seed: int = 0
    prototypes: PrototypeOptions = PrototypeOptions()
    # These three change the time taken, never the model.
    threads: int = 1
    cache_megabytes: int = 1024
    scheduler: str | None = None  # of a Dask cluster

    @property
    def trade_off(self) -> tuple[str, float | None, float]:
        """The name of what weighs errors against margins, its given value, and its default."""
        if self.machine == "crammer-singer":
            return "beta", self.beta, DEFAULT_BETA
        return "C", self.cost, DEFAULT_COST
