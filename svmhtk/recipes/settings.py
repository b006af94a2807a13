"""Every setting of ``bootstrap``'s stages."""

from dataclasses import dataclass

from svmhtk.training.options import TrainingOptions

BEST_FRAMES_PER_CLASS = 3000  # of each epoch
_BEST_TRAINING = TrainingOptions(frames_per_class=BEST_FRAMES_PER_CLASS)


@dataclass(frozen=True, kw_only=True)
class BootstrapSettings:
    """What to build from the recordings. The defaults were chosen on AN4's development set."""

    recipe: str = "best"
    training: TrainingOptions = _BEST_TRAINING

    # The HMMs. None leaves a choice to the dictionary.
    states: int | None = None
    silence: str | None = None

    # The first alignment has a round for each of these numbers of Gaussians a state.
    gaussians_by_round: tuple[int, ...] = (1, 1, 1, 1, 1, 2, 2, 2, 4, 4, 8, 8)

    # The utterances on which the decoder's settings are chosen.
    held_out_share: float = 0.15
    most_held_out: int = 200

    # The rest are for the best recipe alone.
    splicing: bool = True
    splice_offsets: tuple[int, ...] = (-12, -9, -6, -3, 0, 3, 6, 9, 12)
    projected_dimension: int = 48
    speed_copies: bool = True
    speeds: tuple[float, ...] = (0.9, 1.1)
    background_share: float = 0.5  # of the recordings, which get a copy with a background noise
    noisy_copies: bool = False
    realignment: bool = True
    # With this much speech, speed copies and realignment gain nothing, and are left out.
    ample_minutes: float = 15.0
    rounds_on_all: int = 2  # of the Gaussians; the earlier ones take a sample of the utterances
