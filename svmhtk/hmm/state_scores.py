"""The form in which any acoustic model hands its log scores to a search."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np


class ScoresOnDemand(Protocol):
    """Log scores that are computed only for the states that the search reaches."""

    def __len__(self) -> int:
        """Return the number of frames."""

    def __getitem__(self, span: slice) -> "ScoresOnDemand":
        """Return the scores of some of the frames."""

    def every_state(self) -> np.ndarray:
        """Return all the (frames, columns) scores, perhaps only roughly."""

    def blocks(self) -> Iterator[tuple[np.ndarray, object]]:
        """Yield room for each few frames, with a filler as in cython_ext/column_filler.pxi."""


Scores = np.ndarray | ScoresOnDemand  # an array is (frames, columns)


class UtteranceScores(NamedTuple):
    """The log scores of one utterance."""

    values: Scores
    fallbacks: int = 0  # frames that were left to cvxpy
