"""Sequence training, which sets the transcript's paths against all competing hypotheses.

P is the share of the state graph's paths, by probability, that keep close to the alignment.
Maximum mutual information (MMI) has the loss -ln P. Minimum classification error (MCE) has the
second paper's loss, sigmoid(alpha d), where d = ln((1 - P) / P) is the lead of the competitors.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from svmhtk.runtime.instruction_sets import kernels
from svmhtk.training.descent.low_rank.frame_loss import FrameLoss
from svmhtk.training.descent.low_rank.gradients import scratch
from svmhtk.training.descent.low_rank.settings import BLOCK_SEQUENCES
from svmhtk.training.descent.low_rank.state_graph import StateGraph

_OFF_THE_ALIGNMENT = 1e-14  # the likelihood that right paths have there
_BOOST = 0.1  # the margin that right paths must have for each frame (Povey and others, 2008)
_MCE_ALPHA = 0.3


@dataclass(frozen=True, kw_only=True)
class SequenceLoss:
    """One of the two criteria, with a little cross-entropy to keep the outputs posteriors."""

    name: str
    graph: StateGraph = field(repr=False)
    log_priors: np.ndarray = field(repr=False)
    acoustic_scale: float
    weight: float  # of its gradient by the scaled outputs, beside that of cross-entropy

    def __str__(self) -> str:
        return self.name.upper()

    def differentiate(self, outputs: np.ndarray, bias: np.ndarray, states: np.ndarray) -> float:
        """Replace a block's outputs with the loss's gradient by them, and return the loss.

        A right path may pass through any of a column's ``states``.
        """
        all_paths, right_paths = scratch("all", *outputs.shape), scratch("right", *outputs.shape)
        all_paths[:] = outputs
        kernels.softmax_columns(all_paths, bias - self.log_priors, self.acoustic_scale)
        allowed = (states, np.arange(states.shape[1]))
        right_paths[:] = _OFF_THE_ALIGNMENT
        all_paths[allowed] *= math.exp(-_BOOST)
        right_paths[allowed] = all_paths[allowed]

        log_all, log_right = np.empty((2, BLOCK_SEQUENCES))
        kernels.state_posteriors(self.graph, all_paths, log_all)
        kernels.state_posteriors(self.graph, right_paths, log_right)
        losses, slopes = self._losses(np.maximum(log_all - log_right, 1e-4))
        all_paths -= right_paths  # the gradient of -ln P by the scaled outputs
        all_paths *= np.resize(self.weight * slopes, states.shape[1]).astype(np.float32)

        FrameLoss().differentiate(outputs, bias, states)
        outputs += all_paths
        return float(losses.sum())

    def _losses(self, surprise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Given -ln P of each sequence, return its loss and the loss's derivative by that."""
        if self.name == "mmi":
            return surprise, np.ones_like(surprise)
        competing_share = -np.expm1(-surprise)
        losses = 1 / (1 + np.exp(-_MCE_ALPHA * (np.log(competing_share) + surprise)))
        # Four over alpha makes the steepest slope that of MMI.
        return losses, 4 * losses * (1 - losses) / competing_share
