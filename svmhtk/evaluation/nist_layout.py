"""Print a tally in the boxed layout of HResults' -h."""

import os
import time
from collections.abc import Iterator, Sequence

from svmhtk.evaluation.hresults_layout import (
    Layout,
    clipped,
    confusion_matrix,
    interval_line,
    sentence_lines,
)
from svmhtk.evaluation.tally import Sentence, Tally

_WIDTH = 61  # inside the box
_MOST_NAMED_FILES = 5
_TITLES = "  Corr    Sub    Del    Ins    Err"


def format_nist_report(
    tally: Tally, layout: Layout, *, references: Sequence[str], recognised: Sequence[str]
) -> Iterator[str]:
    """Yield the box, and then the interval."""
    header = [_rule("-", ",."), _row(f" HTK Results Analysis at {time.ctime()}")]
    header.append(_row(f" Ref: {clipped(references[-1], 54)}"))
    for number, name in enumerate(recognised[:_MOST_NAMED_FILES]):
        header.append(_row(f" {'' if number else 'Rec':3}: {clipped(name, 54)}"))
    if layout.by_file:
        yield from (*header, _rule("-"), _row(f"      FILE       |{_TITLES}"))
    yield from sentence_lines(tally, layout, _file_row)
    if not layout.by_file:
        yield from header

    if layout.speaker_mask:
        yield from (_rule("-"), _row(f"    SPKR | # Snt |{_TITLES}  S. Err"))
        for name, speaker_tally in tally.by_speaker(layout.speaker_mask).items():
            yield from (_rule("-"), _total_row(clipped(name, 7), speaker_tally))
        yield _rule("=")
    else:
        yield from (_rule("="), _row(f"           # Snt |{_TITLES}  S. Err"), _rule("-"))
    yield from (_total_row("Sum/Avg", tally), _rule("-", "`'"))
    if layout.matrix_words is not None:
        yield from confusion_matrix(tally, layout.matrix_words)
    yield interval_line(tally)


def _row(text: str) -> str:
    return f"    |{text:{_WIDTH}}|"


def _rule(character: str, ends: str = "||") -> str:
    return f"    {ends[0]}{character * _WIDTH}{ends[1]}"


def _shares(tally: Tally) -> str:
    counts = (tally.hits, tally.substitutions, tally.deletions, tally.insertions)
    shares = [100 * count / max(tally.words, 1) for count in counts]
    return "".join(f"{share:7.2f}" for share in [*shares, 100 - tally.accuracy])


def _file_row(sentence: Sentence) -> list[str]:
    name = clipped(os.path.basename(sentence.recognised_name), 15)
    return [_rule("-"), _row(f" {name:>15} |{_shares(Tally.of([sentence]))}")]


def _total_row(name: str, tally: Tally) -> str:
    sentences = len(tally.sentences)
    wrong = 100 - 100 * tally.correct_sentences / sentences
    return _row(f" {name:>7} |{sentences:5}  |{_shares(tally)}{wrong:7.2f}")
