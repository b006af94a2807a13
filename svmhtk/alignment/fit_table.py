"""The table of fits, in which the turns that failed or fit worst come first."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from svmhtk.alignment.results import RecordingResult
from svmhtk.formats.doubts import DoubtCounts, is_counted
from svmhtk.formats.spreadsheets import tsv_line
from svmhtk.lexicon.pronouncer import Origin

_LISTED = str(Origin.DICTIONARY)


class FitRow(NamedTuple):
    """One line of the table: a recording, or one utterance of its transcript."""

    fit: float  # -inf for a failure
    file: str
    speaker: str = ""
    start: str = ""
    end: str = ""
    words: str = ""
    unknown_words: str = ""
    failure: str = ""
    doubts: DoubtCounts = DoubtCounts()  # which has a column for each count


def fit_rows(result: RecordingResult) -> list[FitRow]:
    """Return a row for each turn."""
    rows, untranscribed = [], _untranscribed_by_turn(result)
    for number, (start, end, outcome) in enumerate(result.turns):
        speaker = result.recording.turns[number].speaker
        place = (result.recording.name, speaker, f"{start:.2f}", f"{end:.2f}")
        if isinstance(outcome, str):
            rows.append(FitRow(-math.inf, *place, failure=outcome))
            continue
        words = list(filter(is_counted, outcome.words))
        unknown = sum(word.pronunciation != _LISTED and not word.is_annotation for word in words)
        doubts = DoubtCounts.of(words, untranscribed.get(number, []))
        rows.append(FitRow(outcome.fit, *place, str(len(words)), str(unknown), doubts=doubts))
    return rows


def fit_lines(rows: Iterable[FitRow]) -> Iterator[str]:
    """Yield the table's lines. Of the failures, those of whole recordings come first."""
    yield tsv_line([*FitRow._fields[:-1], *DoubtCounts._fields])
    for row in sorted(rows, key=lambda row: (row.fit, bool(row.start))):
        *counts, seconds = row.doubts
        if row.failure:
            yield tsv_line(["failed", *row[1:-1], *[""] * len(row.doubts)])
        else:
            yield tsv_line([f"{row.fit:.3f}", *row[1:-1], *map(str, counts), f"{seconds:.2f}"])


def _untranscribed_by_turn(result: RecordingResult) -> dict[int, list[tuple[float, float]]]:
    """Give each stretch to the last aligned turn that starts before it, or else to the first."""
    starts = sorted(
        (turn.start, number)
        for number, turn in enumerate(result.turns)
        if not isinstance(turn.outcome, str)
    )
    stretches: dict[int, list[tuple[float, float]]] = {}
    for start, end in result.untranscribed if starts else []:
        _, number = starts[max(0, bisect_right(starts, (start, math.inf)) - 1)]
        stretches.setdefault(number, []).append((start, end))
    return stretches
