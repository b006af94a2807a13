"""Every setting of the tied recipe."""

import math
from dataclasses import dataclass, field

from svmhtk.corpus.augmentation import CopySettings
from svmhtk.training.low_rank.settings import LowRankSettings

_SPEED_COPIES = CopySettings(speeds=(0.9, 1.1))


@dataclass(frozen=True, kw_only=True)
class TiedSettings:
    """What to build. The defaults were chosen on libri5's development set."""

    machine: LowRankSettings = field(default_factory=LowRankSettings)
    copies: CopySettings = _SPEED_COPIES
    realignment: bool = True  # by the kernel machine, before its training on strings

    # The rest are for a start from nothing. None leaves a choice to the dictionary or the data.
    states: int | None = None  # of each phone
    silence: str | None = None
    tied_states: int | None = None
    questions_path: str | None = None

    # The first rounds have only the shortest utterances: this many frames of them.
    frames_of_first_rounds: int = 200_000
    # Each round ends in an alignment. Its numbers are the Gaussians a state in each step of EM.
    monophone_rounds: tuple[tuple[int, ...], ...] = (
        (), *[(1,)] * 4, *[(2, 2)] * 3, *[(4, 4)] * 3, *[(8, 8)] * 2,
    )  # fmt: skip
    triphone_rounds: tuple[tuple[int, ...], ...] = ((2, 2, 4, 4), (4, 6, 6, 8, 8))

    def tied_states_for(self, frames: int) -> int:
        """Return the number of leaves that the trees may have."""
        return self.tied_states or round(1.45 * math.sqrt(frames))
