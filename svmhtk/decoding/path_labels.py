"""Write a path as HVite does: as words, models (-m) or states (-f), shaped by -o."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from svmhtk.decoding.paths import Path, StateVisit, WordVisit, is_pause
from svmhtk.decoding.settings import SearchSettings
from svmhtk.formats.labels import HtkLabel, strip_context

OUTPUT_LETTERS = "NCSTWMX"


class _Segment(NamedTuple):
    """A word, model or state that gets a line of its own."""

    name: str
    start: int  # in frames
    end: int
    score: float
    model: "_Segment | None" = None  # on a model's first state, with -m -f


def to_labels(
    path: Path, settings: SearchSettings, period: int, letters: str = ""
) -> list[HtkLabel]:
    """Return a label for each word, model or state, as ``settings`` traced them.

    ``letters`` are those of HVite's -o. N gives scores per frame, C times at frame centres and
    X names without contexts. S leaves out the scores, T the times, W the word column and M the
    model column.
    """
    inward = period // 2 if "C" in letters else 0
    labels = []
    for word in path.words:
        for number, segment in enumerate(_segments(word, settings)):
            auxiliary = []
            if segment.model and "M" not in letters:
                auxiliary.append(_name_and_score(segment.model, letters))
            starts_word = number == 0 and not is_pause(word.pronunciation)
            if settings.detailed and starts_word and "W" not in letters:
                language = settings.grammar_scale * word.language + settings.penalty
                auxiliary.append((word.pronunciation.word, 0.0 if "S" in letters else language))
            start = end = None
            if "T" not in letters:
                start = segment.start * period + inward
                end = segment.end * period - inward
            name, score = _name_and_score(segment, letters)
            labels.append(HtkLabel(name, start, end, score, tuple(auxiliary)))
    return labels


def word_labels(path: Path, period: int) -> list[HtkLabel]:
    """Return a label for each word that is not hidden, however much of the path was traced."""
    return to_labels(path, SearchSettings(), period)


def _name_and_score(segment: _Segment, letters: str) -> tuple[str, float]:
    name = segment.name
    if "X" in letters:
        model, bracket, state = name.partition("[")
        name = strip_context(model) + bracket + state
    if "S" in letters:
        return name, 0.0
    if "N" in letters:
        frames = segment.end - segment.start
        return name, segment.score / frames if frames else 0.0
    return name, segment.score


def _segments(word: WordVisit, settings: SearchSettings) -> Iterator[_Segment]:
    if settings.trace_models:
        for model in word.models:
            whole = _Segment(model.name, model.start, model.end, model.score)
            if not settings.trace_states:
                yield whole
            elif model.states:
                named = [(f"s{state.number}", state) for state in model.states]
                left_at = model.left_at
                if model is word.models[-1]:  # HVite gives its last state the pronunciation's score
                    probability = word.pronunciation.probability
                    left_at += settings.pronunciation_scale * math.log(probability)
                first, *later = _state_segments(named, model.end, left_at)
                yield first._replace(model=whole)
                yield from later
    elif settings.trace_states:
        named = [
            (f"{model.name}[{state.number}]", state)
            for model in word.models
            for state in model.states
        ]
        penalty = 0.0 if is_pause(word.pronunciation) else settings.penalty
        yield from _state_segments(named, word.end, word.left_at - penalty)
    elif word.pronunciation.output:
        yield _Segment(word.pronunciation.output, word.start, word.end, word.score)


def _state_segments(
    named: Sequence[tuple[str, StateVisit]], last_end: int, last_score: float
) -> Iterator[_Segment]:
    """Yield a segment for each state, which lasts and scores until the next one starts."""
    for number, (name, state) in enumerate(named):
        end, left_at = last_end, last_score
        if number + 1 < len(named):
            _, following = named[number + 1]
            end, left_at = following.start, following.entered_at
        yield _Segment(name, state.start, end, left_at - state.entered_at)


def trace_line(path: Path, settings: SearchSettings, frames: int) -> str:
    """Return the line of HVite's -T 1. It counts a penalty for the final null word too."""
    words = path.dictionary_words()
    language = settings.grammar_scale * (
        sum(word.language for word in path.words) + path.final_language
    )
    acoustic = path.score - language - settings.penalty * len(words)
    language += settings.penalty * (len(words) + 1)
    return (
        f"{''.join(f'{word} ' for word in words)} ==  [{frames} frames] "
        f"{(acoustic + language) / frames:.4f} [Ac={acoustic:.1f} LM={language:.1f}] "
        f"(Act={path.mean_active:.1f})"
    )
