"""The outputs of a low-rank machine in training, and the gradient of any loss on them.

The parameters are the arrays of ``LowRankMachine`` and a ``projection``, which takes a frame's
linear discriminants to the features of the groups. Every matrix of frames has one in each column.
"""

import threading
from collections.abc import Callable

import numpy as np

from svmhtk.acoustic.machines.low_rank import kernel_shares
from svmhtk.runtime.aligned import aligned_matrix
from svmhtk.runtime.instruction_sets import kernels
from svmhtk.storage.store import Arrays

# Given the outputs less their bias, replace them with the loss's gradient and return the loss.
Loss = Callable[[np.ndarray, np.ndarray], float]

_scratch_matrices = threading.local()


def scratch(name: str, rows: int, columns: int) -> np.ndarray:
    """Return this thread's matrix for one use. Fresh memory would cost a fault for each page."""
    matrix: np.ndarray | None = getattr(_scratch_matrices, name, None)
    if matrix is None or matrix.shape != (rows, columns):
        matrix = aligned_matrix(rows, columns)
        setattr(_scratch_matrices, name, matrix)
    return matrix


def backpropagate(parameters: Arrays, inputs: np.ndarray, loss_of: Loss) -> tuple[float, Arrays]:
    """Return a loss that is summed over the columns of ``inputs``, and its gradient."""
    projection, prototypes = parameters["projection"], parameters["prototypes"]
    bottleneck, weights = parameters["bottleneck"], parameters["weights"]
    groups, size, width = prototypes.shape
    count = inputs.shape[1]

    features = np.matmul(projection, inputs, out=scratch("features", groups * width, count))
    shares = kernel_shares(prototypes, features, scratch("shares", groups * size, count))
    narrowed = bottleneck @ shares
    by_outputs = np.matmul(weights, narrowed, out=scratch("outputs", len(weights), count))
    loss = loss_of(by_outputs, parameters["bias"])

    by_narrowed = weights.T @ by_outputs
    by_exponents = np.matmul(
        bottleneck.T, by_narrowed, out=scratch("exponents", groups * size, count)
    )
    by_features = scratch("by_features", groups * width, count)
    by_prototypes = np.empty_like(prototypes)
    extended = np.ones((width + 1, count), np.float32)  # the row of ones gives a plain sum too
    for group in range(groups):
        own_rows = slice(group * size, (group + 1) * size)
        own_features = slice(group * width, (group + 1) * width)
        kernels.through_shares(shares[own_rows], by_exponents[own_rows])
        # The exponent x.p - |p|^2 / 2 has the gradient p by x, and x - p by p.
        np.matmul(prototypes[group].T, by_exponents[own_rows], out=by_features[own_features])
        extended[:width] = features[own_features]
        sums = by_exponents[own_rows] @ extended.T
        by_prototypes[group] = sums[:, :width] - sums[:, width:] * prototypes[group]
    return loss, {
        "projection": by_features @ inputs.T,
        "prototypes": by_prototypes,
        "bottleneck": by_narrowed @ shares.T,
        "weights": by_outputs @ narrowed.T,
        "bias": by_outputs @ extended[-1],
    }
