"""Learn prototypes together with the projection of spliced frames in which they lie.

The projection starts as LDA's, and then follows the gradient of the same cross-entropy. A state
is the rows of training/gradients.py, and under them the projection's, padded with zeros.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection, spliced
from svmhtk.training.checkpoint import Checkpoint, digest
from svmhtk.training.prototypes.adam import Adam, Phase
from svmhtk.training.prototypes.kernel_layer import Evaluator, Mapper, blocks

_RIDGE = 1e-3  # differences are sums of the neighbouring frames, so the scatter is singular
_PROJECTION_RATE, _INPUT_NOISE = 0.004, 0.3


@dataclass(frozen=True)
class SplicedFrames:
    """Spliced only when asked for, which spares all but one copy of each frame."""

    padded: np.ndarray  # the scaled utterances, each with its ends repeated
    centres: np.ndarray  # (n,) the rows that are frames
    owners: np.ndarray  # (n,) their classes
    offsets: tuple[int, ...]

    @classmethod
    def of(
        cls,
        utterances: Sequence[tuple[np.ndarray, np.ndarray]],
        scaling: Normalisation,
        offsets: tuple[int, ...],
    ) -> "SplicedFrames":
        """Each utterance is its frames and their classes, of which -1 is passed over."""
        reach = max(map(abs, offsets))
        ends = ((reach, reach), (0, 0))
        padded = np.vstack(
            [np.pad(np.float32(scaling.apply(x)), ends, "edge") for x, _ in utterances]
        )
        owners = np.concatenate([np.pad(y, reach, constant_values=-1) for _, y in utterances])
        return cls(padded, np.flatnonzero(owners >= 0), owners[owners >= 0], offsets)

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return spliced(self.padded, self.offsets, self.centres[rows])


def discriminants(frames: SplicedFrames, rows: np.ndarray, count: int) -> np.ndarray:
    """LDA: the directions with the most variance between classes, each of unit total variance."""
    owners, width = frames.owners[rows], len(frames.offsets) * frames.padded.shape[1]
    sizes = np.bincount(owners)
    sums, total = np.zeros((len(sizes), width)), np.zeros((width, width))
    for owner in sizes.nonzero()[0]:
        own = frames[rows[owners == owner]].astype(float)
        sums[owner] = own.sum(axis=0)
        total += own.T @ own
    mean = sums.sum(axis=0) / len(rows)
    between = sums.T @ (sums / np.maximum(sizes, 1)[:, None]) / len(rows) - np.outer(mean, mean)
    total = total / len(rows) - np.outer(mean, mean)
    whitening = np.linalg.inv(np.linalg.cholesky(total + _RIDGE * np.eye(width)))
    # With few classes, the spare directions are those that vary most.
    directions = np.linalg.eigh(whitening @ (between + 1e-6 * total) @ whitening.T)[1]
    return np.asarray(whitening.T @ directions[:, ::-1][:, :count])


class MetricDescent(Adam):
    """``deviation`` is that of each projected feature at the start."""

    def __init__(
        self,
        frames: SplicedFrames,
        dimension: int,
        deviation: float,
        mapper: Mapper,
        checkpoint: Checkpoint | None,
    ) -> None:
        super().__init__(frames.owners, digest(frames.padded, frames.owners), checkpoint)
        self._frames, self._dimension, self._deviation = frames, dimension, deviation
        self._mapper, self._inputs = mapper, len(frames.offsets) * frames.padded.shape[1]

    def start(self, rows: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
        """LDA on ``rows``, and prototypes with no weights at some of them."""
        matrix = discriminants(self._frames, rows, self._dimension) * self._deviation
        positions = self._frames[rng.permutation(rows)[:size]] @ matrix
        weights = ((0, 0), (0, self.owners.max() + 1))
        return np.pad(np.vstack([positions, matrix], dtype=np.float32), weights)

    def parts(self, state: np.ndarray) -> tuple[Evaluator, np.ndarray]:
        machine, projection = state[: -self._inputs], state[-self._inputs :, : self._dimension]
        return Evaluator(machine, self._dimension), projection

    def outputs(self, state: np.ndarray, frames: SplicedFrames, rows: np.ndarray) -> np.ndarray:
        machine, matrix = self.parts(state)
        parts = self._mapper(
            lambda at: machine.outputs(frames[rows[at]] @ matrix), blocks(len(rows))
        )
        return np.vstack(list(parts))

    def as_projection(
        self, state: np.ndarray, scaling: Normalisation
    ) -> tuple[Projection, Normalisation]:
        """The same map for raw features, whose standardisation was ``scaling``."""
        offsets = self._frames.offsets
        gain, origin = (np.tile(values, len(offsets)) for values in (scaling.gain, scaling.origin))
        matrix = (gain[:, None] * self.parts(state)[1]).astype(np.float32)
        ones, zeros = np.ones(self._dimension), np.zeros(self._dimension)
        return Projection(offsets, matrix), Normalisation("learnt", origin @ matrix, ones, zeros)

    def rates(self, state: np.ndarray, phase: Phase) -> np.ndarray:
        rates = np.full(state.shape, phase.weight_rate, np.float32)
        rates[:, : self._dimension] = phase.prototype_rate * self._deviation
        rates[-self._inputs :, : self._dimension] = _PROJECTION_RATE * self._deviation
        return rates

    def gradient(
        self, state: np.ndarray, rows: np.ndarray, phase: Phase, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        (machine, matrix), seed = self.parts(state), rng.integers(1 << 62)

        def of_block(at: slice) -> tuple[float, np.ndarray]:
            noise, inputs = np.random.default_rng([seed, at.start]), self._frames[rows[at]]
            if phase.noise:
                inputs += _INPUT_NOISE * noise.standard_normal(inputs.shape, "f")
            frames = inputs @ matrix
            frames += phase.noise * self._deviation * noise.standard_normal(frames.shape, "f")
            by_frames, whole = np.empty_like(frames), np.zeros_like(state)
            loss, by_machine = machine.cross_entropy(frames, self.owners[rows[at]], by_frames)
            np.multiply(by_machine, len(frames) / len(rows), whole[: -self._inputs])
            whole[-self._inputs :, : self._dimension] = inputs.T @ by_frames / len(rows)
            return loss * len(frames) / len(rows), whole

        (total, gradient), *others = self._mapper(of_block, blocks(len(rows)))
        for loss, part in others:
            total += loss
            gradient += part
        return total, gradient
