"""The acoustic model: all that scoring and decoding need."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.acoustic.machines.protocol import Machine
from svmhtk.acoustic.posteriors.options import MARGIN_METHODS, ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.formats.config import Config, Setting
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.frontend.resampling import stated_period
from svmhtk.hmm.speaker_transforms import SpeakerTargets
from svmhtk.hmm.topology import Topology
from svmhtk.hmm.word_weights import ChosenWeights, NetworkKind

SomeModel = TypeVar("SomeModel", bound="ModelBase")


@dataclass(frozen=True, kw_only=True)
class ModelBase:
    """The front end before a machine, and the HMMs after it.

    Features pass through ``projection``, ``normalisation``, the machine and ``scoring`` in turn.
    """

    classes: tuple[str, ...]  # in the order of the score columns
    front_end: dict[str, Any]  # those FrontEnd settings that are known; none is guessed
    frame_period: int | None = None  # of the training features, even if their coding is unknown
    projection: Projection | None = None
    normalisation: Normalisation
    scoring: ScoringOptions  # the defaults
    priors: np.ndarray | None = None  # of each column
    topology: Topology
    # The decoder's -p and -s, as far as they were chosen. The latest choice comes last.
    chosen_weights: dict[NetworkKind, ChosenWeights] = field(default_factory=dict)

    @property
    def dimension(self) -> int:
        """The number of values that the machine takes for each frame."""
        return len(self.normalisation.origin)

    @property
    def input_dimension(self) -> int:
        """The number of features in a frame, before any projection."""
        return self.projection.input_dimension if self.projection else self.dimension

    def projected(self, frames: np.ndarray) -> np.ndarray:
        """Return one whole utterance's features as the normalisation takes them."""
        return self.projection.apply(frames) if self.projection else frames

    def posterior_options(self) -> ScoringOptions:
        """Return the options that give ln p."""
        return self.scoring.unweighted()

    def with_weights(self: SomeModel, kind: NetworkKind, chosen: ChosenWeights) -> SomeModel:
        """Return the model with the weights that were chosen for one kind of network."""
        others = {other: own for other, own in self.chosen_weights.items() if other != kind}
        return replace(self, chosen_weights=others | {kind: chosen})

    def with_weights_scaled(self: SomeModel, factor: float) -> SomeModel:
        """Return the model with its chosen weights fit for scores of ``factor`` times the range."""
        if factor == 1:
            return self
        scaled = {kind: own.scaled(factor) for kind, own in self.chosen_weights.items()}
        return replace(self, chosen_weights=scaled)

    def with_rate_from(self: SomeModel, config: Config) -> SomeModel:
        """Return the model with the config's SOURCERATE, if it has no sample rate of its own."""
        if "sourcerate" in self.front_end or not (period := stated_period(config)):
            return self
        return replace(self, front_end=self.front_end | {"sourcerate": period})

    def completed(self, config: Config) -> Config:
        """Return ``config`` with whatever the model's HMM list needs for its contexts."""
        return config

    def _fits_machine_of(self, dimension: int) -> bool:
        return (
            len(self.classes) >= self.topology.width
            and self.topology.hmms.keys() >= set(self.topology.physical_of.values())
            and self.normalisation.origin.shape == (dimension,)
            and (self.priors is None or self.priors.shape == (len(self.classes),))
            and (not self.projection or self.projection.matrix.shape[1:] == (dimension,))
        )


@dataclass(frozen=True, kw_only=True)
class AcousticModel(ModelBase):
    """A model whose machine is a kernel expansion: an SVM, or plain prototypes."""

    class_labels: tuple[int, ...]  # of each class; one that the machine lacks had no frames
    first_index: int = 1  # of the first feature, in LIBSVM rows
    feature_names: tuple[str, ...] = ()  # from the header of a table that it was trained on
    machine: Machine

    def __post_init__(self) -> None:
        trained = self.machine.class_labels
        consistent = (
            len(set(self.class_labels) & set(trained)) == len(trained)
            and len(self.classes) == len(self.class_labels) == len(set(self.class_labels))
            and len(self.feature_names) in (0, self.machine.expansion.dimension)
            and self._fits_machine_of(self.machine.expansion.dimension)
        )
        if not consistent:
            raise ValueError("the parts of the model do not agree")

    @property
    def machine_columns(self) -> np.ndarray:
        """The score column of each of the machine's classes."""
        return np.array([self.class_labels.index(label) for label in self.machine.class_labels])

    @property
    def untrained_classes(self) -> list[str]:
        """The classes that had no training frames."""
        labelled = zip(self.classes, self.class_labels, strict=True)
        return [name for name, label in labelled if label not in self.machine.class_labels]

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
            found = "none (convert it again, with or without --priors)"
            raise mismatch(source, "class priors for --prior-weight", found)


@dataclass(frozen=True, kw_only=True)
class TiedModel(ModelBase):
    """A model for thousands of tied states, which can adapt to speakers."""

    machine: LowRankMachine
    speaker_targets: SpeakerTargets
    context_keys: dict[str, bool] = field(default_factory=dict)  # such as FORCECXTEXP

    def __post_init__(self) -> None:
        consistent = (
            len(self.classes) == len(self.machine.bias)
            and self.priors is not None
            and self.speaker_targets.means.shape == (len(self.classes), self.input_dimension)
            and self._fits_machine_of(self.machine.dimension)
        )
        if not consistent:
            raise ValueError("the parts of the model do not agree")

    @property
    def context_settings(self) -> list[Setting]:
        """The context keys, as lines of a config."""
        return [
            Setting("", name, "T" if value else "F", "the model")
            for name, value in self.context_keys.items()
        ]

    def completed(self, config: Config) -> Config:
        """Return ``config`` with the model's context keys, unless it sets them itself."""
        return Config((*self.context_settings, *config.settings))


AnyModel = AcousticModel | TiedModel
