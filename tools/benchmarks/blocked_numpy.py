"""The best that plain NumPy does with a one-vs-one RBF model and its sigmoids."""

from pathlib import Path

import numpy as np

from svmhtk.formats.libsvm import read_libsvm_model


class BlockedNumpy:
    """Float32 margins by blocks of 256 frames and by class, then a batched float64 solve."""

    def __init__(self, path: Path) -> None:
        model = read_libsvm_model(str(path))
        self.gamma = np.float32(model.kernel_parameters["gamma"])
        edges = np.cumsum(model.class_sizes)[:-1]
        vectors = model.vectors[:, 1:].astype(np.float32)
        self.factors = [(2 * self.gamma * z.T).copy() for z in np.split(vectors, edges)]
        self.norms = [self.gamma * (z * z).sum(axis=1) for z in np.split(vectors, edges)]
        self.weights = np.split(model.coefficients.astype(np.float32), edges)
        self.rho = model.rho.astype(np.float32)
        assert model.sigmoids is not None
        self.sigmoids = model.sigmoids

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        blocks = (self.margins(frames[at : at + 256]) for at in range(0, len(frames), 256))
        return np.vstack([couple(block, self.sigmoids, len(self.weights)) for block in blocks])

    def margins(self, frames: np.ndarray) -> np.ndarray:
        x, k = frames.astype(np.float32), len(self.weights)
        x_norms = self.gamma * (x * x).sum(axis=1, keepdims=True)
        shares = np.empty((len(x), k, k - 1), np.float32)
        for first in range(k):
            values = x @ self.factors[first]
            values -= x_norms
            values -= self.norms[first]
            shares[:, first] = np.exp(values, out=values) @ self.weights[first]
        i, j = np.triu_indices(k, 1)
        return np.asarray(shares[:, i, j - 1] + shares[:, j, i] - self.rho)


def couple(margins: np.ndarray, sigmoids: np.ndarray, k: int) -> np.ndarray:
    """Return the log posteriors of k classes, by Wu, Lin and Weng's second method."""
    i, j = np.triu_indices(k, 1)
    first = (1 / (1 + np.exp(margins * sigmoids[0] + sigmoids[1]))).clip(1e-7, 1 - 1e-7)
    r = np.zeros((len(margins), k, k))
    r[:, i, j], r[:, j, i] = first, 1 - first
    q = 1 - r * r.transpose(0, 2, 1)
    q[:, range(k), range(k)] += np.einsum("tji,tji->ti", r, r)
    p = np.linalg.solve(q, np.ones((len(margins), k, 1)))[..., 0]
    return np.asarray(np.log(p / p.sum(axis=1, keepdims=True)))
