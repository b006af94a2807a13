"""A posterior method made ready for cython_ext/coupling.pxi."""

from dataclasses import dataclass

import numpy as np

from svmhtk.acoustic.posteriors import refregier_vallet_qp as qp
from svmhtk.acoustic.posteriors.options import SIGMOID_METHODS, ScoringOptions
from svmhtk.runtime.instruction_sets import vector_kernels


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
    def build(
        cls,
        options: ScoringOptions,
        classes: int,
        sigmoids: np.ndarray | None,
        pairwise: bool = True,
    ) -> "Rule":
        """Unless the machine is ``pairwise``, it has one output for each class."""
        outputs = classes * (classes - 1) // 2 if pairwise else classes
        if options.method in (("sigmoid",) if pairwise else SIGMOID_METHODS):
            raise ValueError(f"the {options.method} method is for another kind of machine")
        slopes, intercepts = np.full(outputs, float(options.slope)), np.zeros(outputs)
        if options.method in ("platt", "sigmoid"):
            if sigmoids is None or sigmoids.shape != (2, outputs):
                raise ValueError(f"the {options.method} method needs {outputs} sigmoids")
            slopes, intercepts = np.ascontiguousarray(sigmoids, np.float64)
        if options.solves_qp:
            cvxpy_only = options.solver == "cvxpy"
            type = "exact" if cvxpy_only else options.solver
            return cls(type, classes, slopes, intercepts, cvxpy_only=cvxpy_only)
        type, scale = {
            "margin-sum": ("sum", 1.0),
            "margin-mean": ("sum", 1 / classes),  # eq. 18 divides by k, not k - 1
            "softmax": ("softmax", options.softmax_scale),
            "sigmoid": ("sigmoid", 1.0),
        }.get(options.method, (options.coupling, 1.0))
        return cls(type if pairwise else f"own {type}", classes, slopes, intercepts, scale)

    def apply(self, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Run the compiled rule on (frames, outputs) margins.

        Returns the (frames, classes) scores, and which frames failed the exact solver's check.
        """
        if margins.ndim != 2 or margins.shape[1] != len(self.slopes):
            raise ValueError(f"expected {len(self.slopes)} margins a frame, found {margins.shape}")
        scores, failed = np.empty((len(margins), self.classes)), np.empty(len(margins))
        vector_kernels().couple(self, np.ascontiguousarray(margins, np.float64), scores, failed)
        return scores, failed.astype(bool)

    def logs(self, margins: np.ndarray) -> np.ndarray:
        """Like ``apply``, with cvxpy called for the frames that need it."""
        scores, failed = self.apply(margins)
        for frame in np.flatnonzero(failed | self.cvxpy_only):
            scores[frame] = self.solve_with_cvxpy(margins[frame])
        return scores

    def solve_with_cvxpy(self, margins: np.ndarray) -> np.ndarray:
        """Return ln p for one frame's margins."""
        return qp.solve_with_cvxpy(self.slopes * margins + self.intercepts, self.classes)
