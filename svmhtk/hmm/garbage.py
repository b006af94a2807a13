"""A garbage model, which takes any sound: other speech, music or noise.

It is a loop of a system's own typical states, so it needs no training and suits any scores. Its
unit is the *spread* of a frame: how far the best of those states lies above their median. In that
unit, wrong words score about 0.3 a frame below the loop, whatever the model and the recording.
Right ones score up to 0.3 above it, and less as the model suits the speech less.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.rough_search import phone_loop

from svmhtk.hmm.state_scores import Scores, every_state, some_states
from svmhtk.hmm.topology import HmmShape, Topology

GARBAGE = "any sound"  # the name of its HMM, which no HMM list can have
STEP_FRAMES = 3  # where every state is scored, that is in one frame of so many
_SWITCH_COST = 0.7  # spreads, from one state of the loop to another
_LEAST_STATES = 30
_LEAST_SPREAD = 1e-3
_STEADY_STEPS = 10
_STEADY_MARGIN = -0.06  # spreads
_USUAL_SPEECH_LEVEL, _HIGHEST_SPEECH_LEVEL = -0.17, -0.08  # of steady sound
_BLOCK_FRAMES = 2048
_BLOCK_STEPS = 100
_SCORED_STEPS = 3 * _BLOCK_STEPS


class Background(NamedTuple):
    """What any words are measured against. Each field has a value for each frame."""

    loop: np.ndarray  # the gain of the loop's best path
    best: np.ndarray  # the score of the best typical state
    silence: np.ndarray  # the score of the best state of silence
    spread: np.ndarray
    is_sound: np.ndarray  # whether the loop's best path is outside silence

    def garbage(self, level: float | np.ndarray) -> np.ndarray:
        """Return the garbage model's scores: ``level`` spreads above the loop, or silence's."""
        above = np.where(self.is_sound, level, np.maximum(level, 0)) * self.spread
        return np.asarray(np.maximum(self.loop + above, self.silence), np.float32)

    def part(self, span: slice) -> "Background":
        """Return that of some frames."""
        return Background(*(values[span] for values in self))

    def steady_level(self, scores: np.ndarray) -> np.ndarray:
        """Return the level that the best of all the states keeps up around each of some steps.

        In speech no state fits for long. In music or noise one often does, and a word that has
        that state would be drawn out over the sound unless the garbage model matched it.
        """
        firsts = np.arange(0, len(scores), _STEADY_STEPS)
        loop, spread = np.add.reduceat([self.loop, self.spread], firsts, axis=1)
        best = [scores[first : first + _STEADY_STEPS].sum(axis=0).max() for first in firsts]
        lead, spread = (np.convolve(sums, np.ones(3))[1:-1] for sums in (best - loop, spread))
        return np.repeat(lead / spread + _STEADY_MARGIN, _STEADY_STEPS)[: len(scores)]

    @property
    def usual_spread(self) -> float:
        """The mean spread outside silence, if there is any such frame."""
        return float(np.mean(self.spread[self.is_sound] if self.is_sound.any() else self.spread))


class GarbageModel:
    """The typical states of some HMMs: those that the most contexts of each phone share."""

    def __init__(self, topology: Topology, pauses: Collection[str]) -> None:
        uses = topology.monophone_states
        self._columns = np.array([counts.most_common(1)[0][0] for counts in uses.values()])
        self._is_silence = np.array([phone in pauses for phone, _ in uses])

    @property
    def is_telling(self) -> bool:
        """Whether there are enough states for right words to stand out from wrong ones."""
        return len(self._columns) >= _LEAST_STATES

    def is_steady(self, scores: Scores) -> np.ndarray:
        """Tell for each frame whether it lies in a steady sound, such as music or noise."""
        steps, levels = scores[::STEP_FRAMES], []
        for block, background in blocks_of(steps, self.background(steps, STEP_FRAMES)):
            levels.append(np.where(background.is_sound, background.steady_level(block), np.nan))
        level = np.concatenate(levels)
        is_mostly_so = np.sum(level > _USUAL_SPEECH_LEVEL) > np.sum(level <= _USUAL_SPEECH_LEVEL)
        return np.repeat((level > _HIGHEST_SPEECH_LEVEL) | is_mostly_so, STEP_FRAMES)[: len(scores)]

    def background(self, scores: Scores, step: int = 1) -> Background:
        """Run the loop over one utterance, of which ``scores`` has every ``step``-th frame."""
        tokens, blocks = np.zeros(len(self._columns)), []
        for first in range(0, len(scores), _BLOCK_FRAMES):
            block = scores[first : first + _BLOCK_FRAMES]
            typical = np.ascontiguousarray(some_states(block, self._columns), np.float32)
            ranked = np.sort(typical, axis=1)
            best = ranked[:, -1].copy()
            spread = np.maximum(best - ranked[:, len(self._columns) // 2], _LEAST_SPREAD)
            loop, leaders = phone_loop(typical, spread * (_SWITCH_COST / step), tokens)
            silence = typical[:, self._is_silence].max(axis=1, initial=-np.inf)
            blocks.append((loop, best, silence, spread, ~self._is_silence[leaders]))
        return Background(*map(np.concatenate, zip(*blocks, strict=True)))


def blocks_of(steps: Scores, background: Background) -> Iterator[tuple[np.ndarray, Background]]:
    """Yield every state's scores in each block of steps. It is faster to score several at once."""
    for first in range(0, len(steps), _SCORED_STEPS):
        scores = every_state(steps[first : first + _SCORED_STEPS])
        for at in range(0, len(scores), _BLOCK_STEPS):
            block = np.ascontiguousarray(scores[at : at + _BLOCK_STEPS], np.float32)
            yield block, background.part(slice(first + at, first + at + len(block)))


def with_garbage(topology: Topology, spoken_noise: str) -> Topology:
    """Add two HMMs whose states have a column after all the others, for the garbage model's scores.

    ``GARBAGE`` is a tee model, whose transitions are weights and cost nothing. The phone
    ``spoken_noise`` is added unless there is one. It pays as others do, and so takes no pauses.
    """
    column = topology.width
    hmms = {GARBAGE: HmmShape((column,), np.array([[0.0, 1, 1], [0, 1, 1], [0, 0, 0]]))}
    if spoken_noise not in topology.physical_of:
        transitions = np.diag([0, 0.5, 0.5, 0.5, 0]) + np.diag([1, 0.5, 0.5, 0.5], 1)
        hmms[spoken_noise] = HmmShape((column,) * 3, transitions)
    return Topology(topology.hmms | hmms, topology.physical_of | {name: name for name in hmms})
