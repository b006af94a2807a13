"""One-vs-one machines, as in LIBSVM and the source paper."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svmhtk.acoustic.machines.base import KernelMachine
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.posteriors.rule import Rule
from svmhtk.acoustic.posteriors.votes import VoteRule, decision_values
from svmhtk.errors import mismatch

_OWN_FIELDS = ("class_sizes", "breaks_ties", "vote_slopes", "vote_intercepts")


@dataclass(frozen=True, kw_only=True)
class OneVsOneMachine(KernelMachine):
    """One output for each pair (0,1), (0,2) ... (k-2,k-1), positive for the pair's first class.

    Classes keep the order they were trained in, on which LIBSVM's tied votes and its
    coupling iteration depend.
    """

    type: ClassVar[str] = "one-vs-one"
    plain_method: ClassVar[str] = "fixed-sigmoid"

    class_sizes: tuple[int, ...]  # vectors of each class, which are consecutive
    # From scikit-learn: its break_ties, and the calibration of each class for the method votes.
    breaks_ties: bool = False
    vote_slopes: tuple[float, ...] = ()
    vote_intercepts: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        pairs = self.class_count * (self.class_count - 1) // 2
        if pairs == 0 or not self._has_outputs(pairs):
            raise ValueError(f"expected {pairs} machines for {self.class_count} classes")
        if {len(self.vote_slopes), len(self.vote_intercepts)} - {0, self.class_count}:
            raise ValueError(f"expected a calibration for each of {self.class_count} classes")

    @property
    def default_scoring(self) -> ScoringOptions:
        """The scoring that a new model starts with: by the fitted sigmoids, if there are any."""
        if self.vote_slopes:
            return ScoringOptions(method="votes")
        return ScoringOptions(method=self.plain_method if self.sigmoids is None else "platt")

    def require_support_for(self, method: str, source: str) -> None:
        """Refuse the method for machines with one output a class, or sigmoids that are missing."""
        if method == "sigmoid":
            expected = f"a machine with one output a class for --method {method}"
            raise mismatch(source, expected, self.type)
        if method == "votes" and not self.vote_slopes:
            raise mismatch(source, "a CalibratedClassifierCV for --method votes", "another SVM")
        if method == "platt":
            self._require_sigmoids(method, source)

    def rule(self, options: ScoringOptions) -> Rule:
        """Return the rule that couples the pairs.

        LIBSVM can fit a sigmoid to a few rows that runs backwards, and so favours the loser. The
        fixed one takes its place, except for the solver that reproduces LIBSVM's numbers.
        """
        if options.method == "votes":
            slopes, intercepts = np.array(self.vote_slopes), np.array(self.vote_intercepts)
            return VoteRule(type="votes", classes=len(slopes), slopes=slopes, intercepts=intercepts)
        sigmoids = self.sigmoids
        if sigmoids is not None and options.solver != "libsvm":
            sigmoids = np.where(sigmoids[0] > 0, [[ScoringOptions.slope], [0.0]], sigmoids)
        return Rule.for_pairs(options, self.class_count, sigmoids)

    def winners(self, margins: np.ndarray) -> np.ndarray:
        """Return the class with the most votes in each row. As in LIBSVM, the first wins a tie."""
        if self.breaks_ties:  # by the margins instead
            return np.asarray(decision_values(margins, self.class_count).argmax(axis=1))
        votes = np.zeros((len(margins), self.class_count), np.int32)
        first_pair = 0
        for first in range(self.class_count - 1):
            later_classes = self.class_count - 1 - first
            wins = margins[:, first_pair : first_pair + later_classes] > 0
            votes[:, first] += wins.sum(axis=1)
            votes[:, first + 1 :] += ~wins
            first_pair += later_classes
        return np.asarray(votes.argmax(axis=1))

    def vector_classes(self) -> np.ndarray:
        """Return the class of each vector."""
        return np.repeat(np.arange(self.class_count), self.class_sizes)

    def keeping(self, kept: np.ndarray) -> "OneVsOneMachine":
        """Return the machine with only the vectors that the mask ``kept`` marks."""
        sizes = np.bincount(self.vector_classes()[kept], minlength=self.class_count)
        return replace(
            self, expansion=self.expansion.keeping(kept), class_sizes=tuple(sizes.tolist())
        )

    def _weights_per_vector(self) -> int:
        return self.class_count - 1  # one against each other class

    def _own_description(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _OWN_FIELDS if getattr(self, name)}

    @classmethod
    def _own_fields(cls, description: dict[str, Any]) -> dict[str, Any]:
        given = {name: description[name] for name in _OWN_FIELDS if name in description}
        return {name: value if value is True else tuple(value) for name, value in given.items()}
