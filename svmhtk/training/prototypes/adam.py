"""One phase of a prototype machine's training: Adam on mini-batches, keeping the best state."""

import logging
import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from svmhtk.runtime.progress import SECONDS_BETWEEN_LINES
from svmhtk.training.checkpoint import Checkpoint, digest
from svmhtk.training.prototypes.kernel_layer import Evaluator, Mapper
from svmhtk.training.sampling import Frames, spread_evenly

log = logging.getLogger(__name__)

_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.99  # Adam's, from Kingma and Ba (2015)
_WARM_UP_STEPS = 20
_MOST_VALIDATIONS = 100
_SECONDS_BETWEEN_SAVES = 2.0


@dataclass(frozen=True)
class Phase:
    """The rates fall to zero along a cosine."""

    alpha: float | None  # of KMCE, or None for cross-entropy
    epochs: int
    batch_frames: int  # at least, if an epoch has so many
    weight_rate: float
    prototype_rate: float  # this and the noise are in standard deviations of each feature
    noise: float = 0.0
    frames_per_class: int | None = None  # of an epoch, drawn afresh each time
    seed: int = 0
    first_alpha_share: float = 1.0  # alpha rises from this share of itself over half the phase

    def __str__(self) -> str:
        return "cross-entropy" if self.alpha is None else f"KMCE, alpha {self.alpha:.3g}"


@dataclass(frozen=True)
class Outcome:
    state: np.ndarray
    accuracy: float  # on the validation frames, in percent
    epoch: int  # that ended in this state; 0 is the start


class Adam(ABC):
    """``owners`` are the training frames' classes, and ``data`` is a digest of all the frames."""

    def __init__(self, owners: np.ndarray, data: str, checkpoint: Checkpoint | None) -> None:
        self.owners, self._data, self._checkpoint = owners, data, checkpoint

    @abstractmethod
    def rates(self, state: np.ndarray, phase: Phase) -> np.ndarray:
        """The largest step of each element of the state, or of each column."""

    @abstractmethod
    def gradient(
        self, state: np.ndarray, rows: np.ndarray, phase: Phase, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """The mean loss on these frames, and its gradient."""

    def accuracy(self, state: np.ndarray) -> float:
        """In percent, if there are frames for validation."""
        return math.nan

    def run(self, start: np.ndarray, phase: Phase, keep_best: bool = True) -> Outcome:
        """Return the state that is best on the validation frames, or else the last."""
        key = digest(self._data, start, phase, keep_best)
        adam = np.stack([start, np.zeros_like(start), np.zeros_like(start)])
        best, done = Outcome(start, self.accuracy(start), 0), 0
        if self._checkpoint and (saved := self._checkpoint.arrays(key)):
            adam, state, (accuracy, epoch, done) = saved[0], saved[1], saved[2].tolist()
            best, done = Outcome(state, accuracy, int(epoch)), int(done)
            log.info("%s: resuming after epoch %d of %d", phase, done, phase.epochs)
        stride = -(-phase.epochs // _MOST_VALIDATIONS)
        saved_at = reported_at = time.monotonic()
        for epoch in range(done + 1, phase.epochs + 1):
            loss = self._epoch(adam, phase, epoch)
            if (phase.epochs - epoch) % stride:
                continue
            accuracy = self.accuracy(adam[0])
            if accuracy >= best.accuracy or not keep_best:
                best = Outcome(adam[0].copy(), accuracy, epoch)
            now = time.monotonic()
            if self._checkpoint and (
                now > saved_at + _SECONDS_BETWEEN_SAVES or epoch == phase.epochs
            ):
                figures = np.array([best.accuracy, best.epoch, epoch])
                self._checkpoint.keep_arrays(key, [adam, best.state, figures])
                saved_at = now
            due = now > reported_at + SECONDS_BETWEEN_LINES
            log.log(
                logging.INFO if due else logging.DEBUG,
                "%s: epoch %d of %d, loss %.4f%s",
                *(phase, epoch, phase.epochs, loss),
                "" if math.isnan(accuracy) else f", {accuracy:.2f}% in validation",
            )
            reported_at = now if due else reported_at
        return best

    def _epoch(self, adam: np.ndarray, phase: Phase, epoch: int) -> float:
        """Update ``adam``: the state, and the running means of the gradient and its square."""
        state, mean, square = adam
        rng = np.random.default_rng([phase.seed, epoch])
        rows = rng.permutation(spread_evenly(self.owners, phase.frames_per_class, rng))
        batches = np.array_split(rows, max(1, len(rows) // phase.batch_frames))
        rates, total = self.rates(state, phase), 0.0
        for step, chosen in enumerate(batches, (epoch - 1) * len(batches) + 1):
            elapsed = (step - 1) / (phase.epochs * len(batches))
            alpha = phase.alpha and phase.alpha * phase.first_alpha_share ** max(0, 1 - 2 * elapsed)
            loss, gradient = self.gradient(state, chosen, replace(phase, alpha=alpha), rng)
            total += loss * len(chosen)
            pace = (1 + math.cos(math.pi * elapsed)) / 2 * min(1, step / _WARM_UP_STEPS)
            # The means are kept without their factors of 1 - decay, which go into the pace.
            mean *= _MEAN_DECAY
            mean += gradient
            square *= _SQUARE_DECAY
            square += np.square(gradient, gradient)
            square += 1e-20
            pace *= (1 - _MEAN_DECAY) / (1 - _MEAN_DECAY**step)
            pace *= math.sqrt((1 - _SQUARE_DECAY**step) / (1 - _SQUARE_DECAY))
            np.divide(mean, np.sqrt(square, gradient), gradient)
            gradient *= pace * rates
            state -= gradient
        return total / len(rows)


class Descent(Adam):
    """The frames are centred, and scaled to the kernel of training/gradients.py."""

    def __init__(
        self, training: Frames, valid: Frames, mapper: Mapper, checkpoint: Checkpoint | None
    ) -> None:
        data = digest(training.values, training.owners, valid.values, valid.owners)
        super().__init__(training.owners, data, checkpoint)
        self.training, self.valid, self._mapper = training, valid, mapper
        self.dimension = training.values.shape[1]
        self._deviations = training.values.std(axis=0, dtype=float).astype(np.float32)

    def evaluator(self, state: np.ndarray) -> Evaluator:
        return Evaluator(state, self.dimension, self._mapper)

    def accuracy(self, state: np.ndarray) -> float:
        winners = self.evaluator(state).outputs(self.valid.values).argmax(axis=1)
        return 100 * float(np.mean(winners == self.valid.owners))

    def rates(self, state: np.ndarray, phase: Phase) -> np.ndarray:
        rates = np.full(state.shape[1], phase.weight_rate, np.float32)
        rates[: self.dimension] = phase.prototype_rate * self._deviations
        return rates

    def gradient(
        self, state: np.ndarray, rows: np.ndarray, phase: Phase, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        frames, owners = self.training.values[rows], self.owners[rows]
        if phase.noise:
            frames += phase.noise * self._deviations * rng.standard_normal(frames.shape, "f")
        if phase.alpha is None:
            return self.evaluator(state).cross_entropy(frames, owners)
        return self.evaluator(state).kmce(frames, owners, phase.alpha)
