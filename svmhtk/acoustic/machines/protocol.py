"""All that the scorer, the model file and ``info`` ask of a machine."""

from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.posteriors.rule import Rule


class StoredMachine(NamedTuple):
    """A machine's share of a model file."""

    description: dict[str, Any]  # fit for JSON
    arrays: dict[str, np.ndarray]


class Machine(Protocol):
    """A kernel expansion, and the knowledge of what its outputs mean.

    ``base.KernelMachine`` provides what most kinds have in common.
    """

    type: ClassVar[str]  # names the kind in the model file, and is its key in the registry
    plain_method: ClassVar[str]  # the --method that gives posteriors with no fitted sigmoids
    range_share: ClassVar[float]  # of its scores' range, that the decoder's weights should match

    @property
    def expansion(self) -> Expansion:
        """The vectors and weights, whose outputs are the machine's margins."""

    @property
    def class_labels(self) -> tuple[int, ...]:
        """The label that each of the machine's classes had in the training data."""

    @property
    def single_precision(self) -> bool:
        """Whether float32 margins are accurate enough."""

    def require_support_for(self, method: str, source: str) -> None:
        """Refuse a scoring method that does not suit the machine, which is from ``source``."""

    def rule(self, options: ScoringOptions) -> Rule:
        """Return the rule that turns the margins into one log score for each class."""

    def winners(self, margins: np.ndarray) -> np.ndarray:
        """Return the class that the machine chooses for each row of margins."""

    def vector_classes(self) -> np.ndarray:
        """Return the class that each vector speaks for."""

    def keeping(self, kept: np.ndarray) -> "Machine":
        """Return the machine with only the vectors that the mask ``kept`` marks."""

    def summary(self) -> dict[str, object]:
        """Return the machine's rows in the output of ``info``."""

    def stored(self) -> StoredMachine:
        """Return what a model file must keep of the machine."""

    @classmethod
    def restored(cls, stored: StoredMachine) -> "Machine":
        """Rebuild a machine from a model file."""
