"""Train a Crammer-Singer machine with cython_ext/crammer_singer.pxi."""

import logging
import threading
import time
from concurrent.futures import CancelledError
from contextlib import closing
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.packing import pack
from svmhtk.runtime import parallel
from svmhtk.runtime.instruction_sets import vector_kernels
from svmhtk.runtime.progress import SECONDS_BETWEEN_LINES
from svmhtk.training.calibration import Calibrated, calibrate
from svmhtk.training.options import TrainingOptions
from svmhtk.training.sampling import Frames, Samples
from svmhtk.training.svm.two_class import TOLERANCE, WORK_BETWEEN_CHECKS, cache_floats

log = logging.getLogger(__name__)

_MOST_SWEEPS, _FEWEST_VISITS = 10_000, 200_000_000  # before giving up
_ENOUGH_HELD_OUT = 2000  # frames, to fit a softmax scale


class Solution(NamedTuple):
    weights: np.ndarray  # (samples, classes): tau
    outputs: np.ndarray  # (samples, classes), held-out samples included
    objective: float  # of the dual, which is maximised
    converged: bool

    def expansion(self, samples: Samples, kernel: Kernel) -> Expansion:
        used = self.weights.any(axis=1)
        return Expansion.from_matrix(kernel, samples.frames[used], self.weights[used])


class Solver:
    """Any number of threads may call ``solve``. Each gets a kernel cache of ``cache_bytes``."""

    def __init__(self, samples: Samples, kernel: Kernel, beta: float, cache_bytes: int) -> None:
        self.samples, self.kernel, self.beta, self.cache_bytes = samples, kernel, beta, cache_bytes
        self.cancelled = threading.Event()

    def solve(self, without_fold: int | None = None) -> Solution:
        samples, beta = self.samples, self.beta
        count, dimension = samples.frames.shape
        held_out = samples.folds == without_fold
        order, learners = np.argsort(held_out, kind="stable"), count - int(held_out.sum())
        owners = samples.owners[order]
        own = np.arange(count), owners
        weights = np.zeros((count, len(samples.sizes)))
        slopes = np.zeros(weights.shape[::-1])
        slopes.T[own] = -beta
        cache = np.empty(cache_floats(count, self.cache_bytes), np.float32)
        solver = vector_kernels().CrammerSinger(
            *(samples.frames, order, owners, learners, self.kernel.name == "linear"),
            *(self.kernel.gamma, TOLERANCE * beta, cache, weights, slopes),
        )
        visits, reported = 1 + WORK_BETWEEN_CHECKS // (count * (8 + dimension)), time.monotonic()
        for visited in range(0, max(_MOST_SWEEPS * learners, _FEWEST_VISITS), visits):
            if self.cancelled.is_set():
                raise CancelledError
            if converged := solver.run(visits):
                break
            if without_fold is None and time.monotonic() > reported + SECONDS_BETWEEN_LINES:
                message = "sweep %d: the worst violation is %.2g beta, and must fall to %g"
                worst = solver.violation / beta if visited > learners else 1
                log.info(message, 1 + visited // learners, worst, TOLERANCE)
                reported = time.monotonic()
        outputs = slopes.T
        outputs[own] += beta
        objective = beta * weights[own].sum() - np.einsum("ij,ij->", weights, outputs) / 2
        back = np.argsort(order)
        return Solution(weights[back], outputs[back], float(objective), converged)


def train(
    samples: Samples,
    valid: Frames | None,
    kernel: Kernel,
    beta: float,
    labels: tuple[int, ...],
    options: TrainingOptions,
) -> tuple[Calibrated, Solution]:
    """Calibrate on ``valid``, or else on as many folds as give enough held-out outputs."""
    folds: list[int | None] = []
    if options.calibration != "none" and not valid:
        numbers, sizes = np.unique(samples.folds, return_counts=True)
        folds += numbers[np.cumsum(sizes) - sizes < _ENOUGH_HELD_OUT].tolist()
    threads = min(options.threads, 1 + len(folds))
    solver = Solver(samples, kernel, beta, (options.cache_megabytes << 20) // threads)
    outputs = np.empty((len(samples.frames), len(labels)), np.float32)
    known = np.zeros(len(outputs), bool)
    results = parallel.map_as_finished(solver.solve, [None, *folds], threads, solver.cancelled)
    with closing(results):
        for fold, solution in results:
            if fold is None:
                whole = solution
                continue
            inside = samples.folds == fold
            rows = inside & np.isin(samples.owners, samples.owners[~inside])
            outputs[rows], known[rows] = solution.outputs[rows], True
    expansion = whole.expansion(samples, kernel)
    outputs, owners = outputs[known], samples.owners[known]
    if options.calibration != "none" and valid:
        outputs, owners = pack(expansion, False).margins(valid.values), valid.owners
    return calibrate(expansion, labels, "crammer-singer", outputs, owners, beta), whole
