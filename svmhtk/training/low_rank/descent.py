"""One phase of stochastic descent, in rounds.

A round draws its chunks, and takes a few steps on their frames. On a cluster every worker takes
those steps on a share of the frames, and then all their parameters are averaged (Povey, Zhang and
Khudanpur, 2015). That is the one case in which the number of workers changes the result.
"""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from svmhtk.corpus.work_folder import WorkFolder
from svmhtk.runtime.parallel import workers
from svmhtk.runtime.progress import SECONDS_BETWEEN_LINES, Interval
from svmhtk.runtime.resources import MapFunction, Resources
from svmhtk.storage.sealed import Arrays
from svmhtk.training.low_rank.chunks import CHUNK_FRAMES, ChunkSource
from svmhtk.training.low_rank.frame_loss import FrameLoss
from svmhtk.training.low_rank.gradients import backpropagate
from svmhtk.training.low_rank.optimiser import Optimiser, parameters_of
from svmhtk.training.low_rank.settings import BLOCK_FRAMES
from svmhtk.training.low_rank.string_loss import StringLoss

log = logging.getLogger(__name__)

_STEPS_A_ROUND = 16
_MOST_BLOCKS_A_STEP = 4
_LEAST_STEPS = 2000  # below this, steps have fewer blocks
_WARM_UP_STEPS = 48
_FALLING_SHARE = 0.8  # of a phase, over which its rate falls to zero
_SECONDS_BETWEEN_SAVES = 10


class Round(NamedTuple):
    """One worker's share of a round."""

    state: Arrays  # of the optimiser
    number: int
    worker: int = 0
    workers: int = 1


class Progress(NamedTuple):
    """The outcome of a round."""

    state: Arrays
    loss: float  # for each frame


@dataclass(frozen=True, kw_only=True)
class Phase:
    """The data, the criterion and the schedule."""

    source: ChunkSource
    discriminants: np.ndarray  # (discriminants, spliced features)
    criterion: FrameLoss | StringLoss
    frames: int  # to see
    rate: float
    rate_factors: dict[str, float]  # of each parameter

    @property
    def blocks_a_step(self) -> int:
        """The size of a batch."""
        return max(1, min(_MOST_BLOCKS_A_STEP, self.frames // (_LEAST_STEPS * BLOCK_FRAMES)))

    @property
    def rounds(self) -> int:
        """The number of rounds in the phase."""
        return math.ceil(self.frames / (_STEPS_A_ROUND * self.blocks_a_step * BLOCK_FRAMES))

    def __call__(self, share: Round, map_blocks: MapFunction = map) -> Progress:
        """Take the steps of one round."""
        blocks = _STEPS_A_ROUND * math.ceil(self.blocks_a_step / share.workers)
        count = blocks * BLOCK_FRAMES // CHUNK_FRAMES
        first = (share.number * share.workers + share.worker) * count
        chunks = self.source.chunks(first, count)
        numbers = self.criterion.blocks(count, np.random.default_rng([self.source.seed, first, 1]))
        optimiser, noise = Optimiser(share.state), self.source.perturbation.noise

        def of_block(block: int) -> tuple[float, Arrays]:
            rng = np.random.default_rng([self.source.seed, first, 2, block])
            inputs = self.discriminants @ chunks.spliced(numbers[block]).T
            # Uniform noise is as good as normal, once it has been projected, and far cheaper.
            inputs += (rng.random(inputs.shape, np.float32) - 0.5) * (noise * math.sqrt(12))
            states = chunks.states.ravel()[numbers[block]]
            loss_of = partial(self.criterion.differentiate, states=states)
            return backpropagate(optimiser.parameters, inputs, loss_of)

        largest_first = sorted(optimiser.parameters, key=lambda name: -share.state[name].size)
        total_loss, first_step = 0.0, share.number * _STEPS_A_ROUND + 1
        for step, batch in enumerate(np.split(np.arange(blocks), _STEPS_A_ROUND), first_step):
            losses, gradients = zip(*map_blocks(of_block, batch.tolist()), strict=True)
            total_loss += sum(losses)
            # Averaging shrinks steps that are mostly noise by the root of their number.
            rate = self._rate_at(step) * math.sqrt(min(share.workers, self.blocks_a_step))
            update = partial(self._update, optimiser, gradients, rate, step)
            list(map_blocks(update, largest_first))
        return Progress(optimiser.state, total_loss / (blocks * BLOCK_FRAMES))

    def _rate_at(self, step: int) -> float:
        left = 1 - (step - 1) / (self.rounds * _STEPS_A_ROUND)
        return self.rate * min(1, step / _WARM_UP_STEPS) * min(1, left / _FALLING_SHARE)

    def _update(
        self, optimiser: Optimiser, parts: tuple[Arrays, ...], rate: float, step: int, name: str
    ) -> None:
        gradient = parts[0][name]
        for part in parts[1:]:
            gradient += part[name]
        optimiser.step(name, gradient, size=rate * self.rate_factors[name], number=step)


def descend(
    phase: Phase, start: Arrays, *, key: str, folder: WorkFolder, resources: Resources
) -> Arrays:
    """Return the parameters after a phase. ``folder`` keeps its progress under ``key``."""
    state, done = Optimiser.state_at_rest(start), 0
    if saved := folder.read(key):
        state = saved
        done = int(state.pop("rounds")[0])
        log.info("%s: resuming after round %d of %d", phase.criterion, done, phase.rounds)
    save_is_due, line_is_due = Interval(_SECONDS_BETWEEN_SAVES), Interval(3 * SECONDS_BETWEEN_LINES)
    losses = []
    with _round_runner(phase, resources) as run_round:
        for number in range(done, phase.rounds):
            state, loss = run_round(Round(state, number))
            losses.append(loss)
            is_last = number + 1 == phase.rounds
            if save_is_due() or is_last:
                folder.write(key, state | {"rounds": np.array([number + 1])})
            if line_is_due() or is_last:
                message = "%s: round %d of %d, loss %.4f a frame"
                log.info(message, phase.criterion, number + 1, phase.rounds, np.mean(losses))
                losses = []
    return parameters_of(state)


@contextmanager
def _round_runner(phase: Phase, resources: Resources) -> Iterator[Callable[[Round], Progress]]:
    if not resources.scheduler:
        with resources.thread_map() as map_blocks:
            yield partial(phase, map_blocks=map_blocks)
        return
    with workers(phase, resources.threads, resources.scheduler) as pool:

        def averaged(whole: Round) -> Progress:
            shares = [whole._replace(worker=own, workers=pool.count) for own in range(pool.count)]
            outcomes = [future.result() for future in list(map(pool.submit, shares))]
            state = {
                name: np.mean([outcome.state[name] for outcome in outcomes], axis=0)
                for name in whole.state
            }
            return Progress(state, float(np.mean([outcome.loss for outcome in outcomes])))

        yield averaged
