"""The form in which any acoustic model hands its log scores to a search."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from svmhtk.runtime.instruction_sets import kernels


class StateScorer(Protocol):
    """The last step to each state's score: Gaussian mixtures, or a machine's output layer."""

    input_type: ClassVar[type]

    def every_state(self, rows: np.ndarray) -> np.ndarray:
        """Return all the (frames, states) scores, perhaps only roughly."""

    def block(self, frames: int) -> tuple[Any, np.ndarray]:
        """Return a compiled block that fills columns on demand, and the scores that it fills."""


class ScoresOnDemand:
    """Log scores that are computed from ``rows``, only for the states that the search reaches."""

    def __init__(self, scorer: StateScorer, rows: np.ndarray) -> None:
        self._scorer = scorer
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, span: slice) -> "ScoresOnDemand":
        return ScoresOnDemand(self._scorer, self._rows[span])

    def every_state(self) -> np.ndarray:
        """Return all the (frames, states) scores, perhaps only roughly."""
        return self._scorer.every_state(self._rows)

    def blocks(self) -> Iterator[tuple[np.ndarray, object]]:
        """Yield the unfilled scores of each few frames, with a filler (see column_filler.pxi)."""
        size = kernels.MIXTURE_BLOCK_FRAMES
        block, scores = self._scorer.block(size)
        for first in range(0, len(self), size):
            rows = self._rows[first : first + size]
            block.load(np.ascontiguousarray(rows, self._scorer.input_type))
            yield scores[: len(rows)], block.filler()


Scores = np.ndarray | ScoresOnDemand  # an array is (frames, columns)


class UtteranceScores(NamedTuple):
    """The log scores of one utterance."""

    values: Scores
    fallbacks: int = 0  # frames that were left to cvxpy
