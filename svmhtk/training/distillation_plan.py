"""How large a distillation is, and how much speech it takes to pay for one."""

import math
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.model import ExpansionModel

_FRAMES_A_PROTOTYPE = 300
_LEAST_FRAMES = 20_000
_MOST_TARGETS = 1 << 27  # posteriors in memory, at 4 bytes each
_SIZE_FACTORS = (4, 6)  # the least and the most prototypes, over the square root of the vectors
_EPOCHS = (6, 14)  # the least and the most
_KERNEL_VALUES = 4e9  # in all the epochs, which takes about a minute on two cores
_COST_OF_A_GRADIENT = 4  # in forward passes


class DistillationPlan(NamedTuple):
    """The student's prototypes, and the frames and epochs that it learns from."""

    size: int
    frames: int
    epochs: int

    @classmethod
    def for_model(
        cls, source: ExpansionModel, size: int | None = None, epochs: int | None = None
    ) -> "DistillationPlan":
        """Choose whatever is not given.

        More classes have more boundaries to follow. In a given time, more prototypes bring the
        student closer to its source than more epochs do.
        """
        vectors = len(source.machine.expansion.vectors)
        classes = len(source.machine.class_labels)
        factor = np.clip(0.55 * math.sqrt(classes), *_SIZE_FACTORS)
        ample = max(round(factor * math.sqrt(vectors)), 2 * classes)
        size = size or min(math.ceil(vectors / 2), ample)
        frames = min(_FRAMES_A_PROTOTYPE * size, _MOST_TARGETS // classes)
        frames = max(frames, _LEAST_FRAMES, 2 * size)
        return cls(size, frames, epochs or int(np.clip(_KERNEL_VALUES / (size * frames), *_EPOCHS)))


def frames_that_repay(source: ExpansionModel) -> float:
    """Return the frames beyond which distilling and then scoring is quicker than exact scoring.

    The costs are counted in multiply-adds a frame.
    """
    expansion, plan = source.machine.expansion, DistillationPlan.for_model(source)
    exact = expansion.vectors.size + len(expansion.weights)
    distilled = plan.size * (expansion.dimension + len(source.classes))
    can_distil = expansion.kernel.name != "linear" and source.machine.vectors_are_frames
    if not can_distil or exact < 4 * distilled:
        return math.inf
    learning = plan.frames * (exact + _COST_OF_A_GRADIENT * plan.epochs * distilled)
    return learning / (exact - distilled)
