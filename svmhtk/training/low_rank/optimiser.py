"""The step that each parameter takes, given its gradient.

A matrix steps along the nearest orthogonal matrix to its momentum, so that it learns in all
directions at once (Muon: K. Jordan and others, 2024). The prototypes and the bias follow Adam.
"""

import math

import numpy as np

from svmhtk.storage.sealed import Arrays

_MATRICES = ("projection", "bottleneck", "weights")
_MOMENTUM = 0.9
_SQUARE_DECAY = 0.99
_MATRIX_STEP = 0.3  # the root mean square of an orthogonal step, which is about that of Adam's
_SOFTENING = 1e-6  # of the sum of squared singular values: weaker directions are not raised fully


class Optimiser:
    """The parameters with their running means, which ``state`` holds and ``step`` changes."""

    def __init__(self, state: Arrays) -> None:
        self.state = {name: values.copy() for name, values in state.items()}
        self.parameters = parameters_of(self.state)

    @staticmethod
    def state_at_rest(parameters: Arrays) -> Arrays:
        """Return the state from which a descent starts."""
        state = dict(parameters)
        for name, values in parameters.items():
            state[f"mean {name}"] = np.zeros_like(values)
            if name not in _MATRICES:
                state[f"square {name}"] = np.zeros_like(values)
        return state

    def step(self, name: str, gradient: np.ndarray, *, size: float, number: int) -> None:
        """Take step ``number`` of one parameter, counting from 1. The gradient is spoilt."""
        values, mean = self.state[name], self.state[f"mean {name}"]
        if name == "bottleneck":  # a group's shares sum to 1, so their mean is only another bias
            by_group = gradient.reshape(len(gradient), len(self.state["prototypes"]), -1)
            by_group -= by_group.mean(axis=2, keepdims=True)
        mean *= _MOMENTUM
        mean += gradient
        if name in _MATRICES:
            gradient += _MOMENTUM * mean  # Nesterov's look ahead
            values -= orthogonalised(gradient, size * _MATRIX_STEP * math.sqrt(max(values.shape)))
            return
        square = self.state[f"square {name}"]
        square *= _SQUARE_DECAY
        square += gradient**2 + 1e-20
        size *= (1 - _MOMENTUM) / (1 - _MOMENTUM**number)
        size *= math.sqrt((1 - _SQUARE_DECAY**number) / (1 - _SQUARE_DECAY))
        values -= size * mean / np.sqrt(square)


def parameters_of(state: Arrays) -> Arrays:
    """Return the parameters in an optimiser's state, without their running means."""
    return {name: values for name, values in state.items() if f"mean {name}" in state}


def orthogonalised(matrix: np.ndarray, gain: float) -> np.ndarray:
    """Return ``gain`` (M M')^(-1/2) M, which has M's singular vectors and equal singular values."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T, gain).T
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    floor = _SOFTENING * squares.sum() + 1e-30
    return np.asarray(
        (vectors * (gain / np.sqrt(np.maximum(squares, 0) + floor))) @ vectors.T @ matrix
    )
