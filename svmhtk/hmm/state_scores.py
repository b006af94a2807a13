"""The form in which any acoustic model hands its log scores to a search."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from svmhtk.runtime.instruction_sets import kernels


class StateScorer(Protocol):
    """The last step to each state's score: Gaussian mixtures, or a machine's output layer."""

    input_type: ClassVar[type]

    @property
    def state_count(self) -> int:
        """The number of states."""

    def every_state(self, rows: np.ndarray) -> np.ndarray:
        """Return all the (frames, states) scores, perhaps only roughly."""

    def of_states(self, states: np.ndarray) -> "StateScorer":
        """Return the scorer of only some states."""

    def smoothed(self) -> "StateScorer":
        """Return a scorer that heeds a phone's neighbours less, or itself."""

    def block(self, frames: int) -> tuple[Any, np.ndarray]:
        """Return a compiled block that fills columns on demand, and the scores that it fills.

        Those have one column more than there are states, which is the caller's.
        """


class ScoresOnDemand:
    """Log scores that are computed from ``rows``, only for the states that the search reaches.

    ``last_column`` has scores that are given, for a column after the states' own.
    """

    def __init__(
        self, scorer: StateScorer, rows: np.ndarray, last_column: np.ndarray | None = None
    ) -> None:
        self._scorer = scorer
        self._rows = rows
        self._last_column = last_column

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, span: slice) -> "ScoresOnDemand":
        last_column = None if self._last_column is None else self._last_column[span]
        return ScoresOnDemand(self._scorer, self._rows[span], last_column)

    def with_column(self, values: np.ndarray) -> "ScoresOnDemand":
        """Return these scores with a column after the states' own."""
        return ScoresOnDemand(self._scorer, self._rows, values)

    def smoothed(self) -> "ScoresOnDemand":
        """Return the scores by which boundaries are best placed."""
        return ScoresOnDemand(self._scorer.smoothed(), self._rows, self._last_column)

    def some_states(self, states: np.ndarray) -> np.ndarray:
        """Return the scores of ``states`` in every frame, perhaps only roughly."""
        if self._last_column is None:
            return self._scorer.of_states(states).every_state(self._rows)
        is_last = states == self._scorer.state_count
        scores = self._scorer.of_states(np.where(is_last, 0, states)).every_state(self._rows)
        scores[:, is_last] = self._last_column[:, None]
        return scores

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
            if self._last_column is not None:
                scores[: len(rows), -1] = self._last_column[first : first + size]
            yield scores[: len(rows)], block.filler()


Scores = np.ndarray | ScoresOnDemand  # an array is (frames, columns)


def every_state(scores: Scores) -> np.ndarray:
    """Return some scores as an array."""
    return scores if isinstance(scores, np.ndarray) else scores.every_state()


def some_states(scores: Scores, states: np.ndarray) -> np.ndarray:
    """Return some columns of the scores, as a new array."""
    return scores[:, states] if isinstance(scores, np.ndarray) else scores.some_states(states)


def with_column(scores: Scores, values: np.ndarray) -> Scores:
    """Return some scores with a column after the states' own."""
    if isinstance(scores, np.ndarray):
        return np.column_stack([scores, values])
    return scores.with_column(values)


class UtteranceScores(NamedTuple):
    """The log scores of one utterance."""

    values: Scores
    fallbacks: int = 0  # frames that were left to cvxpy
