"""One phase of training by Adam (Kingma and Ba, 2015) on mini-batches, for any objective."""

import logging
import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from svmhtk.runtime.instruction_sets import vector_kernels
from svmhtk.runtime.progress import SECONDS_BETWEEN_LINES, Interval
from svmhtk.training.checkpoint import Checkpoint, Piece, digest
from svmhtk.training.prototypes.kernel_layer import NamedArrays
from svmhtk.training.sampling import spread_evenly

log = logging.getLogger(__name__)

_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.99
_WARM_UP_STEPS = 20
_MOST_VALIDATIONS = 100
_LEAST_GAIN = 0.01  # of the figure in validation, where a phase has patience
_SECONDS_BETWEEN_SAVES = 2.0


@dataclass(frozen=True, kw_only=True)
class Phase:
    """The loss and the schedule of some epochs. The rates fall to zero along a cosine."""

    alpha: float | None = None  # of KMCE, or None for cross-entropy
    epochs: int
    batch_size: int  # at least, if an epoch has that many frames
    weight_rate: float
    prototype_rate: float  # this and the noise are in standard deviations of each feature
    noise: float = 0.0
    frames_per_class: int | None = None  # of an epoch, drawn afresh each time
    seed: int = 0
    first_alpha_share: float = 1.0  # alpha rises from this share of itself over half the phase
    # If this is set, the rates stay up, and the phase ends after so many epochs that gain little.
    patience: int | None = None

    def __str__(self) -> str:
        return "cross-entropy" if self.alpha is None else f"KMCE, alpha {self.alpha:.3g}"

    def at(self, elapsed: float) -> "Phase":
        """Return the phase with the alpha that it has when the share ``elapsed`` of it is over."""
        if self.alpha is None:
            return self
        return replace(self, alpha=self.alpha * self.first_alpha_share ** max(0, 1 - 2 * elapsed))


class Objective(Protocol):
    """A loss on some labelled frames, as a function of named parameters."""

    labels: np.ndarray  # of the training frames
    data_digest: str  # of all its frames, for the checkpoint

    def rates(self, phase: Phase) -> NamedArrays:
        """Return the largest step of each parameter, in float32, for the whole or by column."""

    def gradient(
        self, parameters: NamedArrays, rows: np.ndarray, phase: Phase, rng: np.random.Generator
    ) -> tuple[float, NamedArrays]:
        """Return the mean loss on the training frames in ``rows``, and its gradient."""

    def accuracy(self, parameters: NamedArrays) -> float:
        """Return a percentage that rises with the fit to the validation frames, or else NaN."""


class Outcome(NamedTuple):
    """The parameters at the end of an epoch."""

    parameters: NamedArrays
    accuracy: float  # on the validation frames, in percent
    epoch: int  # 0 is the start


def descend(
    objective: Objective,
    start: NamedArrays,
    phase: Phase,
    checkpoint: Checkpoint | None,
    *,
    keep_best: bool = True,
) -> Outcome:
    """Run a phase. Return the parameters that validate best, or if not ``keep_best`` the last."""
    run = digest(objective.data_digest, *start.values(), phase, keep_best)
    adam = Adam(start)
    best = Outcome(start, objective.accuracy(start), epoch=0)
    epochs_done = 0
    if checkpoint and (saved := checkpoint.pieces(run).get(0)):
        best, epochs_done = _restore(saved, adam)
        log.info("%s: resuming after epoch %d of %d", phase, epochs_done, phase.epochs)

    epochs_between_validations = math.ceil(phase.epochs / _MOST_VALIDATIONS)
    save_is_due = Interval(_SECONDS_BETWEEN_SAVES)
    line_is_due = Interval(SECONDS_BETWEEN_LINES)
    for epoch in range(epochs_done + 1, phase.epochs + 1):
        loss = _run_epoch(objective, adam, phase, epoch)
        if (phase.epochs - epoch) % epochs_between_validations != 0:
            continue
        accuracy = objective.accuracy(adam.parameters)
        least_gain = _LEAST_GAIN if phase.patience else 0
        if accuracy >= best.accuracy * (1 + least_gain) or not keep_best:
            best = Outcome(_copied(adam.parameters), accuracy, epoch)
        is_last = epoch == phase.epochs or epoch - best.epoch >= (phase.patience or math.inf)
        if checkpoint and (save_is_due() or is_last):
            piece = _store(adam, best, epochs_done=phase.epochs if is_last else epoch)
            checkpoint.keep(run, 0, piece, at_once=True)
        report = f"{phase}: epoch {epoch} of {phase.epochs}, loss {loss:.4f}"
        if not math.isnan(accuracy):
            report += f", {accuracy:.2f}% in validation"
        log.log(logging.INFO if line_is_due() else logging.DEBUG, "%s", report)
        if is_last:
            break
    return best


