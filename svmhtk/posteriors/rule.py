"""A posterior method made ready for cython_ext/coupling.pxi."""

from dataclasses import dataclass

import numpy as np

from svmhtk.kernels import vector_kernels
from svmhtk.posteriors import qp
from svmhtk.posteriors.options import ScoringOptions


@dataclass(frozen=True)
class Rule:
    """Apart from ``cvxpy_only``, the fields are those of the compiled ``Rule`` struct."""

    type: str
    classes: int
    slopes: np.ndarray
    intercepts: np.ndarray
    scale: float = 1.0
    tolerance: float = 1e-5  # roughly the error in ln p at which the exact solver gives up
    cvxpy_only: bool = False

    @classmethod
    def build(cls, options: ScoringOptions, classes: int, sigmoids: np.ndarray | None) -> "Rule":
        pairs = classes * (classes - 1) // 2
        slopes, intercepts = np.full(pairs, float(options.slope)), np.zeros(pairs)
        if options.method == "platt":
            if sigmoids is None or sigmoids.shape != (2, pairs):
                raise ValueError(f"the platt method needs sigmoids for {pairs} pairs")
            slopes, intercepts = np.ascontiguousarray(sigmoids, np.float64)
        if options.solves_qp:
            cvxpy_only = options.solver == "cvxpy"
            type = "exact" if cvxpy_only else options.solver
            return cls(type, classes, slopes, intercepts, cvxpy_only=cvxpy_only)
        type, scale = {
            "margin-sum": ("sum", 1.0),
            "margin-mean": ("sum", 1 / classes),  # eq. 18 divides by k, not k - 1
            "softmax": ("softmax", options.softmax_scale),
        }.get(options.method, (options.coupling, 1.0))
        return cls(type, classes, slopes, intercepts, scale)

    def apply(self, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Run the compiled rule on (frames, pairs) margins.

        Returns the (frames, classes) scores, and which frames failed the exact solver's check.
        """
        if margins.ndim != 2 or margins.shape[1] != len(self.slopes):
            raise ValueError(f"expected {len(self.slopes)} margins a frame, found {margins.shape}")
        scores, failed = np.empty((len(margins), self.classes)), np.empty(len(margins))
        vector_kernels().couple(self, np.ascontiguousarray(margins, np.float64), scores, failed)
        return scores, failed.astype(bool)

    def solve_with_cvxpy(self, margins: np.ndarray) -> np.ndarray:
        """Return ln p for one frame's margins."""
        return qp.solve_with_cvxpy(self.slopes * margins + self.intercepts, self.classes)
