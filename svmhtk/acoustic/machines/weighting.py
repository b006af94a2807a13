"""The last step of scoring: from a rule's logs to the scores that a decoder or a file gets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from svmhtk_kernels.finishing import finish

from svmhtk.acoustic.posteriors.options import MARGIN_METHODS, ScoringOptions
from svmhtk.acoustic.priors import limited_log_priors

if TYPE_CHECKING:
    from svmhtk.acoustic.model import AnyModel

_UNTRAINED = -1  # in place of a class's position among the machine's


class Weighting:
    """Puts the columns in the model's order, and applies the priors and the acoustic scale."""

    def __init__(self, model: AnyModel, options: ScoringOptions) -> None:
        position_of = {label: number for number, label in enumerate(model.machine.class_labels)}
        self._order = np.array([position_of.get(label, _UNTRAINED) for label in model.class_labels])
        per_nat = options.per_nat
        self.gain = options.acoustic_scale if options.method in MARGIN_METHODS else per_nat
        self.offsets = np.zeros(len(model.classes))
        if model.priors is not None:
            trained = self._order != _UNTRAINED
            log_priors = limited_log_priors(model.priors[trained], options.prior_limit)
            offsets = -per_nat * options.prior_weight * log_priors
            self.offsets[trained] = offsets
            self.offsets[~trained] = offsets.min()
        self._can_be_positive = options.can_be_positive

    def apply(
        self, logs: np.ndarray, *, shifted: bool = False, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Return (frames, classes) float32 scores.

        ``shifted`` keeps them at or below zero, as pass-through models need. Where they could be
        positive, each frame's maximum is subtracted, which changes no path's rank.
        """
        if out is None:
            out = np.empty((len(logs), len(self._order)), np.float32)
        subtract_maximum = shifted and self._can_be_positive
        finish(logs, self._order, self.gain, self.offsets, subtract_maximum, out)
        return out
