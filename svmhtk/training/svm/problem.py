"""What each of the SVM solvers is given, and what it gives back."""

from dataclasses import dataclass

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.training.calibration import Calibrated
from svmhtk.training.sampling import Samples


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The samples and the settings of one multi-class SVM."""

    samples: Samples
    class_labels: tuple[int, ...]  # for the machine to record
    kernel: Kernel
    trade_off: float  # the cost C, or Crammer and Singer's beta


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """A trained SVM, and how its training went."""

    calibrated: Calibrated
    objective: float  # of the dual, summed over the two-class machines if it has those
    troubles: list[str]  # to warn the user of
