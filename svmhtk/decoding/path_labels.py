"""Write a path as HVite does: as words, models (-m) or states (-f), shaped by -o."""

from collections.abc import Iterator
from typing import NamedTuple

from svmhtk.decoding.search import Path, SearchSettings, WordVisit
from svmhtk.formats.labels import Label, strip_context

OUTPUT_LETTERS = "NCSTWMX"


class _Row(NamedTuple):
    name: str
    start: int  # frames
    end: int
    score: float
    model: "_Row | None" = None  # on a model's first state, with -m -f


def to_labels(path: Path, settings: SearchSettings, period: int, letters: str = "") -> list[Label]:
    """``letters`` are those of -o: N scores per frame, C times at frame centres, X no
    contexts, and no scores (S), times (T), word column (W) or model column (M).
    """

    def column(row: _Row) -> tuple[str, float]:
        frames = row.end - row.start
        score = row.score if "N" not in letters else row.score / frames if frames else 0.0
        name = strip_context(row.name) if "X" in letters else row.name
        return name, 0.0 if "S" in letters else score

    inward = period // 2 if "C" in letters else 0
    labels = []
    for word in path.words:
        for number, row in enumerate(_rows(word, settings)):
            auxiliary = [column(row.model)] if row.model and "M" not in letters else []
            if settings.detailed and number == 0 and "W" not in letters:
                language = settings.grammar_scale * word.language + settings.penalty
                auxiliary.append((word.pronunciation.word, 0.0 if "S" in letters else language))
            times = (row.start * period + inward, row.end * period - inward)
            start, end = (None, None) if "T" in letters else times
            name, score = column(row)
            labels.append(Label(name, start, end, score, tuple(auxiliary)))
    return labels


def _rows(word: WordVisit, settings: SearchSettings) -> Iterator[_Row]:
    if settings.trace_models:
        for model in word.models:
            whole = _Row(model.name, model.start, model.end, model.left_at - model.entered_at)
            if not settings.trace_states:
                yield whole
            starts = [(f"s{state.number}", state.start, state.entered_at) for state in model.states]
            for number, row in enumerate(_spans(starts, model.end, model.left_at)):
                yield row._replace(model=None if number else whole)
    elif settings.trace_states:
        starts = [
            (f"{model.name}[{state.number}]", state.start, state.entered_at)
            for model in word.models
            for state in model.states
        ]
        yield from _spans(starts, word.end, word.left_at - settings.penalty)
    elif word.pronunciation.output:
        yield _Row(word.pronunciation.output, word.start, word.end, word.left_at - word.entered_at)


def _spans(starts: list[tuple[str, int, float]], end: int, end_score: float) -> Iterator[_Row]:
    """Each state lasts, and scores, until the next one starts."""
    following = [*starts[1:], ("", end, end_score)]
    for (name, start, score), (_, stop, next_score) in zip(starts, following, strict=False):
        yield _Row(name, start, stop, next_score - score)
