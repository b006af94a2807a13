"""Prototype machines, whose few vectors were learnt rather than chosen from the data."""

from typing import ClassVar

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.per_class import PerClassMachine


class PrototypeMachine(PerClassMachine):
    """Learnt prototypes, each with a weight for every class.

    They were trained in float32 and have no biases, so they are stored as two dense matrices.
    """

    type: ClassVar[str] = "prototypes"
    vectors_are_frames: ClassVar[bool] = False
    # Cross-entropy drives the median class far below those that compete in a search.
    range_share: ClassVar[float] = 0.65

    def summary(self) -> dict[str, object]:
        """Return the machine's rows in the output of ``info``."""
        vectors, classes = len(self.expansion.vectors), self.class_count
        return super().summary() | {"Machines": f"{classes} outputs of {vectors} prototypes"}

    def _expansion_arrays(self) -> dict[str, np.ndarray]:
        return {
            "vectors": self.expansion.vectors.astype(np.float32),
            "matrix": self.expansion.matrix().astype(np.float32),
        }

    @classmethod
    def _restored_expansion(cls, kernel: Kernel, arrays: dict[str, np.ndarray]) -> Expansion:
        return Expansion.from_matrix(kernel, arrays["vectors"], arrays["matrix"])
