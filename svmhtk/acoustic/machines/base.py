"""The fields, the storage and the summary that the kinds of machine have in common."""

import builtins
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch

if TYPE_CHECKING:
    from svmhtk.acoustic.model import ExpansionModel

_EXPANSION_ARRAYS = ("vectors", "starts", "members", "weights", "bias")

SomeMachine = TypeVar("SomeMachine", bound="KernelMachine")


@dataclass(frozen=True, kw_only=True)
class KernelMachine:
    """The shared part of a ``protocol.ExpansionMachine``. A subclass says what the outputs mean."""

    type: ClassVar[str]
    plain_method: ClassVar[str]
    range_share: ClassVar[float] = 1.0
    has_expansion: ClassVar[bool] = True
    takes_scores: ClassVar[bool] = False
    has_class_outputs: ClassVar[bool] = False
    vectors_are_frames: ClassVar[bool] = True

    expansion: Expansion
    class_labels: tuple[int, ...]  # of each class in the training data
    sigmoids: np.ndarray | None = None  # (2, outputs): Platt's A and B
    single_precision: bool = False  # whether float32 margins are accurate enough

    @property
    def class_count(self) -> int:
        """The number of classes that the machine was trained on."""
        return len(self.class_labels)

    @property
    def dimension(self) -> int:
        """The number of values that it takes for each frame."""
        return self.expansion.dimension

    @property
    def trained_beta(self) -> float | None:
        """The margin that it was trained for, if Crammer and Singer's objective was used."""
        return None

    def scorer(self, model: "ExpansionModel", options: ScoringOptions) -> ExpansionScorer:
        """Return the scorer of the model that has this machine."""
        return ExpansionScorer(model, options)

    def summary(self) -> dict[str, object]:
        """Return the machine's rows in the output of ``info``."""
        expansion = self.expansion
        density = len(expansion.weights) / (len(expansion.vectors) * self._weights_per_vector())
        return {
            "Machines": f"{len(expansion.bias)} {self.type}",
            **self._own_summary(),
            "Kernel": expansion.kernel,
            "Support vectors": len(expansion.vectors),
            "Non-zero weights": f"{len(expansion.weights)} ({density:.0%})",
            "Margins in": "float32" if self.single_precision else "float64",
            "Platt sigmoids": "no" if self.sigmoids is None else "yes",
        }

    def stored(self) -> StoredMachine:
        """Return what a model file must keep of the machine."""
        description = {
            "type": self.type,
            "kernel": asdict(self.expansion.kernel),
            "labels": self.class_labels,
            **self._own_description(),
            "single_precision": self.single_precision,
        }
        arrays = self._expansion_arrays()
        if self.sigmoids is not None:
            arrays["sigmoids"] = self.sigmoids
        return StoredMachine(description, arrays)

    @classmethod
    def restored(cls: builtins.type[SomeMachine], stored: StoredMachine) -> SomeMachine:
        """Rebuild a machine from a model file."""
        description, arrays = stored
        return cls(
            expansion=cls._restored_expansion(Kernel(**description["kernel"]), arrays),
            class_labels=tuple(description["labels"]),
            sigmoids=arrays.get("sigmoids"),
            single_precision=description["single_precision"],
            **cls._own_fields(description),
        )

    def _require_sigmoids(self, method: str, source: str) -> None:
        if self.sigmoids is None:
            advice = f"train with --calibrate platt or svm-train -b 1, or use {self.plain_method}"
            raise mismatch(source, f"probA and probB for --method {method}", f"none ({advice})")

    def _has_outputs(self, count: int) -> bool:
        sigmoids_fit = self.sigmoids is None or self.sigmoids.shape == (2, count)
        return len(self.expansion.bias) == count and sigmoids_fit

    # A kind that has more to say or to keep overrides the methods below.

    def _weights_per_vector(self) -> int:
        return self.class_count

    def _own_summary(self) -> dict[str, object]:
        return {}

    def _own_description(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _own_fields(cls, description: dict[str, Any]) -> dict[str, Any]:
        return {}

    def _expansion_arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self.expansion, name) for name in _EXPANSION_ARRAYS}

    @classmethod
    def _restored_expansion(cls, kernel: Kernel, arrays: dict[str, np.ndarray]) -> Expansion:
        return Expansion(kernel=kernel, **{name: arrays[name] for name in _EXPANSION_ARRAYS})
