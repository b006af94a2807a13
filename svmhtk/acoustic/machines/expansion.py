"""Kernel expansions: outputs that are weighted sums of kernel values."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Kernel:
    """As in LIBSVM: ``linear`` x.z, ``polynomial`` (gamma x.z + coef0)^degree,
    ``rbf`` exp(-gamma |x-z|^2) or ``sigmoid`` tanh(gamma x.z + coef0).
    """

    name: str
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 1

    def __str__(self) -> str:
        details = {
            "linear": "",
            "polynomial": f", degree {self.degree}, gamma {self.gamma:g}, coef0 {self.coef0:g}",
            "rbf": f", gamma {self.gamma:g}",
            "sigmoid": f", gamma {self.gamma:g}, coef0 {self.coef0:g}",
        }
        return self.name + details[self.name]


@dataclass(frozen=True)
class Expansion:
    """f_o(x) = bias[o] + sum of weights[t] K(x, vectors[members[t]]) over output o's terms t."""

    kernel: Kernel
    vectors: np.ndarray  # (n, dimension) float64
    starts: np.ndarray  # (outputs + 1,) int64: output o has terms starts[o] to starts[o + 1]
    members: np.ndarray  # (terms,) int32, rising within each output
    weights: np.ndarray  # (terms,) float64
    bias: np.ndarray  # (outputs,) float64

    def __post_init__(self) -> None:
        """The compiled kernels index with these arrays unchecked."""
        consistent = (
            self.kernel.name in ("linear", "polynomial", "rbf", "sigmoid")
            and self.kernel.degree >= 0
            and self.starts.dtype == np.int64
            and self.members.dtype == np.int32
            and self.weights.dtype == np.float64
            and self.vectors.ndim == 2
            and self.vectors.size > 0
            and self.bias.shape == (len(self.starts) - 1,)
            and self.starts[0] == 0
            and (np.diff(self.starts) >= 0).all()
            and self.members.shape == self.weights.shape == (self.starts[-1],)
            and self.members.min(initial=0) >= 0
            and self.members.max(initial=0) < len(self.vectors)
        )
        if not consistent:
            raise ValueError("the arrays of the kernel expansion do not agree")

    @classmethod
    def from_matrix(cls, kernel: Kernel, vectors: np.ndarray, weights: np.ndarray) -> "Expansion":
        """From (vectors, outputs) weights, with no biases."""
        outputs, members = weights.T.nonzero()
        return cls(
            kernel,
            vectors.astype(np.float64),
            np.searchsorted(outputs, np.arange(weights.shape[1] + 1)),
            members.astype(np.int32),
            weights[members, outputs].astype(np.float64),
            np.zeros(weights.shape[1]),
        )

    def matrix(self) -> np.ndarray:
        """The weights as (vectors, outputs)."""
        weights = np.zeros((len(self.vectors), len(self.bias)))
        outputs = np.repeat(np.arange(len(self.bias)), np.diff(self.starts))
        weights[self.members, outputs] = self.weights
        return weights

    def keeping(self, kept: np.ndarray) -> "Expansion":
        """With only the vectors that the mask ``kept`` marks."""
        terms = kept[self.members]
        return Expansion(
            self.kernel,
            self.vectors[kept],
            np.append(0, np.cumsum(terms))[self.starts],
            (np.cumsum(kept, dtype=np.int32) - 1)[self.members[terms]],
            self.weights[terms],
            self.bias,
        )

    @property
    def dimension(self) -> int:
        return int(self.vectors.shape[1])

    def collapsed(self) -> "Expansion":
        """A linear expansion as one weight for each output and feature."""
        spans = map(slice, self.starts[:-1], self.starts[1:])
        normals = np.array([self.weights[s] @ self.vectors[self.members[s]] for s in spans])
        outputs, dimension = normals.shape
        return Expansion(
            self.kernel,
            np.eye(dimension),
            np.arange(outputs + 1) * dimension,
            np.tile(np.arange(dimension, dtype=np.int32), outputs),
            normals.ravel(),
            self.bias,
        )
