"""Learn prototypes together with the projection of spliced frames in which they lie.

The parameters are those of ``KernelLayer``, and the ``projection``. That starts as LDA's, and then
follows the gradient of the same cross-entropy.
"""

import math

import numpy as np

from svmhtk.runtime.instruction_sets import kernels
from svmhtk.runtime.resources import MapFunction
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.loop import summed
from svmhtk.training.descent.optimiser import Rates
from svmhtk.training.descent.prototypes.cross_entropy import summed_cross_entropy
from svmhtk.training.descent.prototypes.epochs import Phase
from svmhtk.training.descent.prototypes.kernel_layer import LEAST_EXPONENT, KernelLayer, blocks
from svmhtk.training.descent.splicing import SplicedFrames, linear_discriminants
from svmhtk.training.sampling import thinned

_PROJECTION_RATE = 0.004
_INPUT_NOISE = 0.3  # before the projection, in standard deviations
_NOISE_VALUES = 1 << 17
_MOST_LDA_FRAMES = 60_000
_RIDGE = 1e-3


class ProjectionObjective:
    """The cross-entropy of a prototype machine on a projection of spliced frames.

    At the start the projection has ``dimension`` features, each with the standard ``deviation``.
    """

    def __init__(
        self,
        frames: SplicedFrames,
        *,
        dimension: int,
        deviation: float,
        map_blocks: MapFunction,
        valid: SplicedFrames,
        data_digest: str,
    ) -> None:
        self.labels = frames.labels
        self.data_digest = digest(data_digest, frames.centres, frames.labels)
        self._frames = frames
        self._dimension = dimension
        self._deviation = deviation
        self._map_blocks = map_blocks
        self._valid = valid
        # Drawing fresh noise would cost a third of the descent, so each frame takes a run of this.
        self._noise = np.random.default_rng(0).standard_normal(_NOISE_VALUES, np.float32)

    def start(
        self, rows: np.ndarray, size: int, rng: np.random.Generator, *, classes: int | None = None
    ) -> Arrays:
        """Return LDA's projection of ``rows``, and ``size`` weightless prototypes among them."""
        sample = thinned(rows, _MOST_LDA_FRAMES)
        lda = linear_discriminants(self._frames, sample, self._dimension, ridge=_RIDGE)
        projection = lda.directions * self._deviation
        prototypes = self._frames[rng.permutation(rows)[:size]] @ projection
        return {
            "prototypes": prototypes.astype(np.float32),
            "weights": np.zeros((len(prototypes), classes or self.labels.max() + 1), np.float32),
            "projection": np.ascontiguousarray(projection, np.float32),
        }

    def outputs(self, parameters: Arrays, frames: SplicedFrames) -> np.ndarray:
        """Return the machine's (frames, classes) outputs on any spliced frames."""
        layer = KernelLayer(parameters)
        rows = np.arange(len(frames.labels))

        def of_block(block: slice) -> np.ndarray:
            return layer.outputs(frames[rows[block]] @ parameters["projection"])

        return np.vstack(list(self._map_blocks(of_block, blocks(len(rows)))))

    def accuracy(self, parameters: Arrays) -> float:
        """Return the geometric mean of the true states' posteriors in validation, in percent."""
        outputs, losses = self.outputs(parameters, self._valid), np.empty(len(self._valid.labels))
        labels = self._valid.labels.astype(np.intp)
        kernels.softmax_gradients(outputs, labels, LEAST_EXPONENT, losses)
        return 100 * math.exp(-losses.mean())

    def rates(self, phase: Phase) -> Rates:
        """Return one rate for each parameter."""
        return {
            "prototypes": phase.prototype_rate * self._deviation,
            "weights": phase.weight_rate,
            "projection": _PROJECTION_RATE * self._deviation,
        }

    def summed_loss(
        self, layer: KernelLayer, frames: np.ndarray, rows: np.ndarray, by_frames: np.ndarray
    ) -> tuple[float, Arrays]:
        """Return the loss on the projected ``frames`` of some rows, and its gradients."""
        return summed_cross_entropy(layer, frames, self.labels[rows], by_frames=by_frames)

    def gradient(
        self, parameters: Arrays, rows: np.ndarray, phase: Phase, rng: np.random.Generator
    ) -> tuple[float, Arrays]:
        """Return the mean loss on noisy copies of some frames, and its gradient."""
        layer = KernelLayer(parameters)
        # The noise is chosen here, so that the number of threads changes nothing.
        before, after = rng.integers(_NOISE_VALUES - self._frames.dimension, size=(2, len(rows)))

        def of_block(block: slice) -> tuple[float, Arrays]:
            inputs = self._frames[rows[block]]
            if phase.noise:
                kernels.add_noise(inputs, self._noise, before[block], _INPUT_NOISE)
            frames = inputs @ parameters["projection"]
            if phase.noise:
                level = phase.noise * self._deviation
                kernels.add_noise(frames, self._noise, after[block], level)

            by_frames = np.empty_like(frames)
            loss, gradients = self.summed_loss(layer, frames, rows[block], by_frames)
            gradients["projection"] = inputs.T @ by_frames
            return loss, gradients

        parts = list(self._map_blocks(of_block, blocks(len(rows))))
        totals = summed(gradients for _, gradients in parts)
        for total in totals.values():
            total /= len(rows)
        return sum(loss for loss, _ in parts) / len(rows), totals
