"""Tandem features: decorrelated log posteriors, appended to the acoustic features.

The principal components come from the model alone, so every list that it scores gets the same ones
(Hermansky, Ellis and Sharma, 2000, estimate them on the training speech).
"""

from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.machines.scorer import Scorer
from svmhtk.errors import Parameter, mismatch

USUAL_COMPONENTS = 24


class TandemTransform(NamedTuple):
    """The Karhunen-Loeve transform of a scorer's outputs."""

    mean: np.ndarray
    axes: np.ndarray  # (classes, components), the strongest first

    @classmethod
    def of(cls, scorer: Scorer, name: str, components: int | None = None) -> "TandemTransform":
        """Find it on the model's own stand-ins for speech. ``name`` is for messages."""
        frames = scorer.stand_in_frames()
        if not len(frames):
            found = f"a machine of {scorer.model.machine.type}"
            raise mismatch(name, "a model of acoustic features, for --format tandem", found)
        most = min(len(scorer.model.machine.class_labels), len(frames) - 1)
        if components and components > most:
            raise mismatch(Parameter("components"), f"at most {most} for {name}", components)
        logs = scorer.without_guard().score(frames, name).values.astype(float)
        mean = logs.mean(axis=0)
        _, _, rows = np.linalg.svd(logs - mean, full_matrices=False)
        axes = rows[: components or min(USUAL_COMPONENTS, most)].T
        # An axis has no sign of its own. This one is the same on any processor.
        return cls(mean, axes * np.sign((axes**3).sum(axis=0)))

    def appended(self, features: np.ndarray, logs: np.ndarray) -> np.ndarray:
        """Return each frame's features, followed by its components."""
        return np.hstack([features, (logs - self.mean) @ self.axes]).astype(np.float32)
