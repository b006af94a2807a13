"""How readily the exact search departs from its text.

In clear speech a word that does not fit was not spoken, but in noise it may just be hard to hear.
So the settings go by the clarity of the anchors. They were chosen on libri5's dev set.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmhtk.alignment.anchors import Anchors
from svmhtk.alignment.text_networks import LaneScores
from svmhtk.lexicon.pronouncer import Origin, WrittenWord

_LEAST_UNREAD_RUN = 4  # words; the anchors may miss fewer by chance
_WORDS_BESIDE_ANCHORS = 60  # of a longer run that they missed; the others are not searched for
_ENTERING_BESIDE_NOISE = 20.0
_BEAM = 11.0  # spreads, beyond the cost of leaving the text


class Tolerance(NamedTuple):
    """All are in spreads (see hmm/garbage.py)."""

    level: float  # of the garbage model
    entering: float  # the cost of leaving the text
    skipping: float  # the cost of each word that is passed over
    entering_unread: float  # the same two, in a run of words that the anchors missed
    skipping_unread: float

    @classmethod
    def for_speech(cls, anchors: Anchors) -> "Tolerance":
        """Interpolate in the table."""
        clarity = anchors.clarity if anchors.is_clear else 0.0
        columns = zip(*_BY_CLARITY.values(), strict=True)
        return cls(*(float(np.interp(clarity, list(_BY_CLARITY), column)) for column in columns))

    def beam(self, is_found: np.ndarray) -> float:
        """Return one that is wide enough to pass over a few words, or over those not found."""
        return _BEAM + (self.entering if is_found.all() else self.entering_unread)

    def lane_scores(
        self, words: Sequence[WrittenWord], is_found: np.ndarray, *, unit: float
    ) -> LaneScores:
        """Price the lane beside some words. ``unit`` is a spread, as an unscaled link score."""
        runs = np.diff(
            np.flatnonzero(np.diff(is_found, prepend=~is_found[:1], append=~is_found[-1:]))
        )
        is_unread = ~is_found & np.repeat(runs >= _LEAST_UNREAD_RUN, runs)
        entering = np.full(len(words) + 1, self.entering)
        skipping = np.where(is_unread, self.skipping_unread, self.skipping)
        for number, word in enumerate(words):
            if word.is_annotation or word.origin == Origin.NOISE:  # its sound is not the lane's
                entering[number : number + 2] = _ENTERING_BESIDE_NOISE
                skipping[number] *= not word.is_annotation
        entering[:-1][is_unread] = self.entering_unread
        return LaneScores((-unit * entering).tolist(), (-unit * skipping).tolist())


_BY_CLARITY = {
    0.05: Tolerance(-0.3, 15.0, 6.0, 12.0, 1.0),
    0.2: Tolerance(-0.15, 12.0, 6.0, 12.0, 0.1),
    0.4: Tolerance(-0.1, 1.5, 6.0, 12.0, 0.1),
}


def words_to_search(anchors: Anchors) -> np.ndarray:
    """Return the numbers of the words that are near an anchor, or with none, near the start."""
    numbers, found = np.arange(len(anchors.starts)), np.flatnonzero(anchors.is_found)
    found = found if len(found) else numbers[:1]
    before, after = (
        np.searchsorted(found, numbers + reach)
        for reach in (-_WORDS_BESIDE_ANCHORS, _WORDS_BESIDE_ANCHORS + 1)
    )
    return np.asarray(numbers[before < after])
