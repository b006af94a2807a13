"""How far to trust each aligned phone and word, from 0 to 1.

The evidence is a phone's lead over the best typical state in each of its frames, in spreads (see
hmm/garbage.py). That is the goodness of pronunciation of S. Witt and S. Young, Speech
Communication 30, 2000. A confidence is a logistic function of the lead above a threshold, times
the root of the number of frames, as a mean is surer by that factor.
"""

from collections.abc import Sequence

import numpy as np

from svmhtk.formats.alignments import AlignedWord
from svmhtk.hmm.garbage import Background
from svmhtk.lexicon.pronouncer import Origin

_BELOW_USUAL = 0.27  # the threshold lies so far below the lead that is usual in the utterance,
_THRESHOLDS = (-0.45, -0.1)  # but within these
_SLOPE = 2.0
_PRIOR_LOG_ODDS = 3.0
_BY_CHANCE = 0.4  # the most for words that could lie over any speech
_FEW_PHONES, _APART_FRAMES = 14, 60
_MOST_EVIDENCE = 5.0
_LONGEST_PHONE, _FRAMES_A_NAT = 50, 7  # one that lasts longer may lie over another sound


def confidences(
    starts: np.ndarray,
    ends: np.ndarray,
    scores: np.ndarray,
    words: np.ndarray,
    background: Background,
    *,
    is_noise: np.ndarray,
) -> tuple[list[float], list[float]]:
    """Return those of some phones, and those of their words, whose numbers ``words`` has.

    Spoken noise fits any sound, so it gives no evidence.
    """
    best = np.cumsum(np.append(0.0, background.best))
    frames = (ends - starts) * ~is_noise
    leads = (scores - best[ends] + best[starts]) * ~is_noise / background.usual_spread
    usual = np.median(leads / np.maximum(1, frames))
    surpluses = leads - frames * np.clip(usual - _BELOW_USUAL, *_THRESHOLDS)
    excesses = np.maximum(0, frames - _LONGEST_PHONE) / _FRAMES_A_NAT
    of_phones = np.array([surpluses, frames, excesses])
    of_words = np.add.reduceat(of_phones, np.flatnonzero(np.diff(words, prepend=-1)), axis=1)
    return _logistic(*of_phones), _logistic(*of_words)


def _logistic(surpluses: np.ndarray, frames: np.ndarray, excesses: np.ndarray) -> list[float]:
    evidence = np.minimum(_SLOPE * surpluses / np.sqrt(np.maximum(1, frames)), _MOST_EVIDENCE)
    log_odds = _PRIOR_LOG_ODDS * (frames > 0) + evidence - excesses
    return list((0.5 + 0.5 * np.tanh(log_odds / 2)).round(3).tolist())


def doubted(word: AlignedWord) -> AlignedWord:
    """Return a word that may fit only by chance, with confidences that say so."""
    if word.pronunciation == str(Origin.NOISE):
        return word
    phones = [one._replace(confidence=min(one.confidence, _BY_CHANCE)) for one in word.phones]
    return word._replace(confidence=min(word.confidence, _BY_CHANCE), phones=phones)


def with_strays_doubted(words: Sequence[AlignedWord]) -> list[AlignedWord]:
    """Doubt a few words that stand apart, beside a run of unspoken ones. Times are in frames."""
    phrases: list[list[AlignedWord]] = []
    for word in words:
        last = phrases[-1][-1] if phrases else None
        if last and last.phones and word.phones:
            goes_on = word.phones[0].start - last.phones[-1].end < _APART_FRAMES
        else:
            goes_on = bool(last and not last.phones and not word.phones)
        if not goes_on:
            phrases.append([])
        phrases[-1].append(word)
    is_unspoken = [
        not own[0].phones and sum(not one.is_annotation for one in own) > 1 for own in phrases
    ]
    result: list[AlignedWord] = []
    for number, phrase in enumerate(phrases):
        is_few = sum(len(word.phones) for word in phrase) <= _FEW_PHONES
        is_stray = is_few and any(is_unspoken[max(0, number - 1) : number + 2])
        result += map(doubted, phrase) if is_stray else phrase
    return result
