"""Losses of a prototype machine, and their gradients, as matrix products.

The outputs are g(x) = k(x) tau, with k_m(x) = exp(-|x - p_m|^2 / 2): the caller scales the frames
to that kernel width. A *state* is one array of rows [p_m, tau_m], and so is its gradient.
Equation numbers are those of Tani et al.; see docs/compression.md.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

# Threads share out blocks of this many frames, so their number changes no sum.
_BLOCK_FRAMES = 256
# These keep products clear of denormals, which are slow.
_LEAST_EXPONENT, _LEAST_SLOPE = -30.0, 1e-12
_LEAST_SQUARED_NORM = 1e-12  # between two classes that have no weights


class Evaluator:
    """One state, ready for any frames. ``mapper`` is ``map``, or a thread pool's."""

    def __init__(self, state: np.ndarray, dimension: int, mapper: Mapper = map) -> None:
        self.prototypes, self.weights = state[:, :dimension], state[:, dimension:]
        self._map = mapper
        # With the frames extended likewise, one product gives the whole exponent.
        self._extended = _extend(self.prototypes)[:, [*range(dimension), -1, -2]]

    def outputs(self, frames: np.ndarray) -> np.ndarray:
        def of_block(rows: slice) -> np.ndarray:
            return np.asarray(self._kernels(_extend(frames[rows])) @ self.weights)

        return np.vstack(list(self._map(of_block, blocks(len(frames)))))

    def cross_entropy(
        self, frames: np.ndarray, owners: np.ndarray, by_frames: np.ndarray | None = None
    ) -> tuple[float, np.ndarray]:
        """The mean of -ln softmax(g)[owner], and its gradient.

        ``by_frames`` is filled with the gradient of each frame's loss by that frame.
        """
        losses = np.empty(len(frames))

        def slopes(rows: slice, outputs: np.ndarray) -> np.ndarray:
            own = np.arange(len(outputs)), owners[rows]
            outputs -= outputs.max(axis=1, keepdims=True)
            odds = np.exp(np.maximum(outputs, _LEAST_EXPONENT))
            totals = odds.sum(axis=1, keepdims=True)
            losses[rows] = np.log(totals[:, 0]) - outputs[own]
            odds /= totals
            odds[own] -= 1
            return np.asarray(odds)

        gradient = self._gradient(frames, slopes, by_frames)
        return float(losses.mean()), gradient / len(frames)

    def kmce(
        self, frames: np.ndarray, owners: np.ndarray, alpha: float
    ) -> tuple[float, np.ndarray]:
        """The mean of 1 / (1 + exp(-alpha D)) (eqs. 19, 20 and 29), and its gradient."""
        norms = self._norms()
        losses, pulls = np.empty((2, len(frames)))
        rivals = np.empty(len(frames), int)

        def slopes(rows: slice, outputs: np.ndarray) -> np.ndarray:
            frame, own = np.arange(len(outputs)), owners[rows]
            measures, rival = _measures(outputs, own, norms)
            loss = (1 + np.tanh(alpha * measures / 2)) / 2
            slope = alpha * loss * (1 - loss) / norms[own, rival]  # by g_rival - g_own
            losses[rows], rivals[rows] = loss, rival
            pulls[rows] = -slope * measures / norms[own, rival]  # twice that by the squared norm
            outputs[:] = 0
            outputs[frame, rival], outputs[frame, own] = slope, -slope
            return outputs

        gradient = self._gradient(frames, slopes)
        # The Gram term. Each squared norm is e' tau' K_pp tau e, with e = 1_own - 1_rival. So with
        # C = sum of pull e e', its gradient is that of outputs at the prototypes with slopes tau C.
        classes = len(norms)
        pairs = np.bincount(owners * classes + rivals, pulls, classes**2).reshape(classes, classes)
        pairs += pairs.T
        pulled = self.weights @ (np.diag(pairs.sum(axis=1)) - pairs).astype(self.weights.dtype)
        gradient += self._gradient(self.prototypes, lambda rows, _: pulled[rows])
        return float(losses.mean()), gradient / len(frames)

    def measures(self, frames: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """D of eq. 29: each frame's geometric margin, negated."""
        return _measures(self.outputs(frames), owners, self._norms())[0]

    def _norms(self) -> np.ndarray:
        """|w_y - w_i| in the kernel's feature space, for each two classes."""
        products = self.weights.T.astype(float) @ self.outputs(self.prototypes)
        squares = np.add.outer(products.diagonal(), products.diagonal()) - products - products.T
        return np.asarray(np.sqrt(np.maximum(squares, _LEAST_SQUARED_NORM)))

    def _kernels(self, extended_frames: np.ndarray) -> np.ndarray:
        exponents = extended_frames @ self._extended.T
        return np.asarray(np.exp(np.clip(exponents, _LEAST_EXPONENT, 0, exponents), exponents))

    def _gradient(
        self,
        frames: np.ndarray,
        slopes_of: Callable[[slice, np.ndarray], np.ndarray],
        by_frames: np.ndarray | None = None,
    ) -> np.ndarray:
        """``slopes_of`` turns a block's outputs into the loss's derivatives by them."""

        def of_block(rows: slice) -> np.ndarray:
            extended = _extend(frames[rows])
            kernels = self._kernels(extended)
            slopes = slopes_of(rows, kernels @ self.weights)
            slopes[np.abs(slopes) < _LEAST_SLOPE] = 0
            by_weights = kernels.T @ slopes
            kernels *= slopes @ self.weights.T
            if by_frames is not None:  # d k / d x = k (p - x)
                pulls = kernels @ self._extended
                by_frames[rows] = pulls[:, :-2] - pulls[:, -1:] * frames[rows]
            sums = kernels.T @ extended[:, :-1]  # d k / d p = k (x - p)
            return np.hstack([sums[:, :-1] - sums[:, -1:] * self.prototypes, by_weights])

        parts = iter(self._map(of_block, blocks(len(frames))))
        total: np.ndarray = next(parts)
        for part in parts:
            total += part
        return total


def _measures(
    outputs: np.ndarray, owners: np.ndarray, norms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Also return each frame's best rival (eq. 17). ``outputs`` is spoilt."""
    frame = np.arange(len(outputs))
    own = outputs[frame, owners]
    outputs[frame, owners] = -np.inf
    rivals = outputs.argmax(axis=1)
    return (outputs[frame, rivals] - own) / norms[owners, rivals], rivals


def _extend(points: np.ndarray) -> np.ndarray:
    """Rows of [x, 1, -|x|^2 / 2]."""
    halved_norms = np.einsum("ij,ij->i", points, points) / 2
    return np.column_stack([points, np.ones_like(halved_norms), -halved_norms])


def blocks(count: int) -> list[slice]:
    return [slice(first, first + _BLOCK_FRAMES) for first in range(0, count, _BLOCK_FRAMES)]
