"""The step that each parameter takes, given its gradient.

Parameters follow Adam (Kingma and Ba, 2015). A large matrix may follow Muon instead (K. Jordan and
others, 2024): it steps along the nearest orthogonal matrix to its momentum.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np

from svmhtk.runtime.instruction_sets import kernels
from svmhtk.runtime.resources import MapFunction
from svmhtk.storage.store import Arrays

Rates = Mapping[str, float | np.ndarray]  # of each parameter, for the whole or by column

_MOMENTUM = 0.9
_SQUARE_DECAY = 0.99
_MATRIX_STEP = 0.3  # the root mean square of an orthogonal step, which is about that of Adam's
_SOFTENING = 1e-6  # of the sum of squared singular values: weaker directions are not raised fully


def state_at_rest(parameters: Arrays, by_muon: Collection[str] = ()) -> Arrays:
    """Return the parameters with the running sums of their gradients, and of those squared."""
    state = dict(parameters)
    for name, values in parameters.items():
        state[f"mean {name}"] = np.zeros_like(values)
        if name not in by_muon:
            state[f"square {name}"] = np.zeros_like(values)
    return state


def parameters_of(state: Arrays) -> Arrays:
    """Return the parameters in an optimiser's state, without their running sums."""
    return {name: values for name, values in state.items() if f"mean {name}" in state}


class Optimiser:
    """A copy of a ``state``, which ``step`` changes. All its arrays are float32."""

    def __init__(self, state: Arrays, rates: Rates, weight_decay: float = 0.0) -> None:
        self.state = {name: values.copy() for name, values in state.items()}
        self.parameters = parameters_of(self.state)
        self._rates, self._weight_decay = rates, weight_decay
        self._adam_rates = {
            name: np.broadcast_to(rates[name], values.shape).astype(np.float32).ravel()
            for name, values in self.parameters.items()
            if f"square {name}" in state
        }

    def step(
        self, gradients: Arrays, *, pace: float, number: int, map_blocks: MapFunction = map
    ) -> None:
        """Take step ``number``, counting from 1, at ``pace`` times the rates.

        ``gradients`` are overwritten. Muon's steps are slow enough to be worth ``map_blocks``.
        """
        by_muon = [name for name in gradients if name not in self._adam_rates]
        list(map_blocks(lambda name: self._muon_step(name, gradients[name], pace), by_muon))
        # The sums are kept without their factors of 1 - decay, which go into the step's size.
        adam_pace = pace * (1 - _MOMENTUM) / (1 - _MOMENTUM**number)
        adam_pace *= math.sqrt((1 - _SQUARE_DECAY**number) / (1 - _SQUARE_DECAY))
        for name, rates in self._adam_rates.items():
            x, mean, square = (self.state[key + name].ravel() for key in ("", "mean ", "square "))
            gradient = np.ravel(gradients[name]).astype(np.float32, copy=False)
            kernels.adam_step(x, mean, square, gradient, rates, adam_pace, _MOMENTUM, _SQUARE_DECAY)

    def _muon_step(self, name: str, gradient: np.ndarray, pace: float) -> None:
        values, mean = self.state[name], self.state[f"mean {name}"]
        mean *= _MOMENTUM
        mean += gradient
        gradient += _MOMENTUM * mean  # Nesterov's momentum
        size = pace * float(self._rates[name]) * _MATRIX_STEP * math.sqrt(max(values.shape))
        values *= 1 - pace * self._weight_decay
        values -= orthogonalised(gradient, size)


def orthogonalised(matrix: np.ndarray, gain: float) -> np.ndarray:
    """Return ``gain`` (M M')^(-1/2) M, which has M's singular vectors and equal singular values."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T, gain).T
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    floor = _SOFTENING * squares.sum() + 1e-30
    return np.asarray(
        (vectors * (gain / np.sqrt(np.maximum(squares, 0) + floor))) @ vectors.T @ matrix
    )
