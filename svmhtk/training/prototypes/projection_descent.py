"""Learn prototypes together with the projection of spliced frames in which they lie.

The parameters are those of ``KernelLayer``, and the ``projection``. That starts as LDA's, and then
follows the gradient of the same cross-entropy.
"""

import math

import numpy as np

from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.runtime.resources import MapFunction
from svmhtk.training.checkpoint import digest
from svmhtk.training.prototypes.adam import Phase
from svmhtk.training.prototypes.cross_entropy import cross_entropy
from svmhtk.training.prototypes.kernel_layer import KernelLayer, NamedArrays, blocks, summed
from svmhtk.training.prototypes.spliced_frames import SplicedFrames, linear_discriminants

_PROJECTION_RATE = 0.004
_INPUT_NOISE = 0.3  # before the projection, in standard deviations


class ProjectionObjective:
    """The cross-entropy of a prototype machine on a projection of spliced frames.

    At the start the projection has ``dimension`` features, each with the standard ``deviation``.
    """

    def __init__(
        self, frames: SplicedFrames, *, dimension: int, deviation: float, map_blocks: MapFunction
    ) -> None:
        self.labels = frames.labels
        self.data_digest = digest(frames.padded, frames.labels)
        self._frames = frames
        self._dimension = dimension
        self._deviation = deviation
        self._map_blocks = map_blocks

    def start(self, rows: np.ndarray, size: int, rng: np.random.Generator) -> NamedArrays:
        """Return LDA's projection of ``rows``, and ``size`` weightless prototypes among them."""
        projection = linear_discriminants(self._frames, rows, self._dimension) * self._deviation
        prototypes = self._frames[rng.permutation(rows)[:size]] @ projection
        return {
            "prototypes": prototypes.astype(np.float32),
            "weights": np.zeros((len(prototypes), self.labels.max() + 1), np.float32),
            "projection": np.ascontiguousarray(projection, np.float32),
        }

    def outputs(self, parameters: NamedArrays, frames: SplicedFrames) -> np.ndarray:
        """Return the machine's (frames, classes) outputs on any spliced frames."""
        layer = KernelLayer(parameters)
        rows = np.arange(len(frames.labels))

        def of_block(block: slice) -> np.ndarray:
            return layer.outputs(frames[rows[block]] @ parameters["projection"])

        return np.vstack(list(self._map_blocks(of_block, blocks(len(rows)))))

    def for_raw_features(
        self, parameters: NamedArrays, scaling: Normalisation
    ) -> tuple[Projection, Normalisation]:
        """Fold the standardisation ``scaling`` into the projection, and a centring after it."""
        offsets = self._frames.offsets
        gain = np.tile(scaling.gain, len(offsets))
        origin = np.tile(scaling.origin, len(offsets))
        matrix = (gain[:, None] * parameters["projection"]).astype(np.float32)
        centring = Normalisation(
            source="learnt",
            origin=origin @ matrix,
            gain=np.ones(self._dimension),
            offset=np.zeros(self._dimension),
        )
        return Projection(offsets, matrix), centring

    def accuracy(self, parameters: NamedArrays) -> float:
        """Return NaN, since no frames are held out: the last epoch is the one that counts."""
        return math.nan

    def rates(self, phase: Phase) -> NamedArrays:
        """Return one rate for each parameter."""
        rates = {
            "prototypes": phase.prototype_rate * self._deviation,
            "weights": phase.weight_rate,
            "projection": _PROJECTION_RATE * self._deviation,
        }
        return {name: np.array([rate], np.float32) for name, rate in rates.items()}

    def gradient(
        self, parameters: NamedArrays, rows: np.ndarray, phase: Phase, rng: np.random.Generator
    ) -> tuple[float, NamedArrays]:
        """Return the mean loss on noisy copies of some frames, and its gradient."""
        layer = KernelLayer(parameters)
        seed = rng.integers(1 << 62)

        def of_block(block: slice) -> tuple[float, NamedArrays]:
            # Each block has noise of its own, so that the number of threads changes nothing.
            noise = np.random.default_rng([seed, block.start])
            inputs = self._frames[rows[block]]
            if phase.noise:
                inputs += _INPUT_NOISE * noise.standard_normal(inputs.shape, np.float32)
            frames = inputs @ parameters["projection"]
            frames += (
                phase.noise * self._deviation * noise.standard_normal(frames.shape, np.float32)
            )

            by_frames = np.empty_like(frames)
            loss, gradients = cross_entropy(
                layer, frames, self.labels[rows[block]], by_frames=by_frames
            )
            share = len(frames) / len(rows)
            for gradient in gradients.values():
                gradient *= share
            gradients["projection"] = inputs.T @ by_frames / len(rows)
            return loss * share, gradients

        parts = list(self._map_blocks(of_block, blocks(len(rows))))
        return sum(loss for loss, _ in parts), summed(gradients for _, gradients in parts)
