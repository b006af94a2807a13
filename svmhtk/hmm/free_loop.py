"""A loop in which any phone may follow any other, against which recognised words are verified.

Each of its states scores the best of that state's forms in all the phone's contexts. Whatever was
said, the loop therefore fits about as well as the right words would. The garbage model is quicker,
since it scores few states, but it tells right words from similar ones less well.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.rough_search import hmm_loop

from svmhtk.formats.labels import strip_context
from svmhtk.hmm.garbage import GarbageModel
from svmhtk.hmm.topology import SHORT_PAUSE, Topology

_SWITCH_COST = 0.25  # spreads, from one phone to the next


class LoopScores(NamedTuple):
    """What the loop makes of some frames. Each field has a row for each."""

    gains: np.ndarray  # of its best path
    states: np.ndarray  # the score of each of its states
    spread: np.ndarray  # these two are the garbage model's
    is_sound: np.ndarray

    @classmethod
    def joined(cls, parts: list["LoopScores"]) -> "LoopScores":
        """Return those of consecutive stretches as one."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def part(self, span: slice) -> "LoopScores":
        """Return those of some frames."""
        return LoopScores(*(values[span] for values in self))


class FreeLoop:
    """The loop of some HMMs, whose phone for pauses is ``silence``. Threads may share one."""

    def __init__(self, topology: Topology, silence: str | None) -> None:
        self.garbage = GarbageModel(topology, pauses=[silence or "", SHORT_PAUSE])
        phones: dict[tuple[str, int], list[tuple[int, ...]]] = defaultdict(list)
        for name, shape in topology.hmms.items():
            if shape.columns:
                phones[strip_context(name), len(shape.columns)].append(shape.columns)
        pools = [sorted(set(pool)) for own in phones.values() for pool in zip(*own, strict=True)]
        self._columns = np.concatenate(pools, dtype=np.int32)
        self._pool_starts = np.cumsum([0, *map(len, pools)], dtype=np.int32)
        self._hmm_starts = np.cumsum([0, *(states for _, states in phones)], dtype=np.int32)

    def start(self) -> np.ndarray:
        """Return the tokens of a new recording."""
        return np.zeros(self._hmm_starts[-1])

    def feed(self, scores: np.ndarray, tokens: np.ndarray) -> LoopScores:
        """Move a recording's ``tokens`` over the (frames, columns) scores of its next frames."""
        scores = np.ascontiguousarray(scores, np.float32)
        *_, spread, is_sound = self.garbage.background(scores)
        tables = self._columns, self._pool_starts, self._hmm_starts
        gains, states = hmm_loop(scores, *tables, _SWITCH_COST * spread, tokens)
        return LoopScores(gains, states, spread, is_sound)
