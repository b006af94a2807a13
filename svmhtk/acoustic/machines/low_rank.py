"""A prototype machine for thousands of classes: layers of kernels, a bottleneck, then the classes.

Each layer after the first reads the bottleneck so far at a few times, and adds its own to it. The
layers may run on only every few frames, and then a linear map gives the frames between them their
own bottleneck h. Class j has the output u_j . h + b_j.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from svmhtk.acoustic.machines.low_rank_layer import LowRankLayer, Steps
from svmhtk.acoustic.machines.low_rank_scorer import LowRankScorer
from svmhtk.acoustic.machines.protocol import StoredMachine
from svmhtk.acoustic.machines.scorer import Context
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch, require_shapes
from svmhtk.frontend.projection import Projection

if TYPE_CHECKING:
    from svmhtk.acoustic.model import LowRankModel

INTERPOLATION_OFFSETS = (0, 1)


def in_layer(name: str, number: int) -> str:
    """Return the name of a layer's array. The first layer's have no number."""
    return f"{name}_{number + 1}" if number else name


@dataclass(frozen=True, kw_only=True)
class LowRankMachine:
    """The parameters, all in float32."""

    type: ClassVar[str] = "low-rank prototypes"
    plain_method: ClassVar[str] = "softmax"
    has_expansion: ClassVar[bool] = False
    takes_scores: ClassVar[bool] = False

    layers: tuple[LowRankLayer, ...]
    interpolation: Projection | None = None  # from the layers' rows to ``step`` rows of h for each
    weights: np.ndarray  # (classes, rank)
    bias: np.ndarray  # (classes,)

    def __post_init__(self) -> None:
        """Check the arrays here, since the compiled kernels index with them unchecked."""
        rank = self.rank
        require_shapes(
            ranks=(tuple(layer.rank for layer in self.layers), (rank,) * len(self.layers)),
            weights=(self.weights.shape, (self.bias.size, rank)),
            bias=(self.bias.shape, (self.bias.size,)),
        )
        if self.interpolation:
            wanted = (len(INTERPOLATION_OFFSETS) * rank, max(1, self.step) * rank)
            require_shapes(interpolation=(self.interpolation.matrix.shape, wanted))
        if not (self.bias.size and np.isfinite(self.weights).all() & np.isfinite(self.bias).all()):
            raise ValueError("the output layer is empty, or has NaN or infinity")

    @property
    def dimension(self) -> int:
        """The number of features in all the first layer's groups."""
        return self.layers[0].dimension

    @property
    def rank(self) -> int:
        """The number of values in the bottleneck."""
        return self.layers[0].rank

    @property
    def step(self) -> int:
        """The layers take one frame in so many."""
        return self.interpolation.matrix.shape[1] // self.rank if self.interpolation else 1

    @property
    def splicing(self) -> tuple[tuple[int, ...], ...]:
        """The offsets at which each layer after the first reads the bottleneck, in steps."""
        return tuple(layer.projection.offsets for layer in self.layers if layer.projection)

    @property
    def context(self) -> Context:
        """The frames of its input that decide a frame's h."""
        spans = [(0, *offsets) for offsets in self.splicing]
        spans += [INTERPOLATION_OFFSETS] if self.interpolation else []
        before, after, step = -sum(map(min, spans)), sum(map(max, spans)), self.step
        return Context(before=step * before, after=step * after, step=step)

    @property
    def class_labels(self) -> tuple[int, ...]:
        """The classes count from 1, and all have outputs."""
        return tuple(range(1, len(self.bias) + 1))

    def require_support_for(self, method: str, source: str) -> None:
        """Refuse every scoring method but the softmax."""
        if method != self.plain_method:
            raise mismatch(source, "--method softmax for a low-rank machine", method)

    def scorer(self, model: "LowRankModel", options: ScoringOptions) -> LowRankScorer:
        """Return the scorer of the model that has this machine."""
        return LowRankScorer(model, options)

    def bottlenecks(self, frames: np.ndarray, steps: Steps | None = None) -> np.ndarray:
        """Take every ``step``-th frame of an utterance, and return ``step`` rows of h for each.

        ``steps`` stand in for the machine's own.
        """
        (first, *others), projections, interpolation = steps or self.steps
        rows = first(frames)
        for layer, projection in zip(others, projections, strict=True):
            rows += layer(projection(rows))
        return interpolation(rows).reshape(-1, self.rank) if interpolation else rows

    @property
    def steps(self) -> Steps:
        """Its own arithmetic."""
        return Steps(
            layers=[layer.bottlenecks for layer in self.layers],
            projections=[layer.projection.apply for layer in self.layers if layer.projection],
            interpolation=self.interpolation.apply if self.interpolation else None,
        )

    def summary(self) -> dict[str, object]:
        """Return the machine's rows in the output of ``info``."""
        groups, _, width = self.layers[0].prototypes.shape
        size = sum(layer.bottleneck.shape[1] for layer in self.layers)
        return {
            "Machines": f"{len(self.bias)} outputs of {size} {self.type}",
            "Kernel": f"rbf, normalised within each of {groups} groups of {width} features",
            "Support vectors": size,
            "Layers": f"{len(self.layers)}, on one frame in {self.step}",
            "Bottleneck": self.rank,
        }

    def stored(self) -> StoredMachine:
        """Return what a model file must keep. Half precision is enough for the large matrices."""
        arrays = {"weights": self.weights}
        for number, layer in enumerate(self.layers):
            arrays[in_layer("prototypes", number)] = layer.prototypes
            arrays[in_layer("bottleneck", number)] = layer.bottleneck
            if layer.projection:
                arrays[in_layer("projection", number)] = layer.projection.matrix
        if self.interpolation:
            arrays["interpolation"] = self.interpolation.matrix
        halved = {name: array.astype(np.float16) for name, array in arrays.items()}
        description = {"type": self.type} | ({"splicing": self.splicing} if self.splicing else {})
        return StoredMachine(description, halved | {"bias": self.bias})

    @classmethod
    def restored(cls, stored: StoredMachine) -> "LowRankMachine":
        """Rebuild a machine from a model file."""

        def array(name: str, number: int = 0) -> np.ndarray:
            return np.ascontiguousarray(stored.arrays[in_layer(name, number)], np.float32)

        layers = tuple(
            LowRankLayer(
                projection=Projection(tuple(offsets), array("projection", n)) if n else None,
                prototypes=array("prototypes", n),
                bottleneck=array("bottleneck", n),
            )
            for n, offsets in enumerate([(), *stored.description.get("splicing", ())])
        )
        interpolation = None
        if "interpolation" in stored.arrays:
            interpolation = Projection(INTERPOLATION_OFFSETS, array("interpolation"))
        return cls(
            layers=layers, interpolation=interpolation, weights=array("weights"), bias=array("bias")
        )
