"""Find the few samples that matter to a machine of one class against all the others.

Most negatives lie far beyond the margin and get no weight, yet every step of SMO would visit them.
So the dual is solved on a *working set*, and all the samples are then scored in one pass. Those
near the margin join the set, until none outside breaks it. That solution is the whole problem's too
(Vapnik's chunking). A pass computes each kernel value once, for the machine and all its folds.
The folds, which serve only to calibrate, are solved on the machine's own set.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.packing import pack, single_precision_suffices

LEAST_SAMPLES = 8000  # with fewer, it is quicker to solve for all at once
_FIRST_NEGATIVES = 2000
_GROWTH = 4  # negatives for each positive, that may join in one round
_REACH = 1.15  # a negative is in the set if its margin is above minus this


class Dual(NamedTuple):
    """A solution on some samples."""

    weights: np.ndarray
    margins: np.ndarray
    bias: float
    objective: float
    converged: bool


def first_rows(signs: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return all the positive samples, and a few evenly spaced others from every fold."""
    is_chosen, negatives = np.asarray(signs > 0), np.flatnonzero(signs < 0)
    is_chosen[negatives[:: max(1, len(negatives) // _FIRST_NEGATIVES)]] = True
    is_chosen[negatives[np.unique(folds[negatives], return_index=True)[1]]] = True
    return np.flatnonzero(is_chosen)


def margins_of_all(
    frames: np.ndarray, kernel: Kernel, rows: np.ndarray, duals: Sequence[Dual]
) -> np.ndarray:
    """Return every sample's margin under each of some solutions on the samples in ``rows``."""
    weights = np.column_stack([dual.weights for dual in duals])
    is_used = np.asarray(weights.any(axis=1))
    is_used[0] = True  # an expansion needs a vector
    expansion = Expansion.from_matrix(kernel, frames[rows[is_used]], weights[is_used])
    packed = pack(expansion, single_precision=single_precision_suffices(expansion))
    is_outside = np.ones(len(frames), bool)
    is_outside[rows] = False
    margins = np.empty((len(frames), len(duals)))
    margins[is_outside] = packed.margins(frames[is_outside]) + [dual.bias for dual in duals]
    margins[rows] = np.column_stack([dual.margins for dual in duals])
    return margins


def is_optimal(margins: np.ndarray, rows: np.ndarray, tolerance: float) -> bool:
    """Tell whether every sample outside ``rows``, all of which are negatives, keeps its margin."""
    return bool(np.delete(margins, rows).max(initial=-1) <= -1 + tolerance)


def widened(rows: np.ndarray, signs: np.ndarray, margins: np.ndarray) -> tuple[np.ndarray, bool]:
    """Add the samples that are near the margin, and tell whether there was room for them all.

    A solution that has seen few negatives puts a great many there, so the worst go first.
    """
    near = np.setdiff1d(np.flatnonzero(margins > -_REACH), rows, assume_unique=True)
    room = max(_GROWTH * int(np.sum(signs > 0)), len(rows) // 2)
    worst = near[np.argsort(-margins[near], kind="stable")[:room]]
    return np.union1d(rows, worst), len(near) <= room
