"""Choose the kernel's gamma, and C or beta, on validation data or by cross-validation."""

import functools
import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.machines.packing import pack
from svmhtk.errors import Parameter, mismatch
from svmhtk.runtime.resources import Resources
from svmhtk.training.options import SMO_MACHINES, TrainingOptions
from svmhtk.training.sampling import Samples, ScaledFrames, spread_evenly
from svmhtk.training.svm import crammer_singer, multiclass
from svmhtk.training.svm.problem import Problem

log = logging.getLogger(__name__)

_MOST_SAMPLES = 12_000
_LEAST_PER_CLASS = 50
_MOST_DOUBLINGS = 10  # from the starting values


class _Point(NamedTuple):
    """A point of the grid, as the number of times that each starting value is doubled."""

    trade_off: int
    gamma: int

    def applied_to(self, problem: Problem) -> Problem:
        kernel = replace(problem.kernel, gamma=problem.kernel.gamma * 2.0**self.gamma)
        return replace(problem, kernel=kernel, trade_off=problem.trade_off * 2.0**self.trade_off)


def search_grid(
    problem: Problem, valid: ScaledFrames | None, options: TrainingOptions, resources: Resources
) -> Problem:
    """Climb from the problem's values by factors of 4, then of 2. What ``options`` set stays."""
    smaller = replace(problem, samples=_subsample(problem.samples, options.seed))
    method = "validation" if valid else "cross-validation"

    @functools.cache
    def accuracy(point: _Point) -> float:
        tried = point.applied_to(smaller)
        result = _validate(tried, valid, options, resources)
        log.info(
            "%s %g, %s: %.2f%% in %s",
            options.trade_off.name,
            tried.trade_off,
            tried.kernel,
            result,
            method,
        )
        return result

    best = _Point(trade_off=0, gamma=0)
    for stride in (2, 1):
        moves = [0, -stride, stride]  # staying put comes first, so that a tie ends the climb
        trade_off_moves = moves if options.trade_off.given is None else [0]
        gamma_moves = moves if options.gamma is None and problem.kernel.name == "rbf" else [0]
        while True:
            around = [
                _Point(best.trade_off + across, best.gamma + up)
                for across, up in product(trade_off_moves, gamma_moves)
            ]
            allowed = [point for point in around if max(map(abs, point)) <= _MOST_DOUBLINGS]
            top = max(allowed, key=accuracy)
            if top == best:
                break
            best = top
    return best.applied_to(problem)


def _subsample(samples: Samples, seed: int) -> Samples:
    if len(samples.frames) <= _MOST_SAMPLES:
        return samples
    frames_per_class = max(_LEAST_PER_CLASS, _MOST_SAMPLES // len(samples.sizes))
    return samples.subset(
        spread_evenly(samples.labels, frames_per_class, np.random.default_rng(seed))
    )


class _Split(NamedTuple):
    training: Samples
    classes: np.ndarray  # that have training samples
    unseen: ScaledFrames


def _splits(samples: Samples, valid: ScaledFrames | None) -> Iterator[_Split]:
    if valid:
        yield _Split(samples, np.arange(len(samples.sizes)), valid)
        return
    for fold in np.unique(samples.folds):
        held_out = samples.folds == fold
        classes = np.unique(samples.labels[~held_out])
        if len(classes) > 1:
            unseen = ScaledFrames(samples.frames[held_out], samples.labels[held_out])
            yield _Split(samples.subset(np.flatnonzero(~held_out)), classes, unseen)


def _validate(
    problem: Problem, valid: ScaledFrames | None, options: TrainingOptions, resources: Resources
) -> float:
    """Return the percentage of frames classified rightly by machines that never saw them."""
    options = replace(options, calibration="none")
    right, tried = 0, 0
    for training, classes, unseen in _splits(problem.samples, valid):
        part = replace(problem, samples=training, class_labels=tuple(classes.tolist()))
        if options.machine in SMO_MACHINES:
            fitted = multiclass.fit(part, options, resources)
        else:
            fitted = crammer_singer.fit(part, None, options, resources)
        machine = fitted.calibrated.machine
        packed = pack(machine.expansion, single_precision=machine.single_precision)
        winners = packed.map_margins(machine.winners, unseen.values, resources)
        right += int((classes[winners] == unseen.labels).sum())
        tried += len(unseen.labels)
    if not tried:
        raise mismatch(Parameter("search"), "two classes outside some fold", "too few frames")
    return 100 * right / tried
