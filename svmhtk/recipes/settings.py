"""Every setting of the recipes."""

import math
from dataclasses import dataclass, replace

from svmhtk.corpus.augmentation import CopySettings
from svmhtk.training.descent.low_rank.settings import LowRankSettings
from svmhtk.training.options import TrainingOptions

RECIPES = ("best", "paper", "tied")
BEST_FRAMES_PER_CLASS = 3000  # of each epoch


@dataclass(frozen=True, kw_only=True)
class RecipeSettings:
    """What to build. The defaults were chosen on AN4's dev set, or for tied on libri5's."""

    recipe: str = RECIPES[0]
    training: TrainingOptions = TrainingOptions(frames_per_class=BEST_FRAMES_PER_CLASS)
    low_rank: LowRankSettings = LowRankSettings()  # which tied has in its place

    # The ingredients of best and tied. Only best takes a background, and only tied the conditions.
    copies: CopySettings = CopySettings(speeds=(0.9, 1.1), background_share=0.5, conditions=3)
    splicing: bool = True
    realignment: bool = True  # by the kernel machine

    # The HMMs of a start from nothing. None leaves a choice to the dictionary or the data.
    states: int | None = None  # of each phone
    silence: str | None = None
    tied_states: int | None = None
    questions_path: str | None = None

    # Each round ends in an alignment. Its numbers are the Gaussians a state in each step of EM.
    monophone_rounds: tuple[tuple[int, ...], ...] = (
        (), *[(1,)] * 4, *[(2, 2)] * 3, *[(4, 4)] * 3, *[(8, 8)] * 2,
    )  # fmt: skip
    triphone_rounds: tuple[tuple[int, ...], ...] = ((2, 2, 4, 4), (4, 6, 6, 8, 8))

    def tied_states_for(self, frames: int) -> int:
        """Return the number of leaves that the trees may have."""
        return self.tied_states or round(1.45 * math.sqrt(frames))

    def only_for_alignment(self) -> "RecipeSettings":
        """Return the tied recipe in short. Sequence training tells words apart, and is left out."""
        low_rank = replace(self.low_rank, sequence_loss=None, length_share=0.25)
        copies = replace(self.copies, conditions=0)  # since it aligns only the speech that it heard
        return replace(self, recipe="tied", low_rank=low_rank, copies=copies)
