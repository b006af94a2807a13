"""All of a model but its machine. A table's description is one too."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.topology import Topology


@dataclass(frozen=True, kw_only=True)
class ModelOutline:
    """The front end and the scaling before a machine, and the classes and HMMs after it."""

    classes: tuple[str, ...]  # in the order of the score columns
    class_labels: tuple[int, ...]  # of each class; one that the machine lacks had no frames
    front_end: dict[str, Any]  # those FrontEnd settings that are known; none is guessed
    frame_period: int | None = None  # of the training features, even if their front end is unknown
    first_index: int = 1  # of the first feature, in LIBSVM rows
    feature_names: tuple[str, ...] = ()  # from the header of a table that it was trained on
    projection: Projection | None = None
    normalisation: Normalisation
    priors: np.ndarray | None = None  # of each column
    topology: Topology

    @property
    def dimension(self) -> int:
        """The number of values that the machine takes for each frame."""
        return len(self.normalisation.origin)

    @property
    def input_dimension(self) -> int:
        """The number of features in a frame, before any projection."""
        return self.projection.input_dimension if self.projection else self.dimension

    @property
    def takes_scores(self) -> bool:
        """Whether its input is another classifier's scores, and not features."""
        return False

    def projected(self, frames: np.ndarray) -> np.ndarray:
        """Return one whole utterance's features as the normalisation takes them."""
        return self.projection.apply(frames) if self.projection else frames

    def parts(self) -> dict[str, Any]:
        """Return the outline's fields, from which to build a model."""
        return {part.name: getattr(self, part.name) for part in fields(ModelOutline)}
