"""Keep finished two-class machines in the store, so that a later run trains only the others."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from svmhtk.runtime.progress import PeriodicTimer
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Store
from svmhtk.training.svm.two_class import PairSolution

_KIND = "machines-"
_SECONDS_BETWEEN_SAVES = 1.0


class Checkpoint:
    """The numbered machines that ``causes`` decide. Those of one second share a file."""

    def __init__(self, store: Store, causes: Sequence[object]) -> None:
        self._store, self._causes = store, causes
        self._save_is_due = PeriodicTimer(_SECONDS_BETWEEN_SAVES)
        self._waiting: dict[int, PairSolution] = {}

    @cached_property
    def _prefix(self) -> str:
        """A short run that finds nothing kept never needs it."""
        return f"{_KIND}{digest(*self._causes)}-"

    def solutions(self) -> dict[int, PairSolution]:
        """Return those that earlier runs left intact."""
        solutions = {}
        keys = [key for key in self._store.keys_from(_KIND) if key.startswith(self._prefix)]
        for arrays in filter(None, map(self._store.read, keys)):
            for row, (number, first, end) in enumerate(arrays["places"].tolist()):
                bias, objective, converged, slope, offset = arrays["figures"][row].tolist()
                solutions[number] = PairSolution(
                    members=arrays["members"][first:end],
                    weights=arrays["weights"][first:end],
                    bias=bias,
                    objective=objective,
                    converged=bool(converged),
                    sigmoid=None if np.isnan(slope) else (slope, offset),
                    held_out=arrays["held_out"][row] if "held_out" in arrays else None,
                )
        return solutions

    def add(self, number: int, solution: PairSolution) -> None:
        """Keep a solution, now or with the next few."""
        self._waiting[number] = solution
        if self._save_is_due():
            self.save()

    def save(self) -> None:
        """Write the solutions that are waiting."""
        if not self._waiting:
            return
        numbers, solutions = list(self._waiting), list(self._waiting.values())
        starts = np.cumsum([0, *(len(solution.members) for solution in solutions)])
        figures = [
            (one.bias, one.objective, one.converged, *(one.sigmoid or (np.nan, np.nan)))
            for one in solutions
        ]
        arrays = {
            "places": np.column_stack([numbers, starts[:-1], starts[1:]]),
            "figures": np.array(figures),
            "members": np.concatenate([solution.members for solution in solutions]),
            "weights": np.concatenate([solution.weights for solution in solutions]),
        }
        if solutions[0].held_out is not None:
            arrays["held_out"] = np.array([solution.held_out for solution in solutions])
        self._store.write(f"{self._prefix}{numbers[0]}", arrays)
        self._waiting.clear()
