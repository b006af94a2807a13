"""Train one two-class machine with cython_ext/training/smo.pxi, and calibrate it."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.runtime.instruction_sets import kernels
from svmhtk.training.calibration import fit_pair_sigmoid
from svmhtk.training.sampling import FOLDS, Samples
from svmhtk.training.svm import working_set
from svmhtk.training.svm.working_set import Dual

TOLERANCE = 1e-3  # LIBSVM's
_WORK_BETWEEN_CHECKS = 100_000_000  # samples times features: some hundredths of a second
_ROW_SLACK = 80  # floats that padding and alignment may add


class ClassPair(NamedTuple):
    """The two sides of one machine."""

    positive: int
    negative: int | None  # a later class, or None for all the others


@dataclass(frozen=True, kw_only=True)
class PairSolution:
    """One trained two-class machine."""

    members: np.ndarray  # int32: the support vectors' rows in the samples, rising
    weights: np.ndarray
    bias: float
    objective: float  # of the dual, which is maximised
    converged: bool
    sigmoid: tuple[float, float] | None = None  # A and B, if they could be fitted
    held_out: np.ndarray | None = None  # float32 margins of all samples, for one-vs-rest


def cache_floats(samples: int, budget_bytes: int) -> int:
    """Return the size of a kernel cache: at least three rows, and at most the whole matrix."""
    row = samples + _ROW_SLACK
    return max(3 * row, min(budget_bytes // 4, samples * row))


def steps_between_checks(samples: int, dimension: int) -> int:
    """Return how many steps a compiled solver may take before Python looks for Ctrl-C."""
    return 1 + _WORK_BETWEEN_CHECKS // (samples * (8 + dimension))


def _usable_folds(signs: np.ndarray, folds: np.ndarray) -> list[int]:
    """Return the folds that have samples, and leave some on both sides."""
    sides = (signs > 0).astype(int)
    counts = np.bincount(2 * folds + sides, minlength=2 * FOLDS).reshape(FOLDS, 2)
    leaves_both_sides = (counts < counts.sum(axis=0)).all(axis=1)
    return [int(fold) for fold in np.flatnonzero(counts.any(axis=1) & leaves_both_sides)]


class TwoClassTrainer:
    """Trains machines on one set of samples. Each thread gets a cache of ``cache_bytes``."""

    def __init__(
        self, samples: Samples, kernel: Kernel, *, cost: float, calibration: str, cache_bytes: int
    ) -> None:
        self.cancelled = threading.Event()
        self._samples = samples
        self._kernel = kernel
        self._cost = cost
        self._calibration = calibration
        self._cache_bytes = cache_bytes
        self._thread_state = threading.local()
        self._rows_of = np.split(np.arange(len(samples.frames)), samples.starts[1:-1])  # each class
        self._frames = samples.frames
        if kernel.name == "linear":  # moving the origin changes only the bias, and spares float32
            self._centre = samples.frames.mean(axis=0, dtype=float).astype(np.float32)
            self._frames = samples.frames - self._centre

    def __reduce__(self) -> tuple[Any, tuple[object, ...]]:
        """Pickle only the arguments, so that a cluster's workers make their own caches."""
        remake = partial(
            TwoClassTrainer,
            cost=self._cost,
            calibration=self._calibration,
            cache_bytes=self._cache_bytes,
        )
        return remake, (self._samples, self._kernel)

    def train_each(self, pairs: Sequence[ClassPair]) -> list[PairSolution]:
        """Train some machines in turn."""
        return [self.train(pair) for pair in pairs]

    def train(self, pair: ClassPair) -> PairSolution:
        """Solve the dual for one pair, and fit its sigmoid if that is wanted."""
        rows, signs = self._rows_and_signs(pair)
        folds = self._samples.folds[rows]
        left_out = [] if self._calibration == "none" else _usable_folds(signs, folds)
        margins: Sequence[np.ndarray]  # under the whole solution, and then without each fold
        if pair.negative is None and len(rows) >= working_set.LEAST_SAMPLES:
            rows, whole, columns = self._solve_on_working_set(signs, left_out)
            margins = list(columns.T)
        else:
            duals = self._solve(rows, signs, left_out)
            whole, margins = duals[0], [dual.margins for dual in duals]

        used = whole.weights.nonzero()[0]
        members, weights, bias = rows[used], whole.weights[used], whole.bias
        if self._kernel.name == "linear":
            bias -= float(((weights[:, None] * self._frames[members]) * self._centre).sum())
        solution = PairSolution(
            members=members.astype(np.int32),
            weights=weights,
            bias=bias,
            objective=whole.objective,
            converged=whole.converged,
        )
        if self._calibration == "none":
            return solution
        held_out = np.full(len(signs), np.nan)  # which stays where a fold had all of one side
        for fold, without_it in zip(left_out, margins[1:], strict=True):
            np.copyto(held_out, without_it, where=folds == fold)
        return replace(
            solution,
            sigmoid=fit_pair_sigmoid(self._calibration, held_out, signs),
            held_out=held_out.astype(np.float32) if pair.negative is None else None,
        )

    def _solve(self, rows: np.ndarray, signs: np.ndarray, left_out: Sequence[int]) -> list[Dual]:
        """Solve for all of ``rows``, and then on the same cache without each fold ``left_out``."""
        is_linear, cache = self._kernel.name == "linear", self._cache_of_this_thread(len(rows))
        smo = kernels.Smo(self._frames, rows, signs, is_linear, self._kernel.gamma, cache)
        duals = []
        for fold in [None, *left_out]:
            costs = np.full(len(rows), self._cost, float)
            if fold is not None:
                costs[self._samples.folds[rows] == fold] = 0
            converged = self._optimise(smo, costs)
            weights, margins = np.empty((2, len(rows)))
            bias, objective = smo.finish(weights, margins)
            duals.append(Dual(weights, margins, bias, objective, converged))
        return duals

    def _solve_on_working_set(
        self, signs: np.ndarray, left_out: Sequence[int]
    ) -> tuple[np.ndarray, Dual, np.ndarray]:
        """Return the set, the solution on it, and all the margins under that and the folds."""
        rows, is_settled = working_set.first_rows(signs, self._samples.folds), False
        while True:
            duals = self._solve(rows, signs[rows], left_out if is_settled else [])
            margins = working_set.margins_of_all(self._frames, self._kernel, rows, duals)
            has_folds = len(duals) == 1 + len(left_out)
            if has_folds and working_set.is_optimal(margins[:, 0], rows, TOLERANCE / 2):
                return rows, duals[0], margins
            rows, is_settled = working_set.widened(rows, signs, margins[:, 0])

    def _rows_and_signs(self, pair: ClassPair) -> tuple[np.ndarray, np.ndarray]:
        positives = self._rows_of[pair.positive]
        if pair.negative is None:
            rows, first = np.arange(len(self._frames)), positives[0]
        else:
            rows, first = np.concatenate([positives, self._rows_of[pair.negative]]), 0
        signs = np.full(len(rows), -1.0)
        signs[first : first + len(positives)] = 1
        return rows, signs

    def _optimise(self, smo: Any, costs: np.ndarray) -> bool:
        """Run the solver, and return whether it reached the optimum before LIBSVM's step limit."""
        smo.start(costs)
        steps = steps_between_checks(len(costs), dimension=self._frames.shape[1])
        most_steps = max(10_000_000, 100 * len(costs))
        for _ in range(0, most_steps, steps):
            if self.cancelled.is_set():
                raise CancelledError
            if smo.run(steps, TOLERANCE):
                return True
        return False

    def _cache_of_this_thread(self, samples: int) -> np.ndarray:
        size = cache_floats(samples, self._cache_bytes)
        if len(getattr(self._thread_state, "cache", ())) < size:
            self._thread_state.cache = np.empty(size, np.float32)
        return np.asarray(self._thread_state.cache)
