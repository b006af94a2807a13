"""scikit-learn's decision values of a one-vs-one SVM, and their calibration into posteriors."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from svmhtk.acoustic.posteriors.rule import Rule


def decision_values(margins: np.ndarray, classes: int) -> np.ndarray:
    """Return each class's votes plus s / (3 |s| + 3), for the sum s of its margins."""
    votes, sums = np.zeros((2, len(margins), classes))
    start = 0
    for first in range(classes - 1):
        against_later = margins[:, start : (start := start + classes - 1 - first)]
        wins = against_later >= 0
        votes[:, first] += wins.sum(axis=1)
        votes[:, first + 1 :] += ~wins
        sums[:, first] += against_later.sum(axis=1)
        sums[:, first + 1 :] -= against_later
    return np.asarray(votes + sums / (3 * np.abs(sums) + 3))


@dataclass(frozen=True, kw_only=True)
class VoteRule(Rule):
    """With ``intercepts``, a sigmoid of each decision value d. With none, exp(slope d).

    Either is then divided by its sum over the classes.
    """

    is_compiled: ClassVar[bool] = False

    def apply(self, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs = self.slopes * decision_values(margins, self.classes)
        if len(self.intercepts):
            logs = -np.logaddexp(0, logs + self.intercepts)
        logs -= np.logaddexp.reduce(logs, axis=1, keepdims=True)
        return logs, np.zeros(len(margins), bool)
