"""Kernel expansions: outputs that are weighted sums of kernel values."""

from dataclasses import dataclass

import numpy as np

from svmhtk.errors import require_shapes

_KERNELS = ("linear", "polynomial", "rbf", "sigmoid")


@dataclass(frozen=True)
class Kernel:
    """A kernel function, named as in LIBSVM.

    ``linear`` is x.z, ``polynomial`` is (gamma x.z + coef0)^degree, ``rbf`` is
    exp(-gamma |x-z|^2), and ``sigmoid`` is tanh(gamma x.z + coef0).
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
    """Outputs that each sum some of the kernel values of a shared set of vectors.

    Output o is bias[o] plus the sum, over its terms t, of weights[t] K(x, vectors[members[t]]).
    """

    kernel: Kernel
    vectors: np.ndarray  # (n, dimension) float64
    starts: np.ndarray  # (outputs + 1,) int64: output o has terms starts[o] to starts[o + 1]
    members: np.ndarray  # (terms,) int32, rising within each output
    weights: np.ndarray  # (terms,) float64
    bias: np.ndarray  # (outputs,) float64

    def __post_init__(self) -> None:
        """Check the arrays here, since the compiled kernels index with them unchecked."""
        require_shapes(
            starts=(self.starts.shape, (self.bias.size + 1,)),
            bias=(self.bias.shape, (self.bias.size,)),
            members=(self.members.shape, (self.starts[-1],)),
            weights=(self.weights.shape, (self.starts[-1],)),
        )
        types = [array.dtype.name for array in (self.starts, self.members, self.weights)]
        if types != ["int64", "int32", "float64"]:
            raise ValueError(f"starts, members and weights have the types {types}")
        if self.kernel.name not in _KERNELS or self.kernel.degree < 0:
            raise ValueError(f"the kernel is {self.kernel.name}, of degree {self.kernel.degree}")
        if self.vectors.ndim != 2 or self.vectors.size == 0:
            raise ValueError(f"vectors has the shape {self.vectors.shape}")
        if self.starts[0] != 0 or (np.diff(self.starts) < 0).any():
            raise ValueError("starts does not rise from 0")
        if self.members.min(initial=0) < 0 or self.members.max(initial=0) >= len(self.vectors):
            raise ValueError(f"members has a number outside the {len(self.vectors)} vectors")

    @classmethod
    def from_matrix(cls, kernel: Kernel, vectors: np.ndarray, weights: np.ndarray) -> "Expansion":
        """Build an expansion with no biases from (vectors, outputs) weights."""
        outputs, members = weights.T.nonzero()
        return cls(
            kernel=kernel,
            vectors=vectors.astype(np.float64),
            starts=np.searchsorted(outputs, np.arange(weights.shape[1] + 1)),
            members=members.astype(np.int32),
            weights=weights[members, outputs].astype(np.float64),
            bias=np.zeros(weights.shape[1]),
        )

    def matrix(self) -> np.ndarray:
        """Return the weights as a dense (vectors, outputs) matrix."""
        weights = np.zeros((len(self.vectors), len(self.bias)))
        outputs = np.repeat(np.arange(len(self.bias)), np.diff(self.starts))
        weights[self.members, outputs] = self.weights
        return weights

    def keeping(self, kept: np.ndarray) -> "Expansion":
        """Return the expansion with only the vectors that the mask ``kept`` marks."""
        kept_terms = kept[self.members]
        kept_terms_before = np.append(0, np.cumsum(kept_terms))
        new_numbers = np.cumsum(kept, dtype=np.int32) - 1
        return Expansion(
            kernel=self.kernel,
            vectors=self.vectors[kept],
            starts=kept_terms_before[self.starts],
            members=new_numbers[self.members[kept_terms]],
            weights=self.weights[kept_terms],
            bias=self.bias,
        )

    @property
    def dimension(self) -> int:
        return int(self.vectors.shape[1])

    def collapsed(self) -> "Expansion":
        """Return a linear expansion with one weight for each output and feature."""
        spans = map(slice, self.starts[:-1], self.starts[1:])
        normals = np.array(
            [self.weights[span] @ self.vectors[self.members[span]] for span in spans]
        )
        outputs, dimension = normals.shape
        return Expansion(
            kernel=self.kernel,
            vectors=np.eye(dimension),
            starts=np.arange(outputs + 1) * dimension,
            members=np.tile(np.arange(dimension, dtype=np.int32), outputs),
            weights=normals.ravel(),
            bias=self.bias,
        )
