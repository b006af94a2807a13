"""A posterior method made ready for cython_ext/scoring/coupling.pxi."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from svmhtk.acoustic.posteriors import refregier_vallet_qp
from svmhtk.acoustic.posteriors.options import PAIR_METHODS, ScoringOptions
from svmhtk.runtime.instruction_sets import kernels


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The step from a frame's margins to one log score for each class.

    Apart from ``cvxpy_only``, the fields are those of the compiled ``Rule`` struct.
    """

    is_compiled: ClassVar[bool] = True

    type: str
    classes: int
    slopes: np.ndarray  # A of each output's sigmoid
    intercepts: np.ndarray  # B of each output's sigmoid
    scale: float = 1.0  # multiplies the margins, where there are no sigmoids
    tolerance: float = 1e-5  # roughly the error in ln p at which the exact solver gives up
    cvxpy_only: bool = False

    @classmethod
    def for_pairs(
        cls, options: ScoringOptions, classes: int, sigmoids: np.ndarray | None
    ) -> "Rule":
        """Build the rule for a machine that has one output for each pair of classes."""
        slopes, intercepts = _sigmoid_terms(options, sigmoids, outputs=classes * (classes - 1) // 2)
        cvxpy_only = options.solves_qp and options.solver == "cvxpy"
        if options.solves_qp:
            rule_type = "exact" if cvxpy_only else options.solver
        elif options.method in PAIR_METHODS:
            rule_type = options.coupling
        else:
            rule_type = _SUMMED_PAIR_RULES[options.method]
        return cls(
            type=rule_type,
            classes=classes,
            slopes=slopes,
            intercepts=intercepts,
            scale=_margin_scale(options, classes),
            cvxpy_only=cvxpy_only,
        )

    @classmethod
    def for_classes(
        cls, options: ScoringOptions, classes: int, sigmoids: np.ndarray | None
    ) -> "Rule":
        """Build the rule for a machine that has one output for each class."""
        slopes, intercepts = _sigmoid_terms(options, sigmoids, outputs=classes)
        return cls(
            type=_OWN_OUTPUT_RULES[options.method],
            classes=classes,
            slopes=slopes,
            intercepts=intercepts,
            scale=_margin_scale(options, classes),
        )

    def apply(self, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Run the compiled rule on (frames, outputs) margins.

        Return the (frames, classes) scores, and which frames failed the exact solver's check.
        """
        if margins.ndim != 2 or margins.shape[1] != len(self.slopes):
            raise ValueError(f"expected {len(self.slopes)} margins a frame, found {margins.shape}")
        scores = np.empty((len(margins), self.classes))
        failed = np.empty(len(margins))
        kernels.couple(self, np.ascontiguousarray(margins, np.float64), scores, failed)
        return scores, failed.astype(bool)

    def logs(self, margins: np.ndarray) -> np.ndarray:
        """Return the scores of ``apply``, with cvxpy called for the frames that need it."""
        scores, failed = self.apply(margins)
        for frame in self.frames_for_cvxpy(failed):
            scores[frame] = self.solve_with_cvxpy(margins[frame])
        return scores

    def frames_for_cvxpy(self, failed: np.ndarray) -> np.ndarray:
        """Return the numbers of the frames that cvxpy must solve: those that failed, or all."""
        return np.arange(len(failed)) if self.cvxpy_only else failed.nonzero()[0]

    def solve_with_cvxpy(self, margins: np.ndarray) -> np.ndarray:
        """Return ln p for one frame's margins."""
        exponents = self.slopes * margins + self.intercepts
        return refregier_vallet_qp.solve_with_cvxpy(exponents, self.classes)


# The compiled code's name for each method that needs no coupling.
_SUMMED_PAIR_RULES = {"margin-sum": "sum", "margin-mean": "sum", "softmax": "softmax"}
_OWN_OUTPUT_RULES = {
    "margin-sum": "own sum",
    "margin-mean": "own sum",
    "softmax": "own softmax",
    "sigmoid": "own sigmoid",
}


def _sigmoid_terms(
    options: ScoringOptions, sigmoids: np.ndarray | None, outputs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return A and B for each output: the fitted ones if the method uses them, else fixed ones."""
    if options.method not in ("platt", "sigmoid"):
        return np.full(outputs, float(options.slope)), np.zeros(outputs)
    if sigmoids is None or sigmoids.shape != (2, outputs):
        raise ValueError(f"the {options.method} method needs {outputs} sigmoids")
    slopes, intercepts = np.ascontiguousarray(sigmoids, np.float64)
    return slopes, intercepts


def _margin_scale(options: ScoringOptions, classes: int) -> float:
    if options.method == "margin-mean":
        return 1 / classes  # eq. 18 divides by k, not by k - 1
    if options.method == "softmax":
        return options.softmax_scale
    return 1.0
