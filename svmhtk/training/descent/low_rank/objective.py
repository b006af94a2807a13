"""The mini-batches of a low-rank machine's descent: blocks of chunks, each at one phase."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from svmhtk.acoustic.machines.low_rank import in_layer
from svmhtk.runtime.resources import MapFunction
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.loop import MiniBatch, Share, summed
from svmhtk.training.descent.low_rank.chunks import ChunkSource
from svmhtk.training.descent.low_rank.frame_loss import FrameLoss
from svmhtk.training.descent.low_rank.gradients import Splicing, backpropagate
from svmhtk.training.descent.low_rank.sequence_loss import SequenceLoss
from svmhtk.training.descent.low_rank.settings import BLOCK_ROWS, BLOCK_SEQUENCES

_STEPS_A_ROUND = 16
_LEAST_BLOCKS = 2
_MOST_BLOCKS_A_STEP = 4
_LEAST_STEPS = 2000  # below this, steps have fewer blocks


@dataclass(frozen=True, kw_only=True)
class ChunkObjective:
    """A criterion on so many frames from a source of chunks."""

    source: ChunkSource
    discriminants: np.ndarray  # (discriminants, spliced features)
    splicing: Splicing
    criterion: FrameLoss | SequenceLoss
    frames: int  # to see

    @property
    def blocks(self) -> int:
        """The number that hold the frames."""
        return math.ceil(self.frames / (self.source.step * BLOCK_ROWS))

    @property
    def blocks_a_step(self) -> int:
        """The size of a mini-batch."""
        return max(_LEAST_BLOCKS, min(_MOST_BLOCKS_A_STEP, self.blocks // _LEAST_STEPS // 2 * 2))

    @property
    def rounds(self) -> int:
        """The number of rounds that see the frames."""
        return math.ceil(self.blocks / (_STEPS_A_ROUND * self.blocks_a_step))

    def mini_batches(self, share: Share, map_blocks: MapFunction) -> list[MiniBatch]:
        """Return those of one worker's share of a round."""
        blocks = _STEPS_A_ROUND * math.ceil(self.blocks_a_step / share.workers)
        first, source = (share.round * share.workers + share.worker) * blocks, self.source

        def of_block(parameters: Arrays, block: int) -> tuple[float, Arrays]:
            chunks, phase = (
                source.chunks(block * BLOCK_SEQUENCES, BLOCK_SEQUENCES),
                block % source.step,
            )
            inputs, rng = (
                chunks.inputs(self.discriminants),
                np.random.default_rng([source.seed, block, 1]),
            )
            # Uniform noise is as good as normal, once it has been projected, and far cheaper.
            noise = source.perturbation.noise * math.sqrt(12)
            inputs += (rng.random(inputs.shape, np.float32) - 0.5) * noise
            loss_of = partial(self.criterion.differentiate, states=chunks.states_near(phase))
            return backpropagate(parameters, inputs, loss_of, splicing=self.splicing, phase=phase)

        def gradient(batch: list[int], parameters: Arrays) -> tuple[float, Arrays]:
            losses, parts = zip(*map_blocks(partial(of_block, parameters), batch), strict=True)
            gradients = summed(parts)
            # A group's shares sum to 1, so their mean is only another bias.
            for number in range(1 + len(self.splicing)):
                size = parameters[in_layer("prototypes", number)].shape[1]
                by_group = gradients[in_layer("bottleneck", number)].reshape(-1, size)
                by_group -= by_group @ np.full((size, 1), 1 / size, np.float32)
            return sum(losses) / (len(batch) * BLOCK_ROWS), gradients

        batches = np.arange(first, first + blocks).reshape(_STEPS_A_ROUND, -1).tolist()
        return [partial(gradient, batch) for batch in batches]
