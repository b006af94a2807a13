"""Fit the maps from margins to probabilities, on margins that were held out of training."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.platt import fit_sigmoid

from svmhtk.acoustic.machines.packing import single_precision_suffices
from svmhtk.acoustic.machines.per_class import PerClassMachine
from svmhtk.acoustic.machines.protocol import ExpansionMachine
from svmhtk.acoustic.posteriors.options import ScoringOptions

_BLOCK_FRAMES = 4096
_SOFTMAX_SCALES = (1e-3, 1e3)  # the range that is searched, for outputs of about 1
_LOG_POSTERIOR_ERROR = 2e-3  # the most that float32 may cost


class Calibrated(NamedTuple):
    """A machine, and the scoring that suits it."""

    machine: ExpansionMachine
    scoring: ScoringOptions


class HeldOutOutputs(NamedTuple):
    """A machine's outputs on frames that it was not trained on."""

    outputs: np.ndarray  # (frames, classes)
    labels: np.ndarray  # (frames,) the column of each frame's true class


def calibrate(machine: PerClassMachine, held_out: HeldOutOutputs) -> Calibrated:
    """Fit the softmax and the sigmoids of a machine with one output for each class.

    With no outputs to go by, the margin that it was trained for counts as one-vs-rest's 2 does.
    """
    scale = -2 * ScoringOptions.slope / (machine.trained_beta or 2.0)
    sigmoids = None
    unit = float(np.abs(held_out.outputs).max(axis=1).mean()) if len(held_out.outputs) else 0.0
    if unit:
        outputs = held_out.outputs / unit
        scale = (fit_softmax_scale(outputs, held_out.labels) or 1) / unit
        fits = []
        for label in range(machine.class_count):
            signs = np.where(held_out.labels == label, 1.0, -1.0)
            if fit := fit_pair_sigmoid("platt", outputs[:, label].astype(float), signs):
                slope, intercept = fit
                fits.append((slope / unit, intercept))
            else:
                fits.append((-scale, 0.0))
        sigmoids = np.array(fits).T
    scale = rounded(min(scale, 1e9), digits=4)
    single_precision = single_precision_suffices(machine.expansion, _LOG_POSTERIOR_ERROR / scale)
    return Calibrated(
        replace(machine, sigmoids=sigmoids, single_precision=single_precision),
        ScoringOptions(method="softmax", softmax_scale=scale),
    )


def fit_pair_sigmoid(
    method: str, margins: np.ndarray, signs: np.ndarray
) -> tuple[float, float] | None:
    """Fit A and B of P(positive) = 1 / (1 + exp(A f + B)), passing over margins of NaN.

    Return None if a side has no margins, or if they would make the sigmoid run backwards.
    """
    known = ~np.isnan(margins)
    margins, signs = margins[known], signs[known]
    if (signs > 0).all() or (signs < 0).all():
        return None
    if method == "hastie":  # eqs. 8 and 9: Gaussians at 1 and -1 with one variance
        variance = max(float(np.mean((margins - signs) ** 2)), 1e-3)
        return -2 / variance, 0.0
    slope, intercept = fit_sigmoid(margins, signs)
    return (slope, intercept) if slope < 0 else None


def fit_softmax_scale(outputs: np.ndarray, labels: np.ndarray) -> float | None:
    """Find the gamma of eq. 12 with the greatest likelihood, for (frames, classes) outputs.

    The log likelihood is concave, so bisect on its derivative. As in Platt's fit, 1 / (n + 2)
    of each target is spread over all classes, which keeps gamma finite on separable data.
    An output is NaN in a fold that held all of its class. Such a machine would answer -1
    everywhere, and that class's own frames say nothing about gamma.
    """
    known = np.flatnonzero(~np.isnan(outputs[np.arange(len(outputs)), labels]))
    if not len(known):
        return None
    gaps = np.nan_to_num(outputs[known], copy=False, nan=-1)
    gaps -= gaps.max(axis=1, keepdims=True)
    smoothing = 1 / (len(known) + 2)
    own_gaps = gaps[np.arange(len(known)), labels[known]].sum(dtype=float)
    observed = (1 - smoothing) * own_gaps + smoothing * gaps.sum(dtype=float) / gaps.shape[1]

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
        if expected(middle) < observed:
            low = middle
        else:
            high = middle
    return rounded(low, digits=4)


def rounded(value: float, *, digits: int) -> float:
    """Round a setting to a few significant digits, so that it can be typed again exactly."""
    return float(f"{value:.{digits}g}") + 0.0  # adding zero turns -0 into 0
