"""Cross-entropy on single frames."""

from dataclasses import dataclass

import numpy as np

from svmhtk.runtime.instruction_sets import kernels


@dataclass(frozen=True)
class FrameLoss:
    """The criterion -ln softmax(outputs)[state]."""

    def __str__(self) -> str:
        return "cross-entropy"

    def differentiate(self, outputs: np.ndarray, bias: np.ndarray, states: np.ndarray) -> float:
        """Replace a block's outputs with the loss's gradient by them, and return the loss.

        ``states`` has a row for each lag from the outputs' frames, and the middle one has none.
        """
        kernels.softmax_columns(outputs, bias, 1)
        own_state = (states[len(states) // 2], np.arange(states.shape[1]))
        loss = -np.log(outputs[own_state]).sum()
        outputs[own_state] -= 1
        return float(loss)
