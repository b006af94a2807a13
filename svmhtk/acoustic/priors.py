"""The correction of a machine that was trained on unbalanced frames."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from svmhtk.acoustic.posteriors.options import ScoringOptions

if TYPE_CHECKING:
    from svmhtk.acoustic.machines.one_vs_one import OneVsOneMachine

# A kernel machine's posteriors are flatter than true ones, so the whole prior would overshoot.
_CORRECTING_WEIGHT = 0.5
_UNBALANCED = 0.3  # nats from uniform priors; a sample with a cap for each class stays below this


def corrected_for(priors: np.ndarray, scoring: ScoringOptions) -> ScoringOptions:
    """Return ``scoring`` with the default prior weight for a machine trained with these priors."""
    shares = priors[priors > 0]
    divergence = float(shares @ np.log(shares * len(shares)))  # Kullback and Leibler's
    return replace(scoring, prior_weight=_CORRECTING_WEIGHT if divergence > _UNBALANCED else 0.0)


def limited_log_priors(priors: np.ndarray, limit: float) -> np.ndarray:
    """Return ln of the priors, none further than a factor of ``limit`` from uniform, unless 0.

    A class of a few frames has a posterior far above its prior everywhere, and would win them all.
    """
    if limit:
        priors = np.clip(priors, 1 / (limit * len(priors)), limit / len(priors))
    return np.asarray(np.log(priors))


def priors_shown_by(machine: OneVsOneMachine, class_labels: tuple[int, ...]) -> np.ndarray:
    """Estimate the priors of the classes with these labels, from an SVM alone.

    Most frames of speech become support vectors, so those are counted. A class's cost multiplies
    its count, unless there are sigmoids, which LIBSVM fits with no regard to costs.
    """
    counts = np.maximum(machine.class_sizes, 1).astype(float)
    if machine.sigmoids is None:
        counts *= _class_costs(machine)
    count_of = dict(zip(machine.class_labels, counts / counts.sum(), strict=True))
    return np.array([count_of.get(label, 0.0) for label in class_labels])


def _class_costs(machine: OneVsOneMachine) -> np.ndarray:
    """Return each class's C, which shows as a largest weight that several terms share."""
    expansion = machine.expansion
    classes, sizes = machine.vector_classes()[expansion.members], np.abs(expansion.weights)
    costs = np.zeros(machine.class_count)
    np.maximum.at(costs, classes, sizes)
    is_bound = np.bincount(classes[sizes == costs[classes]], minlength=len(costs)) > 1
    return np.where(is_bound, costs, np.median(costs[is_bound]) if is_bound.any() else 1.0)
