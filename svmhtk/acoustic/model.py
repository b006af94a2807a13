"""The acoustic model: all that scoring and decoding need."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Generic, TypeVar, cast

import numpy as np

from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.acoustic.machines.protocol import ExpansionMachine, Machine
from svmhtk.acoustic.machines.scorer import Scorer
from svmhtk.acoustic.outline import ModelOutline
from svmhtk.acoustic.posteriors.options import MARGIN_METHODS, ScoringOptions
from svmhtk.errors import mismatch, require_shapes
from svmhtk.formats.config import Config, Setting
from svmhtk.frontend.resampling import stated_period
from svmhtk.hmm.speaker_transforms import SpeakerTargets
from svmhtk.hmm.word_weights import ChosenWeights, NetworkKind

if TYPE_CHECKING:
    from svmhtk.acoustic.boundary_machine import BoundaryMachine

M = TypeVar("M", bound=Machine, covariant=True)


@dataclass(frozen=True, kw_only=True)
class AcousticModel(ModelOutline, Generic[M]):
    """A machine, the front end before it, and the HMMs after it.

    Features pass through ``projection``, ``normalisation``, ``machine`` and ``scoring`` in turn.
    """

    machine: M
    scoring: ScoringOptions  # the defaults
    context_keys: dict[str, bool] = field(default_factory=dict)  # such as FORCECXTEXP
    speaker_targets: SpeakerTargets | None = None  # if it can adapt to speakers
    boundary_machine: "BoundaryMachine | None" = None  # from learn-boundaries, for align
    # The decoder's -p and -s, as far as they were chosen. The latest choice comes last.
    chosen_weights: dict[NetworkKind, ChosenWeights] = field(default_factory=dict)

    def __post_init__(self) -> None:
        classes, dimension = len(self.classes), self.machine.dimension
        inputs = self.input_dimension
        require_shapes(
            distinct_labels=((len(set(self.class_labels)),), (classes,)),
            class_labels=((len(self.class_labels),), (classes,)),
            normalisation=(self.normalisation.origin.shape, (dimension,)),
            feature_names=((len(self.feature_names) or inputs,), (inputs,)),
        )
        if self.priors is not None:
            require_shapes(priors=(self.priors.shape, (classes,)))
        if self.projection:
            require_shapes(projected_frame=(self.projection.matrix.shape[1:], (dimension,)))
        if targets := self.speaker_targets:
            require_shapes(speaker_means=(targets.means.shape, (classes, inputs)))
        trained = self.machine.class_labels
        if len(set(self.class_labels) & set(trained)) != len(trained):
            raise ValueError("expected a class for each of the machine's labels")
        if classes < self.topology.width:
            raise ValueError(
                f"expected {self.topology.width} classes for the HMMs, found {classes}"
            )
        if undefined := set(self.topology.physical_of.values()) - self.topology.hmms.keys():
            raise ValueError(f"expected defined HMMs in the list, found {min(undefined)!r}")

    @property
    def takes_scores(self) -> bool:
        return self.machine.takes_scores

    @property
    def machine_columns(self) -> np.ndarray:
        """The score column of each of the machine's classes."""
        column_of = {label: column for column, label in enumerate(self.class_labels)}
        return np.array([column_of[label] for label in self.machine.class_labels])

    @property
    def untrained_classes(self) -> list[str]:
        """The classes that had no training frames."""
        trained = set(self.machine.class_labels)
        labelled = zip(self.classes, self.class_labels, strict=True)
        return [name for name, label in labelled if label not in trained]

    @property
    def context_settings(self) -> list[Setting]:
        """The context keys, as lines of a config."""
        return [
            Setting("", name, "T" if value else "F", "the model")
            for name, value in self.context_keys.items()
        ]

    def scorer(self, options: ScoringOptions | None = None, source: str = "model") -> Scorer:
        """Make the model ready to score, by default with its own ``options``.

        ``source`` names it in messages.
        """
        options = options or self.scoring
        self.require_support_for(options, source)
        return self.machine.scorer(self, options)

    def posterior_options(self) -> ScoringOptions:
        """Return the options that give ln p, even if the model's own give margins."""
        options = self.scoring.unweighted()
        if options.method in MARGIN_METHODS:
            return replace(options, method=self.machine.plain_method)
        return options

    def completed(self, config: Config) -> Config:
        """Return ``config`` with the model's context keys, unless it sets them itself."""
        return Config((*self.context_settings, *config.settings), config.paths)

    def with_weights(self, kind: NetworkKind, chosen: ChosenWeights) -> "AcousticModel[M]":
        """Return the model with the weights that were chosen for one kind of network."""
        others = {key: weights for key, weights in self.chosen_weights.items() if key != kind}
        return replace(self, chosen_weights=others | {kind: chosen})

    def with_weights_scaled_from(self, earlier: "AnyModel") -> "AcousticModel[M]":
        """Rescale the chosen weights from the range of an ``earlier`` model's scores to ours."""
        if not self.chosen_weights:
            return self
        before, after = earlier.scorer().score_range, self.scorer().score_range
        if not (before and after) or before == after:
            return self
        scaled = {
            kind: weights.scaled(after / before) for kind, weights in self.chosen_weights.items()
        }
        return replace(self, chosen_weights=scaled)

    def with_rate_from(self, config: Config) -> "AcousticModel[M]":
        """Return the model with the config's SOURCERATE, if it has no sample rate of its own."""
        if "sourcerate" in self.front_end or not (period := stated_period(config)):
            return self
        return replace(self, front_end=self.front_end | {"sourcerate": period})

    def require_expansion(self, source: str, purpose: str) -> "ExpansionModel":
        """Return the model, or refuse it for a ``purpose`` that needs vectors and margins."""
        if not self.machine.has_expansion:
            expected = f"an SVM or plain prototypes for {purpose}"
            origin = "convert --outside" if self.takes_scores else "--recipe tied"
            raise mismatch(source, expected, f"{self.machine.type}, from {origin}")
        return cast(ExpansionModel, self)

    def require_single_frames(self, source: str, purpose: str) -> None:
        """Refuse to use a model that needs whole utterances for single frames."""
        if self.projection and self.projection.offsets != (0,):
            found = "one that splices neighbouring frames"
            raise mismatch(source, f"a model of single frames for {purpose}", found)

    def require_support_for(self, options: ScoringOptions, source: str) -> None:
        """Refuse options that need what the model lacks. ``source`` names it in the message."""
        self.machine.require_support_for(options.method, source)
        if options.prior_weight and self.priors is None:
            found = "none (convert it again, with or without --priors)"
            raise mismatch(source, "class priors for --prior-weight", found)


# For the type checker, by what is known of the machine.
AnyModel = AcousticModel[Machine]
ExpansionModel = AcousticModel[ExpansionMachine]
LowRankModel = AcousticModel[LowRankMachine]
