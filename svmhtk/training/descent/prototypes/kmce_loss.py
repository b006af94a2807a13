"""The loss of kernel minimum classification error (KMCE) training.

A frame's misclassification measure is D = (g_competitor - g_true) / |w_true - w_competitor|, which
is its geometric margin in the kernel's feature space, negated. Its loss is 1 / (1 + exp(-alpha D)),
a smooth count of errors. Equation numbers are those of Tani et al.; see docs/compression.md.
"""

import numpy as np

from svmhtk.storage.store import Arrays
from svmhtk.training.descent.loop import summed
from svmhtk.training.descent.prototypes.kernel_layer import KernelLayer

_LEAST_SQUARED_NORM = 1e-12  # between two classes that have no weights


def kmce_loss(
    layer: KernelLayer, frames: np.ndarray, labels: np.ndarray, *, alpha: float
) -> tuple[float, Arrays]:
    """Return the mean loss (eqs. 19, 20 and 29), and its gradient."""
    norms = _boundary_norms(layer)
    losses = np.empty(len(frames))
    by_squared_norms = np.empty(len(frames))  # twice the gradient by |w_true - w_competitor|^2
    competitors = np.empty(len(frames), int)

    def output_gradients(rows: slice, outputs: np.ndarray) -> np.ndarray:
        frame, truth = np.arange(len(outputs)), labels[rows]
        measures, competitor = _measures_and_competitors(outputs, truth, norms)
        loss = (1 + np.tanh(alpha * measures / 2)) / 2
        by_gap = (
            alpha * loss * (1 - loss) / norms[truth, competitor]
        )  # the gap is g_competitor - g_true
        losses[rows] = loss
        competitors[rows] = competitor
        by_squared_norms[rows] = -by_gap * measures / norms[truth, competitor]
        gradients = np.zeros_like(outputs)
        gradients[frame, competitor] = by_gap
        gradients[frame, truth] = -by_gap
        return gradients

    through_outputs = layer.backpropagate(frames, output_gradients)
    through_norms = _gram_term(layer, labels, competitors, by_squared_norms)
    sums = summed([through_outputs, through_norms])
    return float(losses.mean()), {name: total / len(frames) for name, total in sums.items()}


def misclassification_measures(
    layer: KernelLayer, frames: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return D of eq. 29 for each frame."""
    measures, _ = _measures_and_competitors(layer.outputs(frames), labels, _boundary_norms(layer))
    return measures


def _gram_term(
    layer: KernelLayer, labels: np.ndarray, competitors: np.ndarray, by_squared_norms: np.ndarray
) -> Arrays:
    """Return the part of the gradient that comes through the norms.

    Each squared norm is e' tau' K_pp tau e, with e = 1_true - 1_competitor. Let C be the sum over
    the frames of ``by_squared_norms`` e e'. The gradient is then that of a loss on the outputs at
    the prototypes themselves, whose gradient by those outputs is tau C.
    """
    classes = layer.weights.shape[1]
    by_pair = np.bincount(
        labels * classes + competitors, weights=by_squared_norms, minlength=classes**2
    )
    by_pair = by_pair.reshape(classes, classes)
    by_pair += by_pair.T
    c = np.diag(by_pair.sum(axis=1)) - by_pair
    by_outputs = layer.weights @ c.astype(layer.weights.dtype)
    return layer.backpropagate(layer.prototypes, lambda rows, _: by_outputs[rows])


def _boundary_norms(layer: KernelLayer) -> np.ndarray:
    """Return |w_y - w_i| in the kernel's feature space, for each two classes."""
    products = layer.weights.T.astype(float) @ layer.outputs(layer.prototypes)
    squares = np.add.outer(products.diagonal(), products.diagonal()) - products - products.T
    return np.asarray(np.sqrt(np.maximum(squares, _LEAST_SQUARED_NORM)))


def _measures_and_competitors(
    outputs: np.ndarray, labels: np.ndarray, norms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's D and its best competitor (eq. 17). ``outputs`` is overwritten."""
    frame = np.arange(len(outputs))
    true_outputs = outputs[frame, labels]
    outputs[frame, labels] = -np.inf
    competitors = outputs.argmax(axis=1)
    return (outputs[frame, competitors] - true_outputs) / norms[labels, competitors], competitors
