"""Train a Crammer-Singer machine with cython_ext/training/crammer_singer.pxi."""

import logging
import threading
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmhtk.acoustic.machines.crammer_singer import CrammerSingerMachine
from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.packing import pack
from svmhtk.runtime.instruction_sets import kernels
from svmhtk.runtime.progress import SECONDS_BETWEEN_LINES, PeriodicTimer
from svmhtk.runtime.resources import Resources
from svmhtk.training.calibration import HeldOutOutputs, calibrate
from svmhtk.training.options import TrainingOptions
from svmhtk.training.sampling import Samples, ScaledFrames
from svmhtk.training.svm.problem import Fitted, Problem
from svmhtk.training.svm.two_class import TOLERANCE, cache_floats, steps_between_checks

log = logging.getLogger(__name__)

# The solver gives up once it has passed both of these.
_MOST_SWEEPS = 10_000
_FEWEST_VISITS = 200_000_000
_ENOUGH_HELD_OUT = 2000  # frames, to fit a softmax scale


class Solution(NamedTuple):
    """The optimum of the dual."""

    weights: np.ndarray  # (samples, classes): tau
    outputs: np.ndarray  # (samples, classes), held-out samples included
    objective: float  # which is maximised
    converged: bool

    def expansion(self, samples: Samples, kernel: Kernel) -> Expansion:
        """Return the expansion over the samples that have any weight."""
        used = self.weights.any(axis=1)
        return Expansion.from_matrix(kernel, samples.frames[used], self.weights[used])


class Solver:
    """Solves the dual on one set of samples. Each thread gets a cache of ``cache_bytes``."""

    def __init__(self, samples: Samples, kernel: Kernel, *, beta: float, cache_bytes: int) -> None:
        self.cancelled = threading.Event()
        self._samples = samples
        self._kernel = kernel
        self._beta = beta
        self._cache_bytes = cache_bytes

    def solve(self, without_fold: int | None = None) -> Solution:
        """Train on all the samples, or on those outside one fold."""
        samples, beta = self._samples, self._beta
        count, classes = len(samples.frames), len(samples.sizes)
        held_out = samples.folds == without_fold
        order = np.argsort(held_out, kind="stable")  # the held-out samples come last
        trained = count - int(held_out.sum())
        labels = samples.labels[order]
        own_class = (np.arange(count), labels)

        weights = np.zeros((count, classes))
        gradients = np.zeros((classes, count))
        gradients.T[own_class] = -beta
        solver = kernels.CrammerSinger(
            frames=samples.frames,
            chosen=order,
            labels=labels,
            trained=trained,
            linear=self._kernel.name == "linear",
            gamma=self._kernel.gamma,
            tolerance=TOLERANCE * beta,
            cache=np.empty(cache_floats(count, self._cache_bytes), np.float32),
            weights=weights,
            gradients=gradients,
        )
        converged = self._optimise(solver, trained, report=without_fold is None)

        outputs = gradients.T
        outputs[own_class] += beta
        objective = beta * weights[own_class].sum() - np.einsum("ij,ij->", weights, outputs) / 2
        positions = np.argsort(order)
        return Solution(weights[positions], outputs[positions], float(objective), converged)

    def _optimise(self, solver: Any, trained: int, *, report: bool) -> bool:
        """Run the solver, and return whether it reached the optimum before giving up."""
        count, dimension = self._samples.frames.shape
        visits = steps_between_checks(count, dimension)
        line_is_due = PeriodicTimer(SECONDS_BETWEEN_LINES)
        for visited in range(0, max(_MOST_SWEEPS * trained, _FEWEST_VISITS), visits):
            if self.cancelled.is_set():
                raise CancelledError
            if solver.run(visits):
                return True
            if report and line_is_due():
                worst = solver.violation / self._beta if visited > trained else 1
                message = "sweep %d: the worst violation is %.2g beta, and must fall to %g"
                log.info(message, 1 + visited // trained, worst, TOLERANCE)
        return False


def fit(
    problem: Problem, valid: ScaledFrames | None, options: TrainingOptions, resources: Resources
) -> Fitted:
    """Train a machine. Calibrate it on ``valid``, or else on as many folds as are needed."""
    samples = problem.samples
    folds = _enough_folds(samples) if options.calibrates and not valid else []
    resources = replace(resources.at_most(1 + len(folds)), scheduler=None)
    solver = Solver(
        samples, problem.kernel, beta=problem.trade_off, cache_bytes=resources.bytes_per_thread
    )

    outputs = np.empty((len(samples.frames), len(problem.class_labels)), np.float32)
    has_output = np.zeros(len(outputs), bool)
    results = resources.map_as_finished(solver.solve, [None, *folds], solver.cancelled)
    with closing(results):
        for fold, solution in results:
            if fold is None:
                whole = solution
                continue
            in_fold = samples.folds == fold
            class_was_trained = np.isin(samples.labels, samples.labels[~in_fold])
            rows = in_fold & class_was_trained
            outputs[rows] = solution.outputs[rows]
            has_output[rows] = True

    expansion = whole.expansion(samples, problem.kernel)
    if options.calibrates and valid:
        held_out = HeldOutOutputs(
            pack(expansion, single_precision=False).margins(valid.values), valid.labels
        )
    else:
        held_out = HeldOutOutputs(outputs[has_output], samples.labels[has_output])
    machine = CrammerSingerMachine(
        expansion=expansion, class_labels=problem.class_labels, beta=problem.trade_off
    )
    troubles = []
    if not whole.converged:
        troubles.append("the limit on sweeps came before the optimum (raise --beta)")
    return Fitted(
        calibrated=calibrate(machine, held_out), objective=whole.objective, troubles=troubles
    )


def _enough_folds(samples: Samples) -> list[int]:
    """Return the first few folds, which together hold enough frames to calibrate on."""
    numbers, sizes = np.unique(samples.folds, return_counts=True)
    frames_before = np.cumsum(sizes) - sizes
    return list(numbers[frames_before < _ENOUGH_HELD_OUT].tolist())
