"""Train one two-class machine with cython_ext/smo.pxi, and calibrate it."""

import threading
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import numpy as np

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.limits import MOST
from svmhtk.runtime.instruction_sets import vector_kernels
from svmhtk.training.calibration import fit_pair_sigmoid
from svmhtk.training.sampling import FOLDS, Samples

TOLERANCE = 1e-3  # LIBSVM's
MOST_SAMPLES = MOST["vectors"]
_ROW_SLACK = 80  # floats that padding and alignment may add
WORK_BETWEEN_CHECKS = 100_000_000  # samples times features: some hundredths of a second


class Solution(NamedTuple):
    members: np.ndarray  # int32: the support vectors' rows in the samples, rising
    weights: np.ndarray
    bias: float
    objective: float  # of the dual, which is maximised
    converged: bool
    sigmoid: tuple[float, float] | None = None  # A and B, if they could be fitted
    held_out: np.ndarray | None = None  # float32 margins of all samples, for one-vs-rest


def cache_floats(count: int, budget_bytes: int) -> int:
    """A kernel cache holds at least three rows, and no more than the whole matrix."""
    row = count + _ROW_SLACK
    return max(3 * row, min(budget_bytes // 4, count * row))


class BinaryTrainer:
    """Any number of threads may call ``train``. Each gets a kernel cache of ``cache_bytes``."""

    def __init__(
        self, samples: Samples, kernel: Kernel, cost: float, calibration: str, cache_bytes: int
    ) -> None:
        self.samples, self.kernel, self.cost, self.calibration = samples, kernel, cost, calibration
        self.cancelled = threading.Event()
        self._cache_bytes, self._local = cache_bytes, threading.local()
        self._simd = vector_kernels()
        self._frames, self._centre = samples.frames, np.zeros(samples.frames.shape[1], np.float32)
        if kernel.name == "linear":  # moving the origin changes only the bias, and spares float32
            self._centre = samples.frames.mean(axis=0, dtype=float).astype(np.float32)
            self._frames = samples.frames - self._centre

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """For a cluster's workers, which make their own caches."""
        arguments = (self.samples, self.kernel, self.cost, self.calibration, self._cache_bytes)
        return BinaryTrainer, arguments

    def train(self, positive: int, negative: int | None) -> Solution:
        """One class against a later one or, given None, against all the others."""
        starts = self.samples.starts
        rows = np.arange(starts[positive], starts[positive + 1])
        own = slice(0, len(rows))
        if negative is None:
            rows, own = np.arange(starts[-1]), slice(starts[positive], starts[positive + 1])
        else:
            rows = np.concatenate([rows, np.arange(starts[negative], starts[negative + 1])])
        signs = np.full(len(rows), -1.0)
        signs[own] = 1
        linear, cache = self.kernel.name == "linear", self._cache(len(rows))
        smo = self._simd.Smo(self._frames, rows, signs, linear, self.kernel.gamma, cache)

        weights, margins = np.empty((2, len(rows)))
        converged = self._optimise(smo, np.full(len(rows), self.cost, float))
        bias, objective = smo.finish(weights, margins)
        used = weights.nonzero()[0]
        if linear:
            bias -= float(((weights[used, None] * self._frames[rows[used]]) * self._centre).sum())
        solution = Solution(rows[used].astype(np.int32), weights[used], bias, objective, converged)
        if self.calibration == "none":
            return solution
        held_out = self._cross_validate(smo, signs, self.samples.folds[rows])
        return solution._replace(
            sigmoid=fit_pair_sigmoid(self.calibration, held_out, signs),
            held_out=held_out.astype(np.float32) if negative is None else None,
        )

    def _cross_validate(self, smo: Any, signs: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Each sample's margin without its fold; NaN if that leaves one side with nothing."""
        held_out = np.full(len(signs), np.nan)
        weights, margins = np.empty((2, len(signs)))
        counts = np.bincount(2 * folds + (signs > 0), minlength=2 * FOLDS).reshape(FOLDS, 2)
        for fold in np.flatnonzero(counts.any(axis=1) & (counts < counts.sum(axis=0)).all(axis=1)):
            left_out = folds == fold
            self._optimise(smo, np.where(left_out, 0.0, self.cost))
            smo.finish(weights, margins)
            np.copyto(held_out, margins, where=left_out)
        return held_out

    def _optimise(self, smo: Any, costs: np.ndarray) -> bool:
        """False if LIBSVM's limit on steps comes before the optimum."""
        smo.start(costs)
        steps = 1 + WORK_BETWEEN_CHECKS // (len(costs) * (8 + self.samples.frames.shape[1]))
        for _ in range(0, max(10_000_000, 100 * len(costs)), steps):
            if self.cancelled.is_set():
                raise CancelledError
            if smo.run(steps, TOLERANCE):
                return True
        return False

    def _cache(self, count: int) -> np.ndarray:
        """This thread's own."""
        size = cache_floats(count, self._cache_bytes)
        if len(getattr(self._local, "cache", ())) < size:
            self._local.cache = np.empty(size, np.float32)
        return np.asarray(self._local.cache)
