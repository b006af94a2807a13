"""Fit a boundary machine's weights, and measure it on examples that it has not seen.

The loss is the cross-entropy of the softmax over the moves, plus the expected absolute error. A
Gaussian prior draws the weights to zero, at which nothing moves, so few examples do little harm.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from svmhtk.acoustic.boundary_machine import (
    LOG_PRIOR,
    WIDTHS,
    BoundaryMachine,
    in_order,
    row_counts,
)
from svmhtk.frontend.boundary_features import FEATURES, MOVES, SPECTRAL_FEATURES
from svmhtk.lexicon.notations import Notation
from svmhtk.runtime.resources import Resources
from svmhtk.training.boundaries.examples import Examples

# These were chosen on the sample of TIMIT, by speakers that were held out.
_PRECISIONS = (45, 150, 150, 200, 600, 600, 150)  # of the prior, for each kind of row
_SPECTRAL_GAIN = 0.55  # of a single band's features, beside the others
_KERNEL_GAIN = 10.0
_PROTOTYPES, _COMPONENTS = 128, 24
_GAMMA = 0.5  # times the total variance
_BLUR = 0.004  # seconds, of a corrected time
_COST_A_SECOND = 100.0  # of the expected error, in nats
_NEAR = 0.03  # seconds, within which moves show the features' spread
_ITERATIONS = 50
_MOST_PHONES = 200
_FOLDS = 4


class HeldOutError(NamedTuple):
    """A tier's mean absolute error in seconds, without the machine and with it."""

    before: float
    after: float


def fitted(examples: Sequence[Examples]) -> BoundaryMachine:
    """Return the machine that is likeliest, given the examples."""
    features = np.concatenate([own.features for own in examples])
    boundaries = [boundary for own in examples for boundary in own.boundaries]
    machine = _with_no_weights(features, [label for one in boundaries for label in one[:2]])
    moves = np.concatenate([own.moves for own in examples])
    is_within_reach = np.abs(moves) <= MOVES[-1]

    # In this basis, the weights' norm is that of the kernel's own space (Nystroem's method).
    values, vectors = np.linalg.eigh(machine.kernel_values(machine.prototypes))
    basis = np.eye(machine.weights.shape[1], dtype=np.float32)
    basis[FEATURES:, FEATURES:] = _KERNEL_GAIN * vectors / np.sqrt(values + 0.01)
    deviations = np.repeat(np.array(_PRECISIONS) ** -0.5, row_counts(machine.phones))
    rows = machine.rows_of(boundaries)[is_within_reach]
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    summing = csr_array(
        (deviations[rows.ravel()], rows.ravel(), starts), (len(rows), len(deviations)), np.float32
    )
    expanded = machine.expanded(features[is_within_reach])
    distances = np.abs(MOVES - moves[is_within_reach, None])
    targets = WIDTHS * np.exp(-0.5 * (distances / np.maximum(_BLUR, WIDTHS)) ** 2)
    targets /= targets.sum(axis=1, keepdims=True)
    costs = _COST_A_SECOND * distances

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = summing @ (flat.reshape(len(deviations), -1).astype(np.float32) @ basis.T)
        logs = log_softmax((expanded @ weights[:, :, None])[:, :, 0] + LOG_PRIOR, axis=1)
        shares = np.exp(logs)
        risks = np.sum(shares * costs, axis=1, keepdims=True)
        by_score = (shares * (1 + costs - risks) - targets).astype(np.float32)
        gradient = summing.T @ (by_score[:, None, :] @ expanded)[:, 0] @ basis
        return risks.sum() - np.sum(targets * logs) + flat @ flat / 2, gradient.ravel() + flat

    start, options = np.zeros(machine.weights.size), {"maxiter": _ITERATIONS}
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    weights = deviations[:, None] * best.reshape(len(deviations), -1) @ basis.T
    return replace(machine, weights=weights.astype(np.float32))


def held_out_errors(examples: Sequence[Examples], resources: Resources) -> dict[str, HeldOutError]:
    """Cross-validate by recording. A single recording is divided in time."""
    names = sorted({own.name for own in examples})
    if len(names) > 1:
        groups = np.array_split(names, min(_FOLDS, len(names)))
        folds = [[own for own in examples if own.name in group] for group in groups]
    else:
        folds = [[_quarter(own, number) for own in examples] for number in range(_FOLDS)]

    def fitted_without(fold: list[Examples]) -> BoundaryMachine:
        return fitted([own for other in folds if other is not fold for own in other])

    errors: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for fold, machine in zip(folds, resources.map_in_order(fitted_without, folds), strict=True):
        for own in fold:
            moves = np.zeros(len(own.times))
            rows = machine.rows_of(own.boundaries)
            moves[own.places] = machine.moves(machine.expanded(own.features), rows)
            before, after = own.errors(own.times), own.errors(in_order(own.times, moves))
            for tier in before:
                errors[tier] += zip(before[tier], after[tier], strict=True)
    return {tier: HeldOutError(*np.mean(pairs, axis=0)) for tier, pairs in errors.items() if pairs}


def _quarter(examples: Examples, number: int) -> Examples:
    count = len(examples.places)
    return examples.part(slice(count * number // _FOLDS, count * (number + 1) // _FOLDS))


def _with_no_weights(features: np.ndarray, labels: list[str]) -> BoundaryMachine:
    """Standardise the features, and draw prototypes from among their principal components."""
    notation = Notation.of(list(filter(None, labels)))
    counts = Counter(map(notation.unstressed, labels))
    phones = tuple(sorted(phone for phone, _ in counts.most_common(_MOST_PHONES)))
    near = features[:, np.abs(MOVES) < _NEAR].reshape(-1, FEATURES)
    origin, gain = near.mean(axis=0), 1 / (near.std(axis=0) + 1e-3)
    gain[:SPECTRAL_FEATURES] *= _SPECTRAL_GAIN
    scaled = (near - origin) * gain
    variances, directions = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    projection = directions[:, -_COMPONENTS:] * (_GAMMA / variances[-_COMPONENTS:].sum()) ** 0.5
    prototypes = np.random.default_rng(0).permutation(scaled)[:_PROTOTYPES] @ projection
    return BoundaryMachine(
        notation=notation,
        phones=phones,
        origin=origin,
        gain=gain,
        projection=projection,
        prototypes=prototypes,
        weights=np.zeros((sum(row_counts(phones)), FEATURES + len(prototypes)), np.float32),
    )