class Adam:
    """Parameters, and the running means of their gradients and of those squared.

    The means are kept without their factors of 1 - decay, which go into the step's size.
    """

    def __init__(self, start: NamedArrays) -> None:
        self.parameters = _copied(start)
        self.means = {name: np.zeros_like(values) for name, values in self.parameters.items()}
        self.squares = {name: np.zeros_like(values) for name, values in self.parameters.items()}

    def step(self, gradients: NamedArrays, rates: NamedArrays, *, pace: float, number: int) -> None:
        """Take step ``number``, counting from 1. Each parameter has a rate for every value."""
        pace *= (1 - _MEAN_DECAY) / (1 - _MEAN_DECAY**number)
        pace *= math.sqrt((1 - _SQUARE_DECAY**number) / (1 - _SQUARE_DECAY))
        for name, gradient in gradients.items():
            arrays = (self.parameters[name], self.means[name], self.squares[name])
            vector_kernels().adam_step(
                *(own.reshape(-1) for own in arrays),
                np.ravel(gradient).astype(np.float32, copy=False),
                rates[name].reshape(-1),
                pace,
                _MEAN_DECAY,
                _SQUARE_DECAY,
            )


def _run_epoch(objective: Objective, adam: Adam, phase: Phase, epoch: int) -> float:
    """Take a step on each batch of one epoch, and return the mean loss."""
    rng = np.random.default_rng([phase.seed, epoch])
    rows = rng.permutation(spread_evenly(objective.labels, phase.frames_per_class, rng))
    batches = np.array_split(rows, max(1, len(rows) // phase.batch_size))
    rates = {
        name: np.broadcast_to(rate, adam.parameters[name].shape).astype(np.float32, order="C")
        for name, rate in objective.rates(phase).items()
    }
    total_loss = 0.0
    for number, batch in enumerate(batches, start=(epoch - 1) * len(batches) + 1):
        elapsed = (number - 1) / (phase.epochs * len(batches))
        loss, gradients = objective.gradient(adam.parameters, batch, phase.at(elapsed), rng)
        total_loss += loss * len(batch)
        pace = min(1, number / _WARM_UP_STEPS)
        if phase.patience is None:
            pace *= (1 + math.cos(math.pi * elapsed)) / 2
        adam.step(gradients, rates, pace=pace, number=number)
    return total_loss / len(rows)


def _copied(arrays: NamedArrays) -> NamedArrays:
    return {name: values.copy() for name, values in arrays.items()}


def _store(adam: Adam, best: Outcome, epochs_done: int) -> Piece:
    arrays = {}
    for name in adam.parameters:
        arrays[name] = adam.parameters[name]
        arrays[f"mean {name}"] = adam.means[name]
        arrays[f"square {name}"] = adam.squares[name]
        arrays[f"best {name}"] = best.parameters[name]
    figures = {"best accuracy": best.accuracy, "best epoch": best.epoch, "epochs done": epochs_done}
    return Piece(figures, arrays)


def _restore(saved: Piece, adam: Adam) -> tuple[Outcome, int]:
    """Put ``adam`` back as it was, and return the best outcome and the number of epochs done."""
    figures, arrays = saved
    for name in adam.parameters:
        adam.parameters[name][:] = arrays[name]
        adam.means[name][:] = arrays[f"mean {name}"]
        adam.squares[name][:] = arrays[f"square {name}"]
    best = {name: arrays[f"best {name}"] for name in adam.parameters}
    return Outcome(best, figures["best accuracy"], figures["best epoch"]), figures["epochs done"]
