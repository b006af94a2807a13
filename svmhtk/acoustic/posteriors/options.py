"""The choices that turn margins into the scores a decoder sees."""

import math
from dataclasses import dataclass, replace

from svmhtk.errors import mismatch

PAIR_METHODS = ("platt", "fixed-sigmoid")  # a probability for each pair, which are then coupled
MARGIN_METHODS = ("margin-sum", "margin-mean")  # these give scores, not probabilities
METHODS = (*PAIR_METHODS, *MARGIN_METHODS, "softmax", "sigmoid", "votes")
COUPLINGS = ("wu", "chain", "product")
SOLVERS = ("exact", "cvxpy", "libsvm")


@dataclass(frozen=True, kw_only=True)
class ScoringOptions:
    """The method that gives each class a probability p, and the weights of its score.

    A score is acoustic_scale (log p - prior_weight log prior), with logs to ``log_base``. For the
    margin methods the margin sum or mean stands in for log p, whatever the base.
    """

    method: str = "fixed-sigmoid"
    coupling: str = "wu"
    solver: str = "exact"
    slope: float = -2.0
    softmax_scale: float = 0.02
    log_base: float = math.e
    acoustic_scale: float = 1.0
    prior_weight: float = 0.0
    prior_limit: float = 4.0  # no prior counts as further from uniform than this factor, unless 0

    def __post_init__(self) -> None:
        for name, valid, expected in (
            ("method", self.method in METHODS, " or ".join(METHODS)),
            ("coupling", self.coupling in COUPLINGS, " or ".join(COUPLINGS)),
            ("solver", self.solver in SOLVERS, " or ".join(SOLVERS)),
            ("slope", self.slope < 0, "a negative number"),
            ("softmax_scale", 0 < self.softmax_scale <= 1e9, "a positive number up to 1e9"),
            ("log_base", self.log_base > 1, "a number above 1"),
            ("acoustic_scale", 0 < self.acoustic_scale <= 1e9, "a positive number up to 1e9"),
            ("prior_weight", abs(self.prior_weight) <= 1e9, "a number within 1e9 of zero"),
            ("prior_limit", self.prior_limit >= 1 or not self.prior_limit, "0, or at least 1"),
        ):
            if not valid:
                raise mismatch("--" + name.replace("_", "-"), expected, getattr(self, name))

    @property
    def solves_qp(self) -> bool:
        """Whether each frame needs the quadratic program of eq. 15."""
        return self.method in PAIR_METHODS and self.coupling == "wu"

    @property
    def per_nat(self) -> float:
        """What a factor of e in probability adds to a score."""
        return self.acoustic_scale / math.log(self.log_base)

    @property
    def can_be_positive(self) -> bool:
        """Whether a score can be above zero, unlike a log posterior."""
        return self.method in MARGIN_METHODS or self.prior_weight != 0

    def unweighted(self) -> "ScoringOptions":
        """Return the options without the scale and priors, which are no part of a posterior."""
        return replace(self, log_base=math.e, acoustic_scale=1.0, prior_weight=0.0)

    def unused(self) -> set[str]:
        """Return the names of the fields that have no effect beside the others."""
        used = {
            "coupling": self.method in PAIR_METHODS,
            "solver": self.solves_qp,
            "slope": self.method == "fixed-sigmoid",
            "softmax_scale": self.method == "softmax",
            "log_base": self.method not in MARGIN_METHODS or self.prior_weight != 0,
        }
        return {name for name in used if not used[name]}
