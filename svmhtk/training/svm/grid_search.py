"""Choose the kernel's gamma, and C or beta, on validation data or by cross-validation."""

import dataclasses
import functools
import logging
from collections.abc import Iterator
from itertools import product

import numpy as np

from svmhtk.acoustic.classification import margin_blocks
from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.acoustic.machines.packing import pack
from svmhtk.errors import mismatch
from svmhtk.training.options import TrainingOptions
from svmhtk.training.sampling import Frames, Samples, spread_evenly
from svmhtk.training.svm import crammer_singer, multiclass

log = logging.getLogger(__name__)

_MOST_SAMPLES, _LEAST_PER_CLASS = 12_000, 50
_MOST_DOUBLINGS = 10  # from the starting values


def search_kernel(
    samples: Samples, valid: Frames | None, kernel: Kernel, cost: float, options: TrainingOptions
) -> tuple[Kernel, float]:
    """Climb from the given values by factors of 4, then of 2. What ``options`` set stays."""
    if len(samples.frames) > _MOST_SAMPLES:
        most = max(_LEAST_PER_CLASS, _MOST_SAMPLES // len(samples.sizes))
        rng = np.random.default_rng(options.seed)
        samples = samples.subset(spread_evenly(samples.owners, most, rng))

    name, given, _ = options.trade_off

    def at(point: tuple[int, int]) -> tuple[Kernel, float]:
        widened = dataclasses.replace(kernel, gamma=kernel.gamma * 2.0 ** point[1])
        return widened, cost * 2.0 ** point[0]

    @functools.cache
    def accuracy(point: tuple[int, int]) -> float:
        result = _validate(samples, valid, *at(point), options)
        how = "validation" if valid else "cross-validation"
        log.info("%s %g, %s: %.2f%% in %s", name, at(point)[1], at(point)[0], result, how)
        return result

    free = (given is None, options.gamma is None and kernel.name == "rbf")
    best = (0, 0)
    for stride in (2, 1):
        moves = list(product(*((0, -stride, stride) if axis else (0,) for axis in free)))
        while True:  # staying put comes first, so that a tie ends the climb
            around = [(best[0] + across, best[1] + up) for across, up in moves]
            allowed = [point for point in around if max(map(abs, point)) <= _MOST_DOUBLINGS]
            if (top := max(allowed, key=accuracy)) == best:
                break
            best = top
    return at(best)


def _trials(samples: Samples, valid: Frames | None) -> Iterator[tuple[Samples, np.ndarray, Frames]]:
    """Yield what to train on, the classes in that, and what to classify."""
    if valid:
        yield samples, np.arange(len(samples.sizes)), valid
        return
    for fold in np.unique(samples.folds):
        held_out = samples.folds == fold
        if len(present := np.unique(samples.owners[~held_out])) > 1:
            unseen = Frames(samples.frames[held_out], samples.owners[held_out])
            yield samples.subset(np.flatnonzero(~held_out)), present, unseen


def _validate(
    samples: Samples, valid: Frames | None, kernel: Kernel, cost: float, options: TrainingOptions
) -> float:
    """The percentage of frames classified rightly by machines that never saw them."""
    options = dataclasses.replace(options, calibration="none")
    right, tried = 0, 0
    for rest, present, unseen in _trials(samples, valid):
        labels = tuple(present.tolist())
        if options.machine == "crammer-singer":
            machine = crammer_singer.train(rest, None, kernel, cost, labels, options)[0].machine
        else:
            solutions = multiclass.solve_all(rest, kernel, cost, options)
            machine = multiclass.join(rest, solutions, kernel, labels, options)
        packed = pack(machine.expansion, machine.single_precision)
        blocks = margin_blocks(packed, unseen.values, options.threads, machine.winners)
        right += int((present[np.concatenate(list(blocks))] == unseen.owners).sum())
        tried += len(unseen.owners)
    if not tried:
        raise mismatch("--search", "two classes outside some fold", "too few frames")
    return 100 * right / tried
