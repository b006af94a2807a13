"""The loss of distillation: cross-entropy to another model's posteriors (Hinton and others, 2015).

With p and q the teacher's and the student's posteriors, and p' and q' those at a temperature of 2,
the loss is H(p, q) + 4 H(p', q'). The second term attends to the unlikely classes, whose scores
decide between the words of a search. Its gradient by the outputs is (q - p) + 2 (q' - p').
"""

from typing import Any

import numpy as np

from svmhtk.storage.store import Arrays
from svmhtk.training.descent.prototypes.kernel_layer import LEAST_EXPONENT, KernelLayer
from svmhtk.training.descent.prototypes.projection_descent import ProjectionObjective
from svmhtk.training.descent.splicing import SplicedFrames


def softened(logs: np.ndarray) -> np.ndarray:
    """Return the softmax of each row at a temperature of 2."""
    halves = np.maximum(logs - logs.max(axis=1, keepdims=True), LEAST_EXPONENT) / 2
    return _normalised(np.exp(halves, out=halves))


class SoftTargetObjective(ProjectionObjective):
    """That loss, on frames that each have a row of ``softened`` posteriors as their ``targets``."""

    def __init__(self, frames: SplicedFrames, targets: np.ndarray, **others: Any) -> None:
        super().__init__(frames, **others)
        self._targets = targets

    def summed_loss(
        self, layer: KernelLayer, frames: np.ndarray, rows: np.ndarray, by_frames: np.ndarray
    ) -> tuple[float, Arrays]:
        losses = []

        def output_gradients(block: slice, outputs: np.ndarray) -> np.ndarray:
            soft_p, soft_q = self._targets[rows[block]], softened(outputs)
            p, q = _normalised(soft_p**2), _normalised(soft_q**2)
            losses.append(-np.vdot(p, np.log(q)) - 4 * np.vdot(soft_p, np.log(soft_q)))
            return np.asarray(q - p + 2 * (soft_q - soft_p))

        gradients = layer.backpropagate(frames, output_gradients, by_frames=by_frames)
        return float(sum(losses)), gradients


def _normalised(weights: np.ndarray) -> np.ndarray:
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
