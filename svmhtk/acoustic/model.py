"""The acoustic model: all that scoring and decoding need."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmhtk.acoustic.machines.protocol import Machine
from svmhtk.acoustic.posteriors.options import MARGIN_METHODS, ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.topology import Topology


@dataclass(frozen=True, kw_only=True)
class AcousticModel:
    """A machine, with the front end before it and the HMMs after it.

    Features pass through ``projection``, ``normalisation``, ``machine`` and ``scoring`` in turn.
    """

    classes: tuple[str, ...]  # in the order of the score columns
    class_labels: tuple[int, ...]  # of each; one that the machine lacks had no training frames
    front_end: dict[str, Any]  # those FrontEnd settings that are known; none is guessed
    frame_period: int | None = None  # of the training features, even if their coding is unknown
    first_index: int = 1  # of the first feature, in LIBSVM rows
    projection: Projection | None = None
    normalisation: Normalisation
    machine: Machine
    scoring: ScoringOptions  # the defaults
    priors: np.ndarray | None = None  # of each column
    topology: Topology
    penalty: float = 0.0  # the decoder's default -p
    grammar_scale: float = 1.0  # the decoder's default -s

    def __post_init__(self) -> None:
        trained = self.machine.class_labels
        consistent = (
            len(set(self.class_labels) & set(trained)) == len(trained)
            and len(self.classes) == len(self.class_labels) == len(set(self.class_labels))
            and len(self.classes) >= self.topology.width
            and self.normalisation.origin.shape == (self.dimension,)
            and (self.priors is None or self.priors.shape == (len(self.classes),))
            and (not self.projection or self.projection.matrix.shape[1:] == (self.dimension,))
        )
        if not consistent:
            raise ValueError("the parts of the model do not agree")

    @property
    def dimension(self) -> int:
        """The number of values in each of the machine's vectors."""
        return self.machine.expansion.dimension

    @property
    def input_dimension(self) -> int:
        """The number of features in a frame, before any projection."""
        return self.projection.input_dimension if self.projection else self.dimension

    @property
    def machine_columns(self) -> np.ndarray:
        """The score column of each of the machine's classes."""
        return np.array([self.class_labels.index(label) for label in self.machine.class_labels])

    @property
    def untrained_classes(self) -> list[str]:
        """The classes that had no training frames."""
        labelled = zip(self.classes, self.class_labels, strict=True)
        return [name for name, label in labelled if label not in self.machine.class_labels]

    def projected(self, frames: np.ndarray) -> np.ndarray:
        """Return one whole utterance's features as the normalisation takes them."""
        return self.projection.apply(frames) if self.projection else frames

    def posterior_options(self) -> ScoringOptions:
        """Return the options that give ln p, even if the model's own give margins."""
        options = self.scoring.unweighted()
        if options.method in MARGIN_METHODS:
            return replace(options, method=self.machine.plain_method)
        return options

    def require_no_projection(self, source: str, purpose: str) -> None:
        """Refuse to use a model that needs whole utterances for single frames."""
        if self.projection:
            found = "one that splices neighbouring frames"
            raise mismatch(source, f"a model of single frames for {purpose}", found)

    def require_support_for(self, options: ScoringOptions, source: str) -> None:
        """Refuse options that need what the model lacks. ``source`` names it in the message."""
        self.machine.require_support_for(options.method, source)
        if options.prior_weight and self.priors is None:
            found = "none (give them to convert with --priors)"
            raise mismatch(source, "class priors for --prior-weight", found)
