"""Machines with one output for each class (eq. 12): one-vs-rest, Crammer-Singer, KMCE."""

from dataclasses import dataclass, replace

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion


@dataclass(frozen=True)
class PrototypeMachine:
    expansion: Expansion
    labels: tuple[int, ...]  # of each class in the training data
    sigmoids: np.ndarray | None  # (2, classes): Platt's A and B
    single_precision: bool  # whether float32 margins are accurate enough
    type: str = "one-vs-rest"  # how it was trained
    beta: float | None = None  # of Crammer-Singer's training

    def __post_init__(self) -> None:
        sigmoids_fit = self.sigmoids is None or self.sigmoids.shape == (2, self.classes)
        if self.classes < 2 or len(self.expansion.bias) != self.classes or not sigmoids_fit:
            raise ValueError(f"expected one output for each of {self.classes} classes")

    @property
    def classes(self) -> int:
        return len(self.labels)

    def owners(self) -> np.ndarray:
        """The class that each vector speaks for."""
        return np.asarray(self.expansion.matrix().argmax(axis=1))

    def keeping(self, kept: np.ndarray) -> "PrototypeMachine":
        return replace(self, expansion=self.expansion.keeping(kept))

    def winners(self, margins: np.ndarray) -> np.ndarray:
        """The class with the largest output in each frame."""
        return np.asarray(margins.argmax(axis=1))
