"""The state of every frame of a frame store's utterances, in a mapped file beside it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmhtk.storage.store import MappedArray

STATE_TYPE = "int16"  # which holds the most classes that a model may have
NOT_ALIGNED = -1  # for every frame of an utterance that was left out
_BLOCK_FRAMES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class StoredAlignment:
    """An alignment of the utterances themselves. A copy's is theirs, stretched."""

    key: str  # names all that decided it
    mapped: MappedArray
    starts: np.ndarray  # of each utterance's frames, and then their count
    states: int

    def of(self, utterance: int) -> np.ndarray:
        """Return the state of each frame of one utterance."""
        frames = self.mapped.rows[self.starts[utterance] : self.starts[utterance + 1]]
        return frames.astype(np.int32)

    @cached_property
    def utterances(self) -> np.ndarray:
        """The numbers of the utterances that were aligned."""
        return np.flatnonzero(self.mapped.rows[self.starts[:-1]] != NOT_ALIGNED)

    @cached_property
    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each state's number of frames, and of visits."""
        frames, visits = np.zeros((2, self.states), np.int64)
        for first in range(0, len(self.mapped.rows), _BLOCK_FRAMES):
            block = self.mapped.rows[first : first + _BLOCK_FRAMES]
            block = block[block != NOT_ALIGNED]
            entered = block[np.diff(block, prepend=NOT_ALIGNED) != 0]
            frames += np.bincount(block, minlength=self.states)
            visits += np.bincount(entered, minlength=self.states)
        return frames, visits
