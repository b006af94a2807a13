"""Fit the maps from margins to probabilities, on margins that were held out of training."""

from typing import NamedTuple

import numpy as np
from svmhtk_kernels.platt import fit_sigmoid

from svmhtk.acoustic.machines.expansion import Expansion
from svmhtk.acoustic.machines.one_vs_one import PairwiseMachine
from svmhtk.acoustic.machines.packing import single_precision_suffices
from svmhtk.acoustic.machines.per_class import PrototypeMachine
from svmhtk.acoustic.posteriors.options import ScoringOptions

_BLOCK_FRAMES = 4096
_SOFTMAX_SCALES = (1e-3, 1e3)  # for outputs of about 1
_LOG_POSTERIOR_ERROR = 2e-3  # the most that float32 may cost


class Calibrated(NamedTuple):
    machine: PairwiseMachine | PrototypeMachine
    scoring: ScoringOptions


def calibrate(
    expansion: Expansion,
    labels: tuple[int, ...],
    type: str,
    outputs: np.ndarray,
    owners: np.ndarray,
    beta: float | None = None,
) -> Calibrated:
    """Fit the softmax and the sigmoids of a machine with one output for each class.

    With no ``outputs`` to go by, a margin of ``beta`` counts as one-vs-rest's from -1 to 1 does.
    """
    scale, sigmoids = -2 * ScoringOptions.slope / (beta or 2), None
    if unit := float(np.abs(outputs).max(axis=1).mean()) if len(outputs) else 0:
        outputs = outputs / unit
        scale = (fit_softmax_scale(outputs, owners) or 1) / unit
        fits = [
            fit_pair_sigmoid("platt", outputs[:, c].astype(float), np.where(owners == c, 1.0, -1.0))
            for c in range(len(labels))
        ]
        sigmoids = np.array([(fit[0] / unit, fit[1]) if fit else (-scale, 0) for fit in fits]).T
    scale = float(f"{min(scale, 1e9):.4g}")
    single = single_precision_suffices(expansion, _LOG_POSTERIOR_ERROR / scale)
    machine = PrototypeMachine(expansion, labels, sigmoids, single, type, beta)
    return Calibrated(machine, ScoringOptions("softmax", softmax_scale=scale))


def fit_pair_sigmoid(
    method: str, margins: np.ndarray, signs: np.ndarray
) -> tuple[float, float] | None:
    """A and B of P(positive) = 1 / (1 + exp(A f + B)). Margins of NaN are passed over.

    None if a side has no margins, or if they would make the sigmoid run backwards.
    """
    known = ~np.isnan(margins)
    margins, signs = margins[known], signs[known]
    if abs(signs.sum()) == len(signs):
        return None
    if method == "hastie":  # eqs. 8 and 9: Gaussians at 1 and -1 with one variance
        return -2 / max(float(np.mean((margins - signs) ** 2)), 1e-3), 0.0
    slope, intercept = fit_sigmoid(margins, signs)
    return (slope, intercept) if slope < 0 else None


def fit_softmax_scale(outputs: np.ndarray, owners: np.ndarray) -> float | None:
    """The gamma of eq. 12 with the greatest likelihood, for (frames, classes) outputs.

    The log likelihood is concave, so bisect on its derivative. As in Platt's fit, 1 / (n + 2)
    of each target is spread over all classes, which keeps gamma finite on separable data.
    An output is NaN in a fold that held all of its class. Such a machine would answer -1
    everywhere, and that class's own frames say nothing about gamma.
    """
    known = np.flatnonzero(~np.isnan(outputs[np.arange(len(outputs)), owners]))
    if not len(known):
        return None
    gaps = np.nan_to_num(outputs[known], copy=False, nan=-1)
    gaps -= gaps.max(axis=1, keepdims=True)
    doubt = 1 / (len(known) + 2)
    own = gaps[np.arange(len(known)), owners[known]].sum(dtype=float)
    observed = (1 - doubt) * own + doubt * gaps.sum(dtype=float) / gaps.shape[1]

    def expected(scale: float) -> float:
        total = 0.0
        for first in range(0, len(gaps), _BLOCK_FRAMES):
            block = gaps[first : first + _BLOCK_FRAMES]
            odds = np.exp(np.maximum(scale * block, -60))
            total += ((odds * block).sum(axis=1) / odds.sum(axis=1)).sum(dtype=float)
        return total

    low, high = _SOFTMAX_SCALES
    while high > 1.0001 * low:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if expected(middle) < observed else (low, middle)
    return float(f"{low:.4g}")
