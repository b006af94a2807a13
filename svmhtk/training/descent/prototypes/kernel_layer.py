"""The outputs of a prototype machine, and the gradient of any loss on them, as matrix products.

The outputs are g(x) = k(x) tau, with k_m(x) = exp(-|x - p_m|^2 / 2). The caller scales the frames
to that kernel width. The parameters are the ``prototypes`` p and the ``weights`` tau.
"""

from collections.abc import Callable

import numpy as np

from svmhtk.runtime.instruction_sets import kernels
from svmhtk.runtime.resources import MapFunction
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.loop import summed

# Given a block's rows and its outputs, which it may overwrite, return the loss's gradient by those.
OutputGradients = Callable[[slice, np.ndarray], np.ndarray]

# Threads share out blocks of this many frames, so their number changes no sum.
_BLOCK_FRAMES = 256
# These two keep products clear of denormals, which are slow.
LEAST_EXPONENT = -30.0
_LEAST_GRADIENT = 1e-12


class KernelLayer:
    """One set of parameters, ready for any frames."""

    def __init__(self, parameters: Arrays, map_blocks: MapFunction = map) -> None:
        self.prototypes = parameters["prototypes"]  # (prototypes, dimension)
        self.weights = parameters["weights"]  # (prototypes, classes)
        self._map_blocks = map_blocks
        # The product of [x, 1, -|x|^2 / 2] and [p, -|p|^2 / 2, 1] is the whole exponent.
        halved_norms = _halved_squared_norms(self.prototypes)
        self._extended = np.column_stack(
            [self.prototypes, -halved_norms, np.ones_like(halved_norms)]
        )

    def outputs(self, frames: np.ndarray) -> np.ndarray:
        """Return the (frames, classes) outputs."""

        def of_block(rows: slice) -> np.ndarray:
            return np.asarray(self._kernels(_extended_frames(frames[rows])) @ self.weights)

        return np.vstack(list(self._map_blocks(of_block, blocks(len(frames)))))

    def backpropagate(
        self,
        frames: np.ndarray,
        output_gradients: OutputGradients,
        *,
        by_frames: np.ndarray | None = None,
    ) -> Arrays:
        """Return the gradient by each parameter of a loss that is summed over the frames.

        ``by_frames`` is filled with the gradient of each frame's loss by that frame.
        """

        def of_block(rows: slice) -> Arrays:
            extended = _extended_frames(frames[rows])
            kernels = self._kernels(extended)
            by_outputs = output_gradients(rows, kernels @ self.weights)
            by_outputs[np.abs(by_outputs) < _LEAST_GRADIENT] = 0
            by_weights = kernels.T @ by_outputs
            by_exponents = np.multiply(kernels, by_outputs @ self.weights.T, out=kernels)
            # A column of ones makes each product give the plain sum of by_exponents too.
            if by_frames is not None:  # the exponent's gradient by x is p - x
                sums = by_exponents @ self._extended
                by_frames[rows] = sums[:, :-2] - sums[:, -1:] * frames[rows]
            sums = by_exponents.T @ extended[:, :-1]  # and its gradient by p is x - p
            by_prototypes = sums[:, :-1] - sums[:, -1:] * self.prototypes
            return {"prototypes": by_prototypes, "weights": by_weights}

        return summed(self._map_blocks(of_block, blocks(len(frames))))

    def _kernels(self, extended_frames: np.ndarray) -> np.ndarray:
        exponents = extended_frames @ self._extended.T
        kernels.kernel_values(exponents, LEAST_EXPONENT)
        return np.asarray(exponents)


def _halved_squared_norms(points: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", points, points) / 2)


def _extended_frames(frames: np.ndarray) -> np.ndarray:
    halved_norms = _halved_squared_norms(frames)
    return np.column_stack([frames, np.ones_like(halved_norms), -halved_norms])


def blocks(count: int) -> list[slice]:
    """Cut ``count`` rows into the blocks that threads share out."""
    return [slice(first, first + _BLOCK_FRAMES) for first in range(0, count, _BLOCK_FRAMES)]
