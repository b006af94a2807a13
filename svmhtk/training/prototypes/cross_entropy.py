"""The cross-entropy of a prototype machine's softmax."""

import numpy as np

from svmhtk.training.prototypes.kernel_layer import LEAST_EXPONENT, KernelLayer, NamedArrays


def cross_entropy(
    layer: KernelLayer,
    frames: np.ndarray,
    labels: np.ndarray,
    *,
    by_frames: np.ndarray | None = None,
) -> tuple[float, NamedArrays]:
    """Return the mean of -ln softmax(g)[label] over the frames, and its gradient.

    ``by_frames`` is filled with the gradient of each frame's loss by that frame.
    """
    losses = np.empty(len(frames))

    def output_gradients(rows: slice, outputs: np.ndarray) -> np.ndarray:
        own_class = (np.arange(len(outputs)), labels[rows])
        outputs -= outputs.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(outputs, LEAST_EXPONENT))
        totals = odds.sum(axis=1, keepdims=True)
        losses[rows] = np.log(totals[:, 0]) - outputs[own_class]
        gradients = np.divide(odds, totals, out=odds)  # the posteriors, less the targets
        gradients[own_class] -= 1
        return np.asarray(gradients)

    sums = layer.backpropagate(frames, output_gradients, by_frames=by_frames)
    return float(losses.mean()), {name: total / len(frames) for name, total in sums.items()}
