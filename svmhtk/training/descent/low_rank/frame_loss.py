"""Cross-entropy on single frames."""

from dataclasses import dataclass

import numpy as np

from svmhtk.runtime.instruction_sets import kernels
from svmhtk.training.descent.low_rank.chunks import CHUNK_FRAMES
from svmhtk.training.descent.low_rank.settings import BLOCK_FRAMES


@dataclass(frozen=True)
class FrameLoss:
    """The criterion -ln softmax(outputs)[state], on frames in a random order."""

    def __str__(self) -> str:
        return "cross-entropy"

    def blocks(self, chunks: int, rng: np.random.Generator) -> np.ndarray:
        """Deal out the frames of some chunks, and return a row of their numbers for each block."""
        return rng.permutation(chunks * CHUNK_FRAMES).reshape(-1, BLOCK_FRAMES)

    def differentiate(self, outputs: np.ndarray, bias: np.ndarray, states: np.ndarray) -> float:
        """Replace a block's outputs with the loss's gradient by them, and return the loss."""
        kernels.softmax_columns(outputs, bias, 1)
        own_state = (states, np.arange(len(states)))
        loss = -np.log(outputs[own_state]).sum()
        outputs[own_state] -= 1
        return float(loss)
