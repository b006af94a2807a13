"""Train all the two-class machines of a multi-class one, in parallel, and join them."""

import logging
from contextlib import ExitStack, closing
from functools import partial
from itertools import combinations

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.one_vs_one import PairwiseMachine
from svmhtk.acoustic.machines.packing import single_precision_suffices
from svmhtk.acoustic.machines.per_class import PrototypeMachine
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.runtime import parallel
from svmhtk.runtime.progress import progress
from svmhtk.training.checkpoint import digest, open_checkpoint
from svmhtk.training.options import TrainingOptions
from svmhtk.training.sampling import Samples
from svmhtk.training.svm.two_class import BinaryTrainer, Solution

log = logging.getLogger(__name__)


def solve_all(
    samples: Samples,
    kernel: Kernel,
    cost: float,
    options: TrainingOptions,
    checkpoint_path: str | None = None,
) -> list[Solution]:
    """Return one solution for each output, in the machine's order."""
    sizes = samples.sizes.tolist()
    problems: list[tuple[int, int | None]] = [(own, None) for own in range(len(sizes))]
    if options.machine == "one-vs-one":
        problems = list(combinations(range(len(sizes)), 2))
    threads = min(options.threads, len(problems))
    cache_bytes = (options.cache_megabytes << 20) // threads
    trainer = BinaryTrainer(samples, kernel, cost, options.calibration, cache_bytes)
    with ExitStack() as stack:
        solutions = {}
        if checkpoint := stack.enter_context(open_checkpoint(checkpoint_path)):
            settings = (kernel, cost, options.machine, options.calibration)
            run = digest(samples.frames, samples.starts, samples.folds, settings)
            if solutions := checkpoint.finished(run):
                message = "resuming: %d of %d machines are in %s"
                log.info(message, len(solutions), len(problems), checkpoint_path)
        # Largest first, so that no thread is left with a long one at the end.
        waiting = sorted(
            (number for number in range(len(problems)) if number not in solutions),
            key=lambda number: -sum(sizes[c] for c in problems[number] if c is not None),
        )
        advance = stack.enter_context(progress(len(waiting), "machines", in_logs=True))
        results = parallel.map_as_finished(
            partial(_solve, trainer, problems),
            waiting,
            threads,
            trainer.cancelled,
            options.scheduler,
        )
        for number, solution in stack.enter_context(closing(results)):
            solutions[number] = solution
            if checkpoint:
                checkpoint.add(run, number, solution)
            advance()
    return [solutions[number] for number in range(len(problems))]


def _solve(trainer: BinaryTrainer, problems: list[tuple[int, int | None]], number: int) -> Solution:
    return trainer.train(*problems[number])


def join(
    samples: Samples,
    solutions: list[Solution],
    kernel: Kernel,
    labels: tuple[int, ...],
    options: TrainingOptions,
) -> PairwiseMachine | PrototypeMachine:
    """Keep each support vector once. A machine with no sigmoid of its own gets the fixed one."""
    members = np.concatenate([solution.members for solution in solutions])
    used = np.bincount(members, minlength=len(samples.frames)) > 0
    expansion = Expansion(
        kernel,
        samples.frames[used].astype(np.float64),
        np.cumsum([0, *(len(solution.members) for solution in solutions)], dtype=np.int64),
        (np.cumsum(used, dtype=np.int32) - 1)[members],
        np.concatenate([solution.weights for solution in solutions]),
        np.array([solution.bias for solution in solutions]),
    )
    sigmoids = None
    if options.calibration != "none":
        fixed = (ScoringOptions.slope, 0.0)
        sigmoids = np.array([solution.sigmoid or fixed for solution in solutions]).T
    single = single_precision_suffices(expansion)
    if options.machine == "one-vs-rest":
        return PrototypeMachine(expansion, labels, sigmoids, single)
    sizes = np.bincount(samples.owners[used], minlength=len(labels))
    return PairwiseMachine(expansion, labels, tuple(sizes.tolist()), sigmoids, single)
