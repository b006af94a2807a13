"""Notice features that were not scaled as the training data were.

Far from all its vectors an RBF kernel vanishes, so every such frame gets the same posteriors,
and HVite would decode rubbish from them with no complaint.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from svmhtk.errors import mismatch

if TYPE_CHECKING:
    from svmhtk.acoustic.model import ExpansionModel

# Unscaled speech still has quiet frames near the origin, so "nearly all" is set this low.
_MOST_VANISHED_SHARE = 0.6
# These two are in units of the largest weight.
_FAINT = 0.1
_NEXT_TO_NOTHING = 1e-4


class ScalingGuard:
    """Counts the frames on which a model's kernel vanishes, and refuses too many."""

    def __init__(self, model: ExpansionModel) -> None:
        self._normalisation = model.normalisation
        self._expansion = model.machine.expansion
        weights = self._expansion.weights
        self._unit = min(1.0, max(weights.max(initial=0), -weights.min(initial=0)))

    def count_vanished(self, frames: np.ndarray, strengths: np.ndarray) -> int:
        """Count the frames whose RBF margins are little more than the biases.

        A frame's strength is the largest distance of any of its margins from the bias. A narrow
        kernel is faint even among its own vectors, so there only next to nothing counts.
        """
        faint = strengths < _FAINT * self._unit
        if self._expansion.kernel.name != "rbf" or not faint.any():
            return 0
        centre, radius = self._ball
        distances = np.linalg.norm(self._normalisation.apply(frames[faint]) - centre, axis=1)
        vanished = (distances > radius) | (strengths[faint] < _NEXT_TO_NOTHING * self._unit)
        return int(np.count_nonzero(vanished))

    def require_few(self, vanished: int, frames: int, source: str) -> None:
        """Refuse an utterance on most of whose frames the kernel has vanished."""
        if vanished > _MOST_VANISHED_SHARE * frames:
            found = (
                f"kernel values that vanish on {vanished} of {frames}: are the features "
                f"scaled as in training? (the model's scaling: {self._normalisation.source})"
            )
            raise mismatch(source, "frames near the support vectors", found)

    @cached_property
    def _ball(self) -> tuple[np.ndarray, float]:
        """The centre and the radius of a ball that holds the support vectors."""
        vectors = self._expansion.vectors
        centre = vectors.mean(axis=0)
        return centre, np.linalg.norm(vectors - centre, axis=1).max()
