"""One phase of stochastic gradient descent, in rounds, each of which can be resumed from.

A round takes a step on each of its mini-batches. On a cluster every worker takes those steps on a
share of the frames, and then all their parameters are averaged (Povey, Zhang and Khudanpur, 2015).
That is the one case in which the number of workers changes a result.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from svmhtk.runtime.parallel import workers
from svmhtk.runtime.progress import SECONDS_BETWEEN_LINES, PeriodicTimer
from svmhtk.runtime.resources import MapFunction, Resources
from svmhtk.storage.store import Arrays, Store
from svmhtk.training.descent.optimiser import Optimiser, Rates, parameters_of, state_at_rest

log = logging.getLogger(__name__)

_MOST_VALIDATIONS = 100
_LEAST_GAIN = 0.01  # of the figure in validation, where a phase has patience
_SECONDS_BETWEEN_SAVES = 5.0

# Given the parameters, return the mean loss on some frames, and its gradient.
MiniBatch = Callable[[Arrays], tuple[float, Arrays]]


class Share(NamedTuple):
    """One worker's share of a round."""

    round: int  # counting from 0
    worker: int = 0
    workers: int = 1


class Outcome(NamedTuple):
    """The parameters at the end of a round."""

    parameters: Arrays
    accuracy: float  # in validation, in percent; NaN if there is none
    rounds: int  # 0 is the start


@dataclass(frozen=True, kw_only=True)
class Descent:
    """An objective and a schedule. With ``validate``, the best round's parameters are kept."""

    name: str  # for messages
    round_name: str = "round"
    key: str  # a digest of all that decides the result
    mini_batches: Callable[[Share, MapFunction], Sequence[MiniBatch]]  # as many in each round
    rounds: int
    rates: Rates
    warm_up_steps: int
    decay: Callable[[float], float]  # the rates' factor, by the share of the steps that are over
    by_muon: tuple[str, ...] = ()
    weight_decay: float = 0.0  # the share that a whole step takes from each of those
    most_workers: int = 0  # that can divide a mini-batch; with 0, no cluster is used
    validate: Callable[[Arrays], float] | None = None  # returns a percentage that should rise
    patience: int | None = None  # end after so many rounds that gain little

    def run_round(
        self, task: tuple[Arrays, Share], map_blocks: MapFunction = map
    ) -> tuple[Arrays, float]:
        """Take one round's steps from an optimiser's state. Return the new one, and the loss."""
        state, share = task
        optimiser = Optimiser(state, self.rates, self.weight_decay)
        batches = self.mini_batches(share, map_blocks)
        # Averaging shrinks steps that are mostly noise by the root of their number.
        gain = math.sqrt(min(share.workers, self.most_workers or 1))
        total_loss = 0.0
        for number, batch in enumerate(batches, start=share.round * len(batches) + 1):
            loss, gradients = batch(optimiser.parameters)
            total_loss += loss
            pace = gain * min(1, number / self.warm_up_steps)
            pace *= self.decay((number - 1) / (self.rounds * len(batches)))
            optimiser.step(gradients, pace=pace, number=number, map_blocks=map_blocks)
        return optimiser.state, total_loss / len(batches)


def descend(descent: Descent, start: Arrays, resources: Resources) -> Outcome:
    """Run a phase, or the rest of one that the work folder has."""
    store, key = resources.work_path and Store(resources.work_path), f"descent-{descent.key}"
    validate, title = descent.validate, f"{descent.name}: {descent.round_name}"
    state, done = state_at_rest(start, descent.by_muon), 0
    if store and (saved := store.read(key)):
        state, best, done = _restored(saved, start)
        message = "%s: resuming after %s %d of %d"
        log.info(message, descent.name, descent.round_name, done, descent.rounds)
    else:
        best = Outcome(start, validate(start) if validate else math.nan, rounds=0)

    between_validations = math.ceil(descent.rounds / _MOST_VALIDATIONS) if validate else 1
    least_gain = _LEAST_GAIN if descent.patience else 0
    save_is_due, line_is_due = (
        PeriodicTimer(_SECONDS_BETWEEN_SAVES),
        PeriodicTimer(SECONDS_BETWEEN_LINES),
    )
    with _round_runner(descent, resources) as run_round:
        for number in range(done + 1, descent.rounds + 1):
            state, loss = run_round((state, Share(number - 1)))
            if (descent.rounds - number) % between_validations != 0:
                continue
            accuracy = validate(parameters_of(state)) if validate else math.nan
            if not validate or accuracy >= best.accuracy * (1 + least_gain):
                best = Outcome(parameters_of(state), accuracy, number)
            has_stalled = number - best.rounds >= (descent.patience or math.inf)
            is_last = number == descent.rounds or has_stalled
            if store and (save_is_due() or is_last):
                store.write(key, _stored(state, best, descent.rounds if is_last else number))
            report = f"{title} {number} of {descent.rounds}, loss {loss:.4f}"
            report += f", {accuracy:.2f}% in validation" if validate else ""
            log.log(logging.INFO if line_is_due() else logging.DEBUG, "%s", report)
            if is_last:
                break
    return best


def summed(gradients: Iterable[Arrays]) -> Arrays:
    """Add up gradients in order, into the first."""
    total, *others = gradients
    for part in others:
        for name in total:
            total[name] += part[name]
    return total


def _stored(state: Arrays, best: Outcome, rounds_done: int) -> Arrays:
    figures = {"figures": np.array([best.accuracy, best.rounds, rounds_done])}
    return state | {f"best {name}": values for name, values in best.parameters.items()} | figures


def _restored(saved: Arrays, start: Arrays) -> tuple[Arrays, Outcome, int]:
    accuracy, best_rounds, rounds_done = saved.pop("figures").tolist()
    best = {name: saved.pop(f"best {name}") for name in start}
    return saved, Outcome(best, accuracy, int(best_rounds)), int(rounds_done)


@contextmanager
def _round_runner(
    descent: Descent, resources: Resources
) -> Iterator[Callable[[tuple[Arrays, Share]], tuple[Arrays, float]]]:
    if not (resources.scheduler and descent.most_workers):
        with resources.thread_map() as map_blocks:
            yield partial(descent.run_round, map_blocks=map_blocks)
        return
    with workers(descent.run_round, resources.threads, resources.scheduler) as pool:

        def averaged(task: tuple[Arrays, Share]) -> tuple[Arrays, float]:
            state, whole = task
            shares = [Share(whole.round, worker, pool.count) for worker in range(pool.count)]
            futures = [pool.submit((state, share)) for share in shares]
            states, losses = zip(*(future.result() for future in futures), strict=True)
            means = {name: np.mean([one[name] for one in states], axis=0) for name in state}
            return means, float(np.mean(losses))

        yield averaged
