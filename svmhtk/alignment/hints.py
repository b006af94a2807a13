"""Align a run of passages whose times are only hints.

Each is first aligned within its own times. Those that do not lie wholly there are then aligned
together, as one text, in as much of the time between their neighbours as they may need. A passage
takes its new place if its phones are surer there.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from svmhtk.alignment.text_aligner import TextAlignment
from svmhtk.formats.alignments import DOUBTFUL_BELOW
from svmhtk.lexicon.pronouncer import Origin, WrittenWord

_REACH = 1.0  # seconds beyond the hints, and as much again for each word that is missing
_LEAST_PHONES_TO_TRUST = 12  # since fewer may fit the wrong place by chance
_WORTH_MOVING = 0.5  # in the sum of the phones' confidences
_LEAST_SHARE_ELSEWHERE = 0.7  # of its words that must be sure, for a passage to leave its times


class Passage(NamedTuple):
    """Words that are spoken in order, and the times in which they are said to lie."""

    words: Sequence[WrittenWord]
    start: float
    end: float
    speaker: str
    name: str  # for messages


Align = Callable[[Passage], TextAlignment]


def align_in_order(passages: Sequence[Passage], align: Align) -> list[TextAlignment]:
    """Return alignments whose words follow each other."""
    results, reached = [], 0.0
    for passage in passages:
        results.append(align(passage._replace(start=max(reached, passage.start))))
        reached = _end_of(results[-1], reached)
    for run in list(_unsettled_runs(passages, results)):
        earlier = (_end_of(results[number], 0.0) for number in reversed(range(run.start)))
        later = (_start_of(results[number], 0.0) for number in range(run.stop, len(results)))
        before, after = next(filter(None, earlier), 0.0), next(filter(None, later), math.inf)
        results[run] = _realigned(passages[run], results[run], align, before, after)
    return results


def _unsettled_runs(
    passages: Sequence[Passage], results: Sequence[TextAlignment]
) -> Iterator[slice]:
    is_lost = [_misses_an_edge(result) for result in results]
    for order in (range(len(results)), reversed(range(len(results)))):
        follows_lost = False
        for number in order:
            phones = sum(len(word.phones) for word in results[number].words)
            is_lost[number] |= follows_lost and phones < _LEAST_PHONES_TO_TRUST
            follows_lost = is_lost[number]
    first = None
    for number, (passage, result) in enumerate(zip(passages, results, strict=True)):
        is_unsettled = is_lost[number] or _fills_an_edge(passage, result)
        if first is not None:
            is_apart = passage.start - passages[number - 1].end > 2 * _REACH
            if not is_unsettled or (is_apart and not (is_lost[number] and is_lost[number - 1])):
                yield slice(first, number)
                first = None
        if is_unsettled and first is None:
            first = number
    if first is not None:
        yield slice(first, len(passages))


def _realigned(
    passages: Sequence[Passage],
    old: Sequence[TextAlignment],
    align: Align,
    before: float,
    after: float,
) -> list[TextAlignment]:
    """Try some passages again, between the times of the words ``before`` and ``after`` them."""
    reach = _REACH * (1 + sum(_sure_words(result).count(False) for result in old))
    together = max(passages, key=lambda passage: len(passage.words))._replace(
        words=[word for passage in passages for word in passage.words],
        start=max(before, passages[0].start - reach),
        end=min(after, passages[-1].end + reach),
    )
    new = align(together).split([len(passage.words) for passage in passages])
    moves = [_is_better(*choice) for choice in zip(passages, old, new, strict=True)]
    limits = [after]
    for result, is_moved in zip(reversed(new), reversed(moves), strict=True):
        limits.append(_start_of(result, limits[-1]) if is_moved else limits[-1])

    chosen = []
    for passage, own_old, own_new, is_moved in zip(passages, old, new, moves, strict=True):
        limits.pop()
        choices = [own_new] if is_moved else [own_old, own_new]
        fitting = (
            result
            for result in choices
            if before <= _start_of(result, before) and _end_of(result, 0.0) <= limits[-1]
        )
        chosen.append(next(fitting, TextAlignment.of_unspoken(passage.words)))
        before = _end_of(chosen[-1], before)
    return chosen


def _is_better(passage: Passage, old: TextAlignment, new: TextAlignment) -> bool:
    stays_near = _start_of(new, math.inf) < passage.end and _end_of(new, 0.0) > passage.start
    is_sure = _sure_words(new)
    if not stays_near and is_sure.count(True) < _LEAST_SHARE_ELSEWHERE * len(is_sure):
        return False
    needed = -_WORTH_MOVING if stays_near and _fills_an_edge(passage, old) else _WORTH_MOVING
    return _sureness(new) > _sureness(old) + needed


def _sureness(result: TextAlignment) -> float:
    return sum(phone.confidence for word in result.words for phone in word.phones)


def _sure_words(result: TextAlignment) -> list[bool]:
    return [word.confidence >= DOUBTFUL_BELOW for word in result.words if not word.is_annotation]


def _misses_an_edge(result: TextAlignment) -> bool:
    is_sure = _sure_words(result)
    return bool(is_sure) and not (is_sure[0] and is_sure[-1] and 2 * sum(is_sure) > len(is_sure))


def _fills_an_edge(passage: Passage, result: TextAlignment) -> bool:
    """Spoken noise does not count, since it would fill any time that it was given."""
    known = [word for word in result.words if word.pronunciation != str(Origin.NOISE)]
    result = result._replace(words=known)
    return _start_of(result, math.inf) <= passage.start or _end_of(result, -1.0) >= passage.end


def _start_of(result: TextAlignment, otherwise: float) -> float:
    return next((word.phones[0].start for word in result.words if word.phones), otherwise)


def _end_of(result: TextAlignment, otherwise: float) -> float:
    return next((word.phones[-1].end for word in result.words[::-1] if word.phones), otherwise)
