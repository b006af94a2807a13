"""One-vs-one machines."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.packing import single_precision_suffices
from svmhtk.formats.libsvm import KERNEL_FIELDS, LibsvmModel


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
    type: ClassVar[str] = "one-vs-one"

    def __post_init__(self) -> None:
        pairs = self.classes * (self.classes - 1) // 2
        sigmoids_fit = self.sigmoids is None or self.sigmoids.shape == (2, pairs)
        if not pairs or len(self.expansion.bias) != pairs or not sigmoids_fit:
            raise ValueError(f"expected {pairs} machines for {self.classes} classes")

    @property
    def classes(self) -> int:
        return len(self.labels)

    def owners(self) -> np.ndarray:
        """The class of each vector."""
        return np.repeat(np.arange(self.classes), self.class_sizes)

    def keeping(self, kept: np.ndarray) -> "PairwiseMachine":
        sizes = tuple(np.bincount(self.owners()[kept], minlength=self.classes).tolist())
        return replace(self, expansion=self.expansion.keeping(kept), class_sizes=sizes)

    def winners(self, margins: np.ndarray) -> np.ndarray:
        """The class with the most votes in each frame. A tie goes to the first, as in LIBSVM."""
        votes, first = np.zeros((len(margins), self.classes), np.int32), 0
        for own in range(self.classes - 1):
            wins = margins[:, first : (first := first + self.classes - 1 - own)] > 0
            votes[:, own] += wins.sum(axis=1)
            votes[:, own + 1 :] += ~wins
        return np.asarray(votes.argmax(axis=1))

    def to_libsvm(self, first_index: int) -> LibsvmModel:
        """``first_index`` is the index of the first feature."""
        expansion, k = self.expansion, self.classes
        own = self.owners()[expansion.members]
        rival = np.repeat(np.add(*np.triu_indices(k, 1)), np.diff(expansion.starts)) - own
        coefficients = np.zeros((len(expansion.vectors), k - 1))
        coefficients[expansion.members, rival - (rival > own)] = expansion.weights
        kernel = expansion.kernel
        return LibsvmModel(
            kernel.name,
            {name: getattr(kernel, name) for name in KERNEL_FIELDS[kernel.name]},
            list(self.labels),
            np.array(self.class_sizes),
            np.pad(expansion.vectors, ((0, 0), (first_index, 0))),
            coefficients,
            -expansion.bias,
            self.sigmoids,
            first_index == 0,
        )

    @classmethod
    def from_libsvm(cls, model: LibsvmModel, vectors: np.ndarray) -> "PairwiseMachine":
        """``vectors`` are the model's, with one column for each feature."""
        k = len(model.labels)
        members, columns = model.coefficients.nonzero()
        own = np.repeat(np.arange(k), model.class_sizes)[members]
        rival = columns + (columns >= own)  # a vector's coefficients skip its own class
        i, j = np.minimum(own, rival), np.maximum(own, rival)
        pairs = i * (2 * k - i - 1) // 2 + j - i - 1
        order = np.argsort(pairs, kind="stable")
        given = model.kernel_parameters
        expansion = Expansion(
            Kernel(
                model.kernel,
                given.get("gamma", 1.0),
                given.get("coef0", 0.0),
                int(given.get("degree", 1)),
            ),
            vectors,
            np.searchsorted(pairs[order], np.arange(len(model.rho) + 1)),
            members[order].astype(np.int32),
            model.coefficients[members, columns][order],
            -model.rho,
        )
        return cls(
            expansion,
            tuple(model.labels),
            tuple(model.class_sizes.tolist()),
            model.sigmoids,
            single_precision_suffices(expansion),
        )
