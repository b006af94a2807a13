"""The size and the schedule of a low-rank machine. The defaults were chosen on libri5's dev set."""

import math
from dataclasses import dataclass

SEQUENCE_LOSSES = ("mmi", "mce")
BLOCK_FRAMES = 1024  # threads share out blocks of this many, so their number changes no sum
_EPOCHS_BY_ROOT = 18_000  # over the root of the corpus's frames
_MOST_EPOCHS = 40
_LEAST_FRAMES_SEEN = 400_000
_MOST_PROTOTYPES = 4608
_FRAMES_A_PROTOTYPE = 100  # at least


@dataclass(frozen=True, kw_only=True)
class Perturbation:
    """How training frames are altered, to stand for other speakers. All are in deviations."""

    mixing: float = 0.1  # of a chunk's features with each other
    shift: float = 0.1  # of a chunk's features
    noise: float = 0.2  # of each frame's discriminants
    adapted_share: float = 0.5  # of the chunks, which have their speaker's transform


@dataclass(frozen=True, kw_only=True)
class LowRankSettings:
    """All that decides the machine. None leaves a choice to the amount of speech."""

    offsets: tuple[int, ...] = (-3, 0, 3)  # wider ones fit frames better, but words worse
    discriminants: int = 192  # at most, of the spliced frames; the groups are learnt from these
    size: int | None = None  # all the prototypes
    group_size: int = 96
    group_width: int = 12
    rank: int = 128
    sharpness: float = 2.5  # gamma times a group's total variance, at the start

    epochs: int | None = None  # of cross-entropy, in passes over as many frames as the corpus has
    length_share: float = 1.0  # of the usual epochs, if their number is not given
    rate: float = 6e-3
    perturbation: Perturbation = Perturbation()
    seed: int = 0

    sequence_loss: str | None = "mmi"  # or None to leave that phase out
    sequence_share: float = 0.45  # its frames, as a share of those of cross-entropy
    sequence_rate: float = 2e-3
    acoustic_scale: float = 0.15  # in the state graph
    sequence_weight: float = 10.0  # beside cross-entropy

    def groups_for(self, frames: int) -> int:
        """Return the number of groups of prototypes for a corpus of ``frames``."""
        size = self.size or min(_MOST_PROTOTYPES, frames // _FRAMES_A_PROTOTYPE)
        return max(1 if self.size else 4, round(size / self.group_size))

    def frames_to_see(self, frames: int) -> int:
        """Return the length of the cross-entropy phase: it grows as the root of the corpus."""
        if self.epochs:
            return self.epochs * frames
        epochs = min(_MOST_EPOCHS, max(2, _EPOCHS_BY_ROOT / math.sqrt(frames)))
        return max(_LEAST_FRAMES_SEEN, round(self.length_share * epochs * frames))
