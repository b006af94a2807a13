"""Choose the cost C and the kernel's gamma by cross-validation."""

import dataclasses
import functools
import logging
from itertools import product

import numpy as np

from svmhtk.classification import margin_blocks
from svmhtk.errors import mismatch
from svmhtk.machines.expansion import Kernel
from svmhtk.machines.packing import pack
from svmhtk.training import multiclass
from svmhtk.training.options import TrainingOptions
from svmhtk.training.samples import Samples, spread_evenly

log = logging.getLogger(__name__)

_MOST_SAMPLES, _LEAST_PER_CLASS = 12_000, 50
_MOST_DOUBLINGS = 10  # from the starting values


def search_kernel(
    samples: Samples, kernel: Kernel, cost: float, options: TrainingOptions
) -> tuple[Kernel, float]:
    """Climb from the given values by factors of 4, then of 2. What ``options`` set stays."""
    if len(samples.frames) > _MOST_SAMPLES:
        most = max(_LEAST_PER_CLASS, _MOST_SAMPLES // len(samples.sizes))
        rng = np.random.default_rng(options.seed)
        samples = samples.subset(spread_evenly(samples.owners, most, rng))

    def at(point: tuple[int, int]) -> tuple[Kernel, float]:
        widened = dataclasses.replace(kernel, gamma=kernel.gamma * 2.0 ** point[1])
        return widened, cost * 2.0 ** point[0]

    @functools.cache
    def accuracy(point: tuple[int, int]) -> float:
        result = cross_validate(samples, *at(point), options)
        log.info("C %g, %s: %.2f%% in cross-validation", at(point)[1], at(point)[0], result)
        return result

    free = (options.cost is None, options.gamma is None and kernel.name == "rbf")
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


def cross_validate(
    samples: Samples, kernel: Kernel, cost: float, options: TrainingOptions
) -> float:
    """The percentage of samples classified rightly by machines trained without their fold."""
    options = dataclasses.replace(options, calibration="none")
    owners, right, tried = samples.owners, 0, 0
    for fold in np.unique(samples.folds):
        held_out = samples.folds == fold
        if len(present := np.unique(owners[~held_out])) < 2:
            continue
        rest = samples.subset(np.flatnonzero(~held_out))
        solutions = multiclass.solve_all(rest, kernel, cost, options)
        machine = multiclass.join(rest, solutions, kernel, tuple(present), options)
        packed = pack(machine.expansion, machine.single_precision)
        blocks = margin_blocks(packed, samples.frames[held_out], options.threads, machine.winners)
        right += int((present[np.concatenate(list(blocks))] == owners[held_out]).sum())
        tried += int(held_out.sum())
    if not tried:
        raise mismatch("--search", "two classes outside some fold", "too few frames")
    return 100 * right / tried
