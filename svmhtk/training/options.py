"""What a user may choose about the training of a machine."""

from dataclasses import dataclass
from typing import NamedTuple

SMO_MACHINES = ("one-vs-one", "one-vs-rest")  # which are made of two-class SVMs
MACHINES = (*SMO_MACHINES, "crammer-singer", "prototypes")
KERNELS = ("rbf", "linear")
CALIBRATIONS = ("none", "platt", "hastie")
DEFAULT_COST = 2.0
DEFAULT_BETA = 0.2
SPEECH_FRAMES_PER_CLASS = 1000
# Gamma times the features' total variance, for machines with no bias terms.
UNBIASED_SHARPNESS = 1.5


@dataclass(frozen=True, kw_only=True)
class PrototypeOptions:
    """The size and the schedule of a prototype machine. None leaves a choice to the data."""

    size: int = 1000
    epochs: int | None = None  # of cross-entropy
    kmce_epochs: int | None = None
    alpha: float | None = None
    noise: float | None = None
    fixed: bool = False  # train the weights alone, as a baseline


class TradeOff(NamedTuple):
    """The setting of an SVM that weighs its errors against its margins."""

    name: str
    given: float | None
    default: float


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """All that decides which model is learnt from some frames."""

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

    @property
    def calibrates(self) -> bool:
        """Whether probabilities are fitted to held-out outputs."""
        return self.calibration != "none"

    @property
    def trade_off(self) -> TradeOff:
        """Beta for a Crammer-Singer machine, and the cost for any other SVM."""
        if self.machine == "crammer-singer":
            return TradeOff("beta", self.beta, DEFAULT_BETA)
        return TradeOff("C", self.cost, DEFAULT_COST)
