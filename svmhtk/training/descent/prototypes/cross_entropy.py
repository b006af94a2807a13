"""The cross-entropy of a prototype machine's softmax."""

import numpy as np

from svmhtk.runtime.instruction_sets import kernels
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.prototypes.kernel_layer import LEAST_EXPONENT, KernelLayer


def summed_cross_entropy(
    layer: KernelLayer,
    frames: np.ndarray,
    labels: np.ndarray,
    *,
    by_frames: np.ndarray | None = None,
) -> tuple[float, Arrays]:
    """Return the sum of -ln softmax(g)[label] over the frames, and its gradient.

    ``by_frames`` is filled with the gradient of each frame's loss by that frame.
    """
    losses, labels = np.empty(len(frames)), np.ascontiguousarray(labels, np.intp)

    def output_gradients(rows: slice, outputs: np.ndarray) -> np.ndarray:
        kernels.softmax_gradients(outputs, labels[rows], LEAST_EXPONENT, losses[rows])
        return outputs

    sums = layer.backpropagate(frames, output_gradients, by_frames=by_frames)
    return float(losses.sum()), sums


def cross_entropy(
    layer: KernelLayer, frames: np.ndarray, labels: np.ndarray
) -> tuple[float, Arrays]:
    """Return the mean over the frames, and its gradient."""
    loss, sums = summed_cross_entropy(layer, frames, labels)
    return loss / len(frames), {name: total / len(frames) for name, total in sums.items()}
