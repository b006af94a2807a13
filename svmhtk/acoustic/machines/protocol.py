"""All that a model, its file and ``info`` ask of a machine."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion
from svmhtk.acoustic.machines.scorer import Scorer
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.posteriors.rule import Rule

if TYPE_CHECKING:
    from svmhtk.acoustic.model import AcousticModel


class StoredMachine(NamedTuple):
    """A machine's share of a model file."""

    description: dict[str, Any]  # fit for JSON
    arrays: dict[str, np.ndarray]


class Machine(Protocol):
    """What turns normalised frames into an output for each class, or for each pair."""

    type: ClassVar[str]  # names the kind in the model file, and is its key in the registry
    plain_method: ClassVar[str]  # the --method that gives posteriors with no fitted sigmoids
    has_expansion: ClassVar[bool]  # whether it is an ``ExpansionMachine``
    takes_scores: ClassVar[bool]  # of another classifier, and not features

    @property
    def dimension(self) -> int:
        """The number of values that it takes for each frame."""

    @property
    def class_labels(self) -> tuple[int, ...]:
        """The label that each of the machine's classes had in the training data."""

    def require_support_for(self, method: str, source: str) -> None:
        """Refuse a scoring method that does not suit the machine, which is from ``source``."""

    def scorer(self, model: "AcousticModel[Any]", options: ScoringOptions) -> Scorer:
        """Return the scorer of the model that has this machine."""

    def summary(self) -> dict[str, object]:
        """Return the machine's rows in the output of ``info``."""

    def stored(self) -> StoredMachine:
        """Return what a model file must keep of the machine."""

    @classmethod
    def restored(cls, stored: StoredMachine) -> "Machine":
        """Rebuild a machine from a model file."""


class ExpansionMachine(Machine, Protocol):
    """A kernel expansion, and the knowledge of what its outputs mean: an SVM or plain prototypes.

    ``base.KernelMachine`` provides what these kinds have in common.
    """

    range_share: ClassVar[float]  # of its scores' range, that the decoder's weights should match
    has_class_outputs: ClassVar[bool]  # one for each class, and not for each pair
    vectors_are_frames: ClassVar[bool]  # of the training data, and not learnt

    @property
    def trained_beta(self) -> float | None:
        """The margin that it was trained for, if Crammer and Singer's objective was used."""

    @property
    def expansion(self) -> Expansion:
        """The vectors and weights, whose outputs are the machine's margins."""

    @property
    def single_precision(self) -> bool:
        """Whether float32 margins are accurate enough."""

    def rule(self, options: ScoringOptions) -> Rule:
        """Return the rule that turns the margins into one log score for each class."""

    def winners(self, margins: np.ndarray) -> np.ndarray:
        """Return the class that the machine chooses for each row of margins."""

    def vector_classes(self) -> np.ndarray:
        """Return the class that each vector speaks for."""

    def keeping(self, kept: np.ndarray) -> "ExpansionMachine":
        """Return the machine with only the vectors that the mask ``kept`` marks."""
