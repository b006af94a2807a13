"""The mini-batches of a low-rank machine's descent: each round draws chunks, and deals them out."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from svmhtk.runtime.resources import MapFunction
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.loop import MiniBatch, Share, summed
from svmhtk.training.descent.low_rank.chunks import CHUNK_FRAMES, ChunkSource
from svmhtk.training.descent.low_rank.frame_loss import FrameLoss
from svmhtk.training.descent.low_rank.gradients import backpropagate
from svmhtk.training.descent.low_rank.sequence_loss import SequenceLoss
from svmhtk.training.descent.low_rank.settings import BLOCK_FRAMES

_STEPS_A_ROUND = 16
_MOST_BLOCKS_A_STEP = 4
_LEAST_STEPS = 2000  # below this, steps have fewer blocks


@dataclass(frozen=True, kw_only=True)
class ChunkObjective:
    """A criterion on so many frames from a source of chunks."""

    source: ChunkSource
    discriminants: np.ndarray  # (discriminants, spliced features)
    criterion: FrameLoss | SequenceLoss
    frames: int  # to see

    @property
    def blocks_a_step(self) -> int:
        """The size of a mini-batch."""
        return max(1, min(_MOST_BLOCKS_A_STEP, self.frames // (_LEAST_STEPS * BLOCK_FRAMES)))

    @property
    def rounds(self) -> int:
        """The number of rounds that see the frames."""
        return math.ceil(self.frames / (_STEPS_A_ROUND * self.blocks_a_step * BLOCK_FRAMES))

    def mini_batches(self, share: Share, map_blocks: MapFunction) -> list[MiniBatch]:
        """Return those of one worker's share of a round."""
        blocks = _STEPS_A_ROUND * math.ceil(self.blocks_a_step / share.workers)
        count = blocks * BLOCK_FRAMES // CHUNK_FRAMES
        first = (share.round * share.workers + share.worker) * count
        frames, noise = self.source.chunks(first, count), self.source.perturbation.noise
        rows = self.criterion.blocks(count, np.random.default_rng([self.source.seed, first, 1]))

        def of_block(parameters: Arrays, block: int) -> tuple[float, Arrays]:
            rng = np.random.default_rng([self.source.seed, first, 2, block])
            inputs = self.discriminants @ frames[rows[block]].T
            # Uniform noise is as good as normal, once it has been projected, and far cheaper.
            inputs += (rng.random(inputs.shape, np.float32) - 0.5) * (noise * math.sqrt(12))
            loss_of = partial(self.criterion.differentiate, states=frames.labels[rows[block]])
            return backpropagate(parameters, inputs, loss_of)

        def gradient(batch: list[int], parameters: Arrays) -> tuple[float, Arrays]:
            losses, parts = zip(*map_blocks(partial(of_block, parameters), batch), strict=True)
            gradients = summed(parts)
            # A group's shares sum to 1, so their mean is only another bias.
            by_group = gradients["bottleneck"].reshape(-1, parameters["prototypes"].shape[1])
            by_group -= by_group.mean(axis=1, keepdims=True)
            return sum(losses) / (len(batch) * BLOCK_FRAMES), gradients

        batches = np.arange(blocks).reshape(_STEPS_A_ROUND, -1).tolist()
        return [partial(gradient, batch) for batch in batches]
