"""The outputs of a low-rank machine in training, and the gradient of any loss on them.

The parameters have the names of the arrays in a model file, but the first ``projection`` takes
linear discriminants, and every matrix multiplies from the left. A matrix of frames has one in each
column: all the block's sequences at their first time, then all at their second, and so on.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.machines.low_rank import INTERPOLATION_OFFSETS, in_layer
from svmhtk.acoustic.machines.low_rank_layer import kernel_shares
from svmhtk.runtime.aligned import aligned_matrix
from svmhtk.runtime.instruction_sets import kernels
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.low_rank.settings import BLOCK_SEQUENCES

# Given the outputs less their bias, replace them with the loss's gradient and return the loss.
Loss = Callable[[np.ndarray, np.ndarray], float]
Splicing = Sequence[tuple[int, ...]]  # the offsets of each layer after the first

_scratch_matrices = threading.local()


def scratch(name: str, rows: int, columns: int) -> np.ndarray:
    """Return this thread's matrix for one use. Fresh memory would cost a fault for each page."""
    matrix: np.ndarray | None = getattr(_scratch_matrices, name, None)
    if matrix is None or len(matrix) < rows or matrix.shape[1] != columns:
        matrix = aligned_matrix(rows, columns)
        setattr(_scratch_matrices, name, matrix)
    return matrix[:rows]


class LayerValues(NamedTuple):
    """What a layer computes on the way to its bottleneck."""

    inputs: np.ndarray
    features: np.ndarray
    shares: np.ndarray


def through_layer(parameters: Arrays, number: int, inputs: np.ndarray) -> LayerValues:
    """Project a layer's inputs, and find its prototypes' shares."""
    prototypes, count = parameters[in_layer("prototypes", number)], inputs.shape[1]
    groups, size, width = prototypes.shape
    features = scratch(f"features {number}", groups * width, count)
    np.matmul(parameters[in_layer("projection", number)], inputs, out=features)
    shares = kernel_shares(prototypes, features, scratch(f"shares {number}", groups * size, count))
    return LayerValues(inputs, features, shares)


def spliced(columns: np.ndarray, offsets: tuple[int, ...], name: str) -> np.ndarray:
    """Stack the columns at some offsets in time. Each sequence's first and last are repeated."""
    rows, count = columns.shape
    stack = scratch(name, len(offsets) * rows, count)
    for part, offset in zip(np.vsplit(stack, len(offsets)), offsets, strict=True):
        for target, source in _moves(_by_time(part), _by_time(columns), offset):
            target[:] = source
    return stack


def backpropagate(
    parameters: Arrays, inputs: np.ndarray, loss_of: Loss, *, splicing: Splicing, phase: int = 0
) -> tuple[float, Arrays]:
    """Return a loss that is summed over the columns of ``inputs``, and its gradient.

    With interpolation, the outputs are those of the frames ``phase`` after the inputs' own.
    """
    layers = [through_layer(parameters, 0, inputs)]
    narrowed = parameters["bottleneck"] @ layers[0].shares
    for number, offsets in enumerate(splicing, start=1):
        stack = spliced(narrowed, offsets, f"inputs {number}")
        layers.append(through_layer(parameters, number, stack))
        narrowed += parameters[in_layer("bottleneck", number)] @ layers[-1].shares

    if "interpolation" in parameters:
        matrix = parameters["interpolation"][phase]
        stack = spliced(narrowed, INTERPOLATION_OFFSETS, "interpolated")
        loss, by_interpolated, gradients = _through_outputs(parameters, matrix @ stack, loss_of)
        gradients["interpolation"] = np.zeros_like(parameters["interpolation"])
        gradients["interpolation"][phase] = by_interpolated @ stack.T
        by_narrowed = np.zeros_like(narrowed)
        _add_unspliced(matrix.T @ by_interpolated, INTERPOLATION_OFFSETS, by_narrowed)
    else:
        loss, by_narrowed, gradients = _through_outputs(parameters, narrowed, loss_of)

    for number, layer in reversed(list(enumerate(layers))):
        by_features = _back_through_layer(parameters, number, layer, by_narrowed, gradients)
        if number:
            by_inputs = scratch("by_inputs", *layer.inputs.shape)
            np.matmul(parameters[in_layer("projection", number)].T, by_features, out=by_inputs)
            _add_unspliced(by_inputs, splicing[number - 1], by_narrowed)
    return loss, gradients


def _through_outputs(
    parameters: Arrays, narrowed: np.ndarray, loss_of: Loss
) -> tuple[float, np.ndarray, Arrays]:
    """Return the loss, its gradient by the bottleneck, and those by the output layer."""
    weights, count = parameters["weights"], narrowed.shape[1]
    by_outputs = np.matmul(weights, narrowed, out=scratch("outputs", len(weights), count))
    loss = loss_of(by_outputs, parameters["bias"])
    gradients = {
        "weights": by_outputs @ narrowed.T,
        "bias": by_outputs @ np.ones(count, np.float32),
    }
    return loss, weights.T @ by_outputs, gradients


def _back_through_layer(
    parameters: Arrays, number: int, layer: LayerValues, by_narrowed: np.ndarray, gradients: Arrays
) -> np.ndarray:
    """Add one layer's arrays to ``gradients``, and return the gradient by its features."""
    prototypes, count = parameters[in_layer("prototypes", number)], by_narrowed.shape[1]
    groups, size, width = prototypes.shape
    by_exponents = scratch("exponents", groups * size, count)
    np.matmul(parameters[in_layer("bottleneck", number)].T, by_narrowed, out=by_exponents)
    by_group = by_exponents.reshape(groups, size, count)
    for shares, own in zip(layer.shares.reshape(by_group.shape), by_group, strict=True):
        kernels.through_shares(shares, own)
    # The exponent x.p - |p|^2 / 2 has the gradient p by x, and x - p by p.
    by_features = scratch("by_features", groups * width, count)
    np.matmul(prototypes.transpose(0, 2, 1), by_group, out=by_features.reshape(groups, width, -1))
    sums = (by_exponents @ np.ones(count, np.float32)).reshape(groups, size, 1)
    features = layer.features.reshape(groups, width, count).transpose(0, 2, 1)
    gradients[in_layer("prototypes", number)] = by_group @ features - sums * prototypes
    gradients[in_layer("projection", number)] = by_features @ layer.inputs.T
    gradients[in_layer("bottleneck", number)] = by_narrowed @ layer.shares.T
    return by_features


def _add_unspliced(by_stack: np.ndarray, offsets: tuple[int, ...], total: np.ndarray) -> None:
    """Add the gradient by a stack from ``spliced`` to that by its columns."""
    for part, offset in zip(np.vsplit(by_stack, len(offsets)), offsets, strict=True):
        (moved, sources), (repeated, edge) = _moves(_by_time(part), _by_time(total), offset)
        sources += moved
        edge += repeated.sum(axis=1, keepdims=True)


def _by_time(columns: np.ndarray) -> np.ndarray:
    return columns.reshape(len(columns), -1, BLOCK_SEQUENCES)


def _moves(
    targets: np.ndarray, sources: np.ndarray, offset: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the times that move by an offset, and then those that take the edge's value."""
    if offset < 0:
        targets, sources, offset = targets[:, ::-1], sources[:, ::-1], -offset
    moved = sources.shape[1] - offset
    yield targets[:, :moved], sources[:, offset:]
    yield targets[:, moved:], sources[:, -1:]
