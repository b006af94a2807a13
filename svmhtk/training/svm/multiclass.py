"""Train all the two-class machines of a multi-class one, in parallel, and join them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import combinations

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion
from svmhtk.acoustic.machines.one_vs_one import OneVsOneMachine
from svmhtk.acoustic.machines.one_vs_rest import OneVsRestMachine
from svmhtk.acoustic.machines.packing import single_precision_suffices
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.runtime.resources import Resources
from svmhtk.storage.store import Store
from svmhtk.training.calibration import Calibrated, fit_softmax_scale
from svmhtk.training.options import TrainingOptions
from svmhtk.training.svm.checkpoint import Checkpoint
from svmhtk.training.svm.problem import Fitted, Problem
from svmhtk.training.svm.two_class import ClassPair, PairSolution, TwoClassTrainer

log = logging.getLogger(__name__)

_KERNEL_VALUES_A_BATCH = 10_000_000  # about a hundredth of a second's work
_LEAST_BATCHES_A_THREAD = 16


def fit(problem: Problem, options: TrainingOptions, resources: Resources) -> Fitted:
    """Train a one-vs-one or a one-vs-rest machine."""
    solutions = _solve_all(problem, options, resources)
    troubles = []
    if stopped := sum(not solution.converged for solution in solutions):
        troubles.append(
            f"{stopped} machines reached the limit on steps before their optimum (lower --cost)"
        )
    unfitted = sum(solution.sigmoid is None for solution in solutions)
    if unfitted and options.calibrates:
        troubles.append(
            f"{unfitted} machines keep the fixed sigmoid: "
            "their held-out margins are too few or poor"
        )
    return Fitted(
        calibrated=_join(problem, solutions, options, resources),
        objective=sum(solution.objective for solution in solutions),
        troubles=troubles,
    )


def _solve_all(
    problem: Problem, options: TrainingOptions, resources: Resources
) -> list[PairSolution]:
    """Return one solution for each output, in the machine's order."""
    samples = problem.samples
    sizes = samples.sizes.tolist()
    if options.machine == "one-vs-one":
        pairs = [ClassPair(first, second) for first, second in combinations(range(len(sizes)), 2)]
    else:
        pairs = [ClassPair(positive, negative=None) for positive in range(len(sizes))]
    number_of = {pair: number for number, pair in enumerate(pairs)}
    resources = resources.at_most(len(pairs))
    trainer = TwoClassTrainer(
        samples,
        problem.kernel,
        cost=problem.trade_off,
        calibration=options.calibration,
        cache_bytes=resources.bytes_per_thread,
    )

    def size_of(pair: ClassPair) -> int:
        return sum(sizes[side] for side in pair if side is not None)

    solutions: dict[ClassPair, PairSolution] = {}
    checkpoint = None
    if resources.work_path:
        settings = (problem.kernel, problem.trade_off, options.machine, options.calibration)
        causes = (samples.frames, samples.starts, samples.folds, settings)
        checkpoint = Checkpoint(Store(resources.work_path), causes)
        solutions = {pairs[number]: kept for number, kept in checkpoint.solutions().items()}
    if solutions:
        message = "resuming: %d of %d machines are in %s"
        log.info(message, len(solutions), len(pairs), resources.work_path)
    # The largest go first, so that no thread is left with a long one at the end.
    waiting = sorted((pair for pair in pairs if pair not in solutions), key=size_of, reverse=True)
    batches = _in_batches(waiting, size_of, resources.threads)
    results = resources.map_as_finished(trainer.train_each, batches, trainer.cancelled)
    with resources.progress(len(waiting), "machines", in_logs=True) as advance, closing(results):
        try:
            for batch, solved in results:
                for pair, solution in zip(batch, solved, strict=True):
                    solutions[pair] = solution
                    if checkpoint:
                        checkpoint.add(number_of[pair], solution)
                    advance()
        except BaseException:  # after a success, the last second's work is not worth writing
            if checkpoint:
                checkpoint.save()
            raise
    return [solutions[pair] for pair in pairs]


def _in_batches(
    pairs: list[ClassPair], size_of: Callable[[ClassPair], int], threads: int
) -> Iterator[list[ClassPair]]:
    """Group the small machines, since each hand-over to a thread holds up the others."""
    first, most = 0, len(pairs) // (_LEAST_BATCHES_A_THREAD * threads)
    while first < len(pairs):
        count = max(1, min(most, _KERNEL_VALUES_A_BATCH // size_of(pairs[first]) ** 2))
        yield pairs[first : first + count]
        first += count


def _join(
    problem: Problem, solutions: list[PairSolution], options: TrainingOptions, resources: Resources
) -> Calibrated:
    """Keep each support vector once. A machine with no sigmoid of its own gets the fixed one."""
    samples = problem.samples
    members = np.concatenate([solution.members for solution in solutions])
    used = np.bincount(members, minlength=len(samples.frames)) > 0
    vector_numbers = np.cumsum(used, dtype=np.int32) - 1
    term_counts = [len(solution.members) for solution in solutions]
    expansion = Expansion(
        kernel=problem.kernel,
        vectors=samples.frames[used].astype(np.float64),
        starts=np.cumsum([0, *term_counts], dtype=np.int64),
        members=vector_numbers[members],
        weights=np.concatenate([solution.weights for solution in solutions]),
        bias=np.array([solution.bias for solution in solutions]),
    )
    sigmoids = None
    if options.calibrates:
        fixed = (ScoringOptions.slope, 0.0)
        sigmoids = np.array([solution.sigmoid or fixed for solution in solutions]).T
    single_precision = single_precision_suffices(expansion, resources=resources)

    if options.machine == "one-vs-one":
        class_sizes = np.bincount(samples.labels[used], minlength=len(problem.class_labels))
        one_vs_one = OneVsOneMachine(
            expansion=expansion,
            class_labels=problem.class_labels,
            class_sizes=tuple(class_sizes.tolist()),
            sigmoids=sigmoids,
            single_precision=single_precision,
        )
        return Calibrated(one_vs_one, one_vs_one.default_scoring)

    one_vs_rest = OneVsRestMachine(
        expansion=expansion,
        class_labels=problem.class_labels,
        sigmoids=sigmoids,
        single_precision=single_precision,
    )
    scale = None
    if options.calibrates:
        held_out_outputs = np.array([solution.held_out for solution in solutions]).T
        scale = fit_softmax_scale(held_out_outputs, samples.labels)
    return Calibrated(
        one_vs_rest, ScoringOptions(method="softmax", softmax_scale=scale or -ScoringOptions.slope)
    )
