"""One-vs-one machines."""

from dataclasses import dataclass

import numpy as np

from svmhtk.formats.libsvm import LibsvmModel
from svmhtk.machines.expansion import Expansion, Kernel
from svmhtk.machines.packing import single_precision_suffices


@dataclass(frozen=True)
class PairwiseMachine:
    """One output for each pair (0,1), (0,2) ... (k-2,k-1), positive for the pair's first class.

    Classes keep the order they were trained in, on which LIBSVM's tied votes and its
    coupling iteration depend.
    """

    expansion: Expansion
    labels: tuple[int, ...]  # of each class in the training data
    class_sizes: tuple[int, ...]  # vectors of each class, which are consecutive
    sigmoids: np.ndarray | None  # (2, pairs): Platt's A and B
    single_precision: bool  # whether float32 margins are accurate enough

    def __post_init__(self) -> None:
        pairs = self.classes * (self.classes - 1) // 2
        sigmoids_fit = self.sigmoids is None or self.sigmoids.shape == (2, pairs)
        if not pairs or len(self.expansion.bias) != pairs or not sigmoids_fit:
            raise ValueError(f"expected {pairs} machines for {self.classes} classes")

    @property
    def classes(self) -> int:
        return len(self.labels)

    @classmethod
    def from_libsvm(cls, model: LibsvmModel, vectors: np.ndarray) -> "PairwiseMachine":
        """``vectors`` are the model's, with one column for each feature."""
        edges = np.concatenate([[0], np.cumsum(model.class_sizes)])
        members, weights = [], []
        for i, j in zip(*np.triu_indices(len(model.labels), 1), strict=True):
            # A vector's coefficients skip its own class: rival j is column j - 1 above it.
            for own, column in ((i, j - 1), (j, i)):
                coefficients = model.coefficients[edges[own] : edges[own + 1], column]
                used = np.flatnonzero(coefficients)
                members.append((edges[own] + used).astype(np.int32))
                weights.append(coefficients[used])
        given = model.kernel_parameters
        expansion = Expansion(
            Kernel(
                model.kernel,
                given.get("gamma", 1.0),
                given.get("coef0", 0.0),
                int(given.get("degree", 1)),
            ),
            vectors,
            np.cumsum([0, *map(len, members)])[::2].copy(),
            np.concatenate(members),
            np.concatenate(weights),
            -model.rho,
        )
        return cls(
            expansion,
            tuple(model.labels),
            tuple(model.class_sizes.tolist()),
            model.sigmoids,
            single_precision_suffices(expansion),
        )
