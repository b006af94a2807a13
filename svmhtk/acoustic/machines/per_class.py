"""What the machines with one output for each class (eq. 12 of the source paper) share."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from svmhtk.acoustic.machines.base import KernelMachine
from svmhtk.acoustic.posteriors.options import PAIR_METHODS, ScoringOptions
from svmhtk.acoustic.posteriors.rule import Rule
from svmhtk.errors import mismatch


@dataclass(frozen=True, kw_only=True)
class PerClassMachine(KernelMachine):
    """A machine whose largest output names the class, so that it needs no coupling."""

    plain_method: ClassVar[str] = "softmax"
    has_class_outputs: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.class_count < 2 or not self._has_outputs(self.class_count):
            raise ValueError(f"expected one output for each of {self.class_count} classes")

    def require_support_for(self, method: str, source: str) -> None:
        """Refuse the methods that couple pairs, or sigmoids that are missing."""
        if method in (*PAIR_METHODS, "votes"):
            raise mismatch(source, f"a one-vs-one machine for --method {method}", self.type)
        if method == "sigmoid":
            self._require_sigmoids(method, source)

    def rule(self, options: ScoringOptions) -> Rule:
        """Return the rule that takes each class's score from its own output."""
        return Rule.for_classes(options, self.class_count, self.sigmoids)

    def winners(self, margins: np.ndarray) -> np.ndarray:
        """Return the class with the largest output in each row."""
        return np.asarray(margins.argmax(axis=1))

    def vector_classes(self) -> np.ndarray:
        """Return the class for which each vector has its largest weight."""
        return np.asarray(self.expansion.matrix().argmax(axis=1))

    def keeping(self, kept: np.ndarray) -> "PerClassMachine":
        """Return the machine with only the vectors that the mask ``kept`` marks."""
        return replace(self, expansion=self.expansion.keeping(kept))
