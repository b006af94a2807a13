"""Epochs over labelled frames, as a prototype machine's descent takes them."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from svmhtk.runtime.resources import MapFunction, Resources
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.loop import Descent, MiniBatch, Outcome, Share, descend
from svmhtk.training.descent.optimiser import Rates
from svmhtk.training.sampling import spread_evenly

_WARM_UP_STEPS = 20


@dataclass(frozen=True, kw_only=True)
class Phase:
    """The loss and the schedule of some epochs. The rates fall to zero along a cosine.

    The defaults suit cross-entropy.
    """

    alpha: float | None = None  # of KMCE, or None for cross-entropy
    epochs: int
    batch_size: int = 512  # at least, if an epoch has that many frames
    weight_rate: float = 0.5
    prototype_rate: float = 0.02  # this and the noise are in standard deviations of each feature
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

    def rates(self, phase: Phase) -> Rates:
        """Return the largest step of each parameter."""

    def gradient(
        self, parameters: Arrays, rows: np.ndarray, phase: Phase, rng: np.random.Generator
    ) -> tuple[float, Arrays]:
        """Return the mean loss on the training frames in ``rows``, and its gradient."""

    def accuracy(self, parameters: Arrays) -> float:
        """Return a percentage that rises with the fit to the validation frames."""


def run_epochs(
    objective: Objective,
    start: Arrays,
    phase: Phase,
    resources: Resources,
    *,
    keep_best: bool = True,
) -> Outcome:
    """Run a phase. Return the parameters that validate best, or if not ``keep_best`` the last."""

    def mini_batches(share: Share, _: MapFunction) -> list[MiniBatch]:
        rng = np.random.default_rng([phase.seed, share.round + 1])
        rows = rng.permutation(spread_evenly(objective.labels, phase.frames_per_class, rng))
        batches = np.array_split(rows, max(1, len(rows) // phase.batch_size))
        steps = phase.epochs * len(batches)
        return [
            partial(objective.gradient, rows=batch, phase=phase.at(number / steps), rng=rng)
            for number, batch in enumerate(batches, start=share.round * len(batches))
        ]

    descent = Descent(
        name=str(phase),
        round_name="epoch",
        key=digest(objective.data_digest, *start.values(), phase, keep_best),
        mini_batches=mini_batches,
        rounds=phase.epochs,
        rates=objective.rates(phase),
        warm_up_steps=_WARM_UP_STEPS,
        decay=lambda elapsed: 1 if phase.patience else (1 + math.cos(math.pi * elapsed)) / 2,
        validate=objective.accuracy if keep_best else None,
        patience=phase.patience,
    )
    return descend(descent, start, resources)
