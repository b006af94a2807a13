"""The size and the schedule of a low-rank machine. The defaults were chosen on libri5's dev set."""

import math
from dataclasses import dataclass, replace

SEQUENCE_LOSSES = ("mmi", "mce")
# Threads share out blocks of one size, so their number changes no sum.
BLOCK_SEQUENCES = 16
SEQUENCE_ROWS = 48  # the times at which the layers run
BLOCK_ROWS = BLOCK_SEQUENCES * SEQUENCE_ROWS
_EPOCHS_BY_ROOT = 30_000  # over the root of the corpus's frames
_MOST_EPOCHS = 40
_LEAST_FRAMES_TO_REALIGN = 4_000_000  # before which the Gaussians align better than the machine
_MOST_PROTOTYPES = 4608
_FRAMES_A_PROTOTYPE = 100  # at least


@dataclass(frozen=True, kw_only=True)
class Perturbation:
    """How training frames are altered, to stand for other speakers. Sizes are in deviations."""

    mixing: float = 0.15  # of a chunk's features with each other
    shift: float = 0.15  # of a chunk's features
    noise: float = 0.2  # of each frame's discriminants
    adapted_share: float = 0.5  # of the chunks, which have their speaker's transform


@dataclass(frozen=True, kw_only=True)
class LowRankSettings:
    """All that decides the machine. None leaves a choice to the amount of speech."""

    offsets: tuple[int, ...] = (-2, 0, 2)  # of the first layer's frames
    discriminants: int = 192  # at most, of the spliced frames; the groups are learnt from these
    step: int = 3  # the layers run on one frame in so many
    # The offsets of each further layer, in those steps. Few look ahead, for the sake of live use.
    splicing: tuple[tuple[int, ...], ...] = (
        (-1, 0, 1), (-1, 0, 1), (-2, 0, 1), (-3, 0, 2), (-4, 0, 2),
    )  # fmt: skip
    size: int | None = None  # the prototypes of all the layers
    group_size: int = 8
    group_width: int = 3
    rank: int = 144
    sharpness: float = 1.5  # gamma times a group's total variance, at the start

    epochs: int | None = None  # of both phases, in passes over as many frames as the corpus has
    length_share: float = 1.0  # of the usual epochs, if their number is not given
    least_frames_seen: int = 400_000  # likewise
    rate: float = 0.016  # a step, as a share of its parameter's first size
    weight_decay: float = 0.15  # a step takes so many times the rate from each matrix
    perturbation: Perturbation = Perturbation()
    seed: int = 0

    sequence_loss: str | None = "mmi"  # or None to leave that phase out
    sequence_share: float = 0.85  # of the epochs; cross-entropy has the first ones
    acoustic_scale: float = 0.12  # in the state graph, for each frame
    sequence_weight: float = 4.0  # beside cross-entropy

    def on_single_frames(self) -> "LowRankSettings":
        """Return as many layers, with no context in time."""
        return replace(self, offsets=(0,), step=1, splicing=((0,),) * len(self.splicing))

    def groups_for(self, frames: int) -> int:
        """Return the number of groups in each layer, for a corpus of ``frames``."""
        size = self.size or min(_MOST_PROTOTYPES, frames // _FRAMES_A_PROTOTYPE)
        layers = 1 + len(self.splicing)
        return max(1 if self.size else 4, round(size / (layers * self.group_size)))

    def frames_to_see(self, frames: int) -> int:
        """Return the length of the training: it grows as the root of the corpus."""
        if self.epochs:
            return self.epochs * frames
        epochs = min(_MOST_EPOCHS, max(2, _EPOCHS_BY_ROOT / math.sqrt(frames)))
        return max(self.least_frames_seen, round(self.length_share * epochs * frames))

    def is_long_enough_to_realign(self, frames: int) -> bool:
        """Tell whether a second phase follows a first one that leaves a good machine."""
        first_phase = (1 - self.sequence_share) * self.frames_to_see(frames)
        return bool(self.sequence_loss) and first_phase >= _LEAST_FRAMES_TO_REALIGN
