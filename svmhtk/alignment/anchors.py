"""Find roughly where each word of a text is spoken, if it is, in time linear in the recording.

The search covers a band of words that follows the speech. Where that loses the text, it looks
through all the words, as often as a fixed budget for each second allows. The words that it finds
are anchors for the exact search (P. Moreno, C. Joerg, J.-M. Van Thong and O. Glickman, ICSLP 1998).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.rough_search import RoughSearch

from svmhtk.alignment.text_networks import TextNetworks
from svmhtk.hmm.garbage import STEP_FRAMES, Background, GarbageModel, blocks_of
from svmhtk.hmm.state_scores import Scores
from svmhtk.lexicon.pronouncer import Origin, WrittenWord

NOT_FOUND = -1
CLEAR_WORDS = 0.22  # a clarity


class _Settings(NamedTuple):
    """Those of one search, in spreads (see hmm/garbage.py)."""

    level: float  # of the garbage model
    steady_offset: float  # from the level of steady sound, which the garbage model keeps above
    return_cost: float  # of coming back to the text


_PLAIN = _Settings(-0.15, 0.0, 25.0)
_SCATTERED = _Settings(-0.15, 0.0, 6.0)  # for single words among other speech, as in a word list
_LENIENT = _Settings(-0.25, -0.1, 25.0)  # for speech that suits the model badly
_FORCING = _Settings(-0.35, -9.0, 25.0)  # at which even a wrong text is mostly placed

_CLEAR_GAIN = 0.1  # for each frame of speech, which no wrong text reaches
_CLEAR_SCATTERED_GAIN = 0.25
_LEAST_ADVANTAGE = 0.02  # for each frame, over the same words in the wrong order
_CHANCE_ADVANTAGE = 1.8  # times the root of the number of frames
_MONOPHONE_SHARE = 0.4  # of those, since monophones tell right words from wrong ones less well
_LEAST_WORDS_TO_REJECT = 6
_FRAMES_A_PHONE = 8
_TRACE = 0.05

_WORDS_BEHIND, _WORDS_AHEAD = 60, 200  # in the band
_LOST_GAIN = 0.05  # for each frame of a block
_LOST_SHARE, _FOLLOWING = 0.4, 0.2  # of the usual gain, which follows each block's by so much
_WORDS_A_BLOCK = 3000  # the budget for looking through the whole text
_FIRST_LOOKS = 30  # which cost nothing, since a recording may start anywhere in its text


@dataclass(frozen=True, kw_only=True)
class Anchors:
    """The frames of each word, or ``NOT_FOUND``."""

    starts: np.ndarray
    ends: np.ndarray
    word_gains: np.ndarray  # over the garbage model, in spreads
    gain: float  # their sum, for each frame of speech
    clarity: float  # the same, for each frame of the words that were found
    steady_level: np.ndarray  # for each frame, below which the garbage model must not lie
    best_state_lead: float  # the mean score of the best state, less that of the best typical one
    has_sound: bool  # whether the model hears more than a trace of what the words would take
    is_clear: bool  # whether the speech plainly fits the text
    is_confirmed: bool  # whether the words fit better than they do in the wrong order
    is_its_text: bool  # the same, or the evidence is too weak to tell

    @property
    def is_found(self) -> np.ndarray:
        """For each word."""
        return np.asarray(self.starts != NOT_FOUND)

    def of_clear_part(self, words: slice, start: int, end: int) -> "Anchors | None":
        """Return those of some words in some frames, if all of them were clearly found there."""
        starts, ends, gains = self.starts[words], self.ends[words], self.word_gains[words]
        if (starts == NOT_FOUND).any() or not self.is_clear:
            return None
        clarity = float(gains.sum() / (ends - starts).sum())
        if clarity <= CLEAR_WORDS:
            return None
        return replace(
            self,
            starts=starts - start,
            ends=ends - start,
            word_gains=gains,
            clarity=clarity,
            steady_level=np.pad(self.steady_level[start:end], (0, STEP_FRAMES), "edge"),
        )


class _Chain(NamedTuple):
    """The likeliest phones of the words that must make a sound."""

    numbers: np.ndarray  # of those words
    starts: np.ndarray  # of each one's phones, and then their count
    columns: np.ndarray  # (phones, 3): of the first, the middle and the last state; -1 for noise


class _Found(NamedTuple):
    """The outcome of one search. The last two are as in ``Anchors``."""

    path: np.ndarray  # rows of (word in the chain, first step, end step)
    word_gains: np.ndarray  # in spreads, each with any pause or return before it
    gain: float
    steady_level: np.ndarray
    best_state_lead: float

    @property
    def frames(self) -> int:
        """The number that its words cover."""
        return STEP_FRAMES * int((self.path[:, 2] - self.path[:, 1]).sum())


class AnchorFinder:
    """Any number of threads may share one."""

    def __init__(self, networks: TextNetworks, garbage: GarbageModel) -> None:
        self._networks, self._garbage = networks, garbage

    def find(self, steps: Scores, words: Sequence[WrittenWord], name: str) -> Anchors:
        """Search the scores of every ``STEP_FRAMES``-th frame. ``name`` is for messages."""
        background, chain = self._garbage.background(steps, STEP_FRAMES), self._chain(words, name)
        phones = int(np.count_nonzero(chain.columns[:, 0] >= 0))
        sound_frames = STEP_FRAMES * int(background.is_sound.sum())
        frames = max(1, min(sound_frames, _FRAMES_A_PHONE * phones))
        search = partial(_search, steps, background)
        found = search(chain, _PLAIN)
        if found.gain < _CLEAR_SCATTERED_GAIN * frames and sound_frames > 2 * frames:
            scattered = search(chain, _SCATTERED)
            rise, missed = scattered.gain - found.gain, frames - found.frames
            if (
                scattered.gain >= _CLEAR_SCATTERED_GAIN * frames
                and rise >= _CLEAR_SCATTERED_GAIN * missed
            ):
                found = scattered
        gain, clarity = found.gain / frames, found.gain / max(1, found.frames)
        is_clear = is_confirmed = is_its_text = bool(gain >= _CLEAR_GAIN)
        if not is_clear:
            by_chance = search(self._chain(words[::-1], name), _FORCING)
            advantage = search(chain, _FORCING).gain - by_chance.gain
            needed = max(_LEAST_ADVANTAGE * frames, _CHANCE_ADVANTAGE * frames**0.5)
            known = sum(word.origin != Origin.NOISE for word in words)
            is_confirmed = advantage > needed
            least = needed if self._networks.has_contexts else _MONOPHONE_SHARE * needed
            is_its_text = advantage > least or known < _LEAST_WORDS_TO_REJECT
            # A part may be clear, with nothing more to be found in the rest.
            of_that_part = found.gain + (_PLAIN.level - _FORCING.level) * found.frames
            is_clear = is_confirmed and clarity > CLEAR_WORDS and advantage < of_that_part + needed
            if is_its_text and not is_clear:
                found = search(chain, _LENIENT)
        starts, ends = np.full((2, len(words)), NOT_FOUND)
        numbers = chain.numbers[found.path[:, 0]]
        starts[numbers], ends[numbers] = STEP_FRAMES * found.path[:, 1:].T
        word_gains = np.zeros(len(words))
        word_gains[numbers] = found.word_gains
        return Anchors(
            word_gains=word_gains,
            starts=starts,
            ends=ends,
            gain=gain,
            clarity=clarity,
            steady_level=np.repeat(found.steady_level, STEP_FRAMES),
            best_state_lead=found.best_state_lead,
            has_sound=sound_frames >= _TRACE * _FRAMES_A_PHONE * phones,
            is_clear=is_clear,
            is_confirmed=is_confirmed,
            is_its_text=is_its_text,
        )

    def _chain(self, words: Sequence[WrittenWord], name: str) -> _Chain:
        states = self._networks.likeliest_states(words, name)
        numbers = [number for number, phones in enumerate(states) if phones]
        columns = np.array([row for phones in states for row in phones], np.int32).reshape(-1, 3)
        columns[columns == self._networks.garbage_column] = -1
        return _Chain(
            numbers=np.array(numbers, int),
            starts=np.cumsum([0, *(len(states[number]) for number in numbers)], dtype=np.int32),
            columns=columns,
        )


def _search(steps: Scores, background: Background, chain: _Chain, settings: _Settings) -> _Found:
    unit = background.usual_spread / STEP_FRAMES  # a spread in one frame, since a step has more
    search = RoughSearch(chain.columns, chain.starts, settings.return_cost * unit)
    count, steady_levels, lead = len(chain.numbers), [], 0.0
    position, is_lost, budget, usual_gain = 0, True, _FIRST_LOOKS * count, 0.0
    for scores, own in blocks_of(steps, background):
        lead += float((scores.max(axis=1) - own.best)[own.is_sound].sum())
        steady_levels.append(own.steady_level(scores) + settings.steady_offset)
        garbage = own.garbage(np.maximum(settings.level, steady_levels[-1]))
        pause = np.maximum(own.silence, garbage - own.spread)

        first, end = max(0, position - _WORDS_BEHIND), min(count, position + _WORDS_AHEAD)
        budget += _WORDS_A_BLOCK
        # Below the plain level any words gain, so a search cannot tell that it is lost.
        may_be_lost = is_lost or settings.level < _PLAIN.level or count <= _WORDS_A_BLOCK
        if may_be_lost and budget >= count and own.is_sound.any():
            first, end, budget = 0, count, budget - count
        gains = search.feed(scores, garbage, pause, first, end) / unit
        sound_frames = STEP_FRAMES * own.is_sound.sum()
        is_lost = gains.max() <= max(_LOST_GAIN, _LOST_SHARE * usual_gain) * sound_frames
        if not is_lost and sound_frames:
            usual_gain += _FOLLOWING * (gains.max() / max(sound_frames, len(scores)) - usual_gain)
        if not is_lost:  # where a text repeats itself, the paths that are behind gain too
            totals = np.where(gains >= gains.max() / 2, search.totals(first, end), -np.inf)
            position = first + int(totals.argmax())
    score, path = search.best_path()
    rows = np.array(path, float).reshape(-1, 4)
    return _Found(
        path=rows[:, :3].astype(int),
        word_gains=np.diff(rows[:, 3], prepend=0) / unit,
        gain=score / unit,
        steady_level=np.concatenate(steady_levels),
        best_state_lead=lead / max(1, int(background.is_sound.sum())),
    )
