"""How large a distillation is, and how much speech it takes to pay for one."""

import math
from typing import NamedTuple

from svmhtk.acoustic.model import ExpansionModel

_FRAMES_A_PROTOTYPE = 300
_LEAST_FRAMES = 20_000
_MOST_TARGETS = 1 << 27  # posteriors in memory, at 4 bytes each
_EPOCHS = 14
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
        """Choose whatever is not given. A source of 68,000 vectors gets about 1000 prototypes."""
        vectors, classes = len(source.machine.expansion.vectors), source.machine.class_labels
        size = size or min(math.ceil(vectors / 2), max(round(4 * vectors**0.5), 2 * len(classes)))
        frames = max(_LEAST_FRAMES, min(_FRAMES_A_PROTOTYPE * size, _MOST_TARGETS // len(classes)))
        return cls(size, max(frames, 2 * size), epochs or _EPOCHS)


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
