"""Divide an alignment into the cues of subtitles."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from svmhtk.formats.alignments import AlignedRecording, AlignedTurn, AlignedWord, spoken_intervals
from svmhtk.formats.doubts import is_counted

_LINE_CHARACTERS = 42  # a cue has up to two such lines
_CUE_SECONDS = 7.0
_OWN_CUE_SECONDS = 60.0  # a longer utterance is a passage, though the transcript gives its times
_PAUSE_SECONDS = 0.8  # which ends a cue
_MOST_UNSPOKEN_WORDS = 3  # in a row. So few were more likely swallowed than left out.
_CLAUSE_END_WORTH = 0.4  # as a place to cut, in seconds of pause

_SENTENCE_END = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u061f\u0964]\W*$")
_ABBREVIATION = re.compile(r"\W*(?:[A-HJ-Z]|Mrs?|Ms|Dr|Prof|St|Sra?)\.\s*")
_CLAUSE_END = re.compile(r"[,;:\u2013\u2014\u3001\uff0c]\W*$")

_Words = Sequence[AlignedWord]


class Cue(NamedTuple):
    """Some lines of text, none of them blank, and the time for which they show."""

    start: float
    end: float
    lines: list[str]
    speaker: str | None


def cues_of(recording: AlignedRecording) -> list[Cue]:
    """Return the cues of all the speakers, in the order of their starts."""
    turns = (turn for turn in recording.turns if turn.tier in recording.speaking_tiers)
    cues = (cue for turn in turns for cue in _cues_of_turn(turn) if cue.lines)
    return sorted(cues, key=lambda cue: cue.start)


def _cues_of_turn(turn: AlignedTurn) -> Iterator[Cue]:
    own_lines = [line.strip() for line in turn.text.splitlines() if line.strip()]
    if not turn.spoken:
        # A cue such as [music], or one that failed, has no better times than its own.
        if turn.times and not any(map(is_counted, turn.words)):
            yield Cue(*turn.times, own_lines, turn.tier)
        return
    start, end = turn.spoken[0].start, turn.spoken[-1].end
    if turn.times and end - start <= _OWN_CUE_SECONDS:
        yield Cue(start, end, own_lines, turn.tier)
        return
    pieces = [turn.words]
    if not (turn.is_utterance and _fits(turn.words)):
        pieces = [piece for phrase in _phrases(turn.words) for piece in _short_enough(phrase)]
    for words in pieces:
        if spoken := spoken_intervals(words):
            yield Cue(spoken[0].start, spoken[-1].end, _wrapped(_text_of(words)), turn.tier)


def _phrases(words: _Words) -> Iterator[_Words]:
    """Cut at the ends of sentences and at pauses, and leave out long runs of unspoken words."""
    phrase: list[AlignedWord] = []
    reached = None
    for is_unspoken, group in groupby(words, lambda word: word.start is None):
        run = list(group)
        if is_unspoken and len(run) > _MOST_UNSPOKEN_WORDS:
            yield phrase
            phrase, reached = [], None
            continue
        for word in run:
            pause = 0.0 if word.start is None or reached is None else word.start - reached
            if phrase and (pause >= _PAUSE_SECONDS or _ends_sentence(phrase[-1], word)):
                yield phrase
                phrase, reached = [], None
            phrase.append(word)
            reached = reached if word.end is None else word.end
    yield phrase


def _ends_sentence(word: AlignedWord, following: AlignedWord) -> bool:
    if not _SENTENCE_END.search(word.typed) or _ABBREVIATION.fullmatch(word.typed):
        return False
    return not following.text[:1].islower()


def _short_enough(words: _Words) -> list[_Words]:
    """Halve a phrase until its pieces fit, at a pause or a comma if one is near the middle."""
    if _fits(words):
        return [words]
    worth_of_cut: dict[int, float] = {}
    reached = None
    for index, word in enumerate(words):
        if word.start is not None and reached is not None:
            worth = word.start - reached - 2 * abs(index / len(words) - 0.5)
            ends_clause = _CLAUSE_END.search(words[index - 1].typed)
            worth_of_cut[index] = worth + (_CLAUSE_END_WORTH if ends_clause else 0.0)
        reached = reached if word.end is None else word.end
    if not worth_of_cut:
        return [words]
    cut = max(worth_of_cut, key=worth_of_cut.__getitem__)
    return _short_enough(words[:cut]) + _short_enough(words[cut:])


def _fits(words: _Words) -> bool:
    spoken = spoken_intervals(words)
    if spoken and spoken[-1].end - spoken[0].start > _CUE_SECONDS:
        return False
    return all(len(line) <= _LINE_CHARACTERS for line in _wrapped(_text_of(words)))


def _text_of(words: _Words) -> str:
    return " ".join("".join(word.typed or f"{word.text} " for word in words).split())


def _wrapped(text: str) -> list[str]:
    """Break a long text in two, at the space nearest its middle."""
    spaces = [index for index, character in enumerate(text) if character == " "]
    if len(text) <= _LINE_CHARACTERS or not spaces:
        return [text]
    cut = min(spaces, key=lambda index: abs(2 * index + 1 - len(text)))
    return [text[:cut], text[cut + 1 :]]
