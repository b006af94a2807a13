"""HTK label files: ``[start [end]] name [score] {auxiliary [score]}`` on each line."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from svmhtk.errors import mismatch
from svmhtk.formats.text import NUMBER, Line, parse_float, quote, read_lines, split_fields, unquote


@dataclass(frozen=True, slots=True)
class HtkLabel:
    """One line of a label file."""

    name: str
    start: int | None = None  # in 100 ns
    end: int | None = None  # exclusive
    score: float = 0.0
    auxiliary: tuple[tuple[str, float], ...] = ()  # higher levels, each a name and a score


Transcription = list[list[HtkLabel]]  # the alternatives, best first; at least one


def read_labels(path: str) -> Transcription:
    """Read a label file."""
    return parse_transcription(read_lines(path))


def parse_transcription(lines: Iterable[Line]) -> Transcription:
    """Parse the lines of a label file or of one MLF entry."""
    alternatives: Transcription = [[]]
    for line in lines:
        if line.text == "///":
            alternatives.append([])
        else:
            alternatives[-1].append(_parse_label(line))
    return alternatives


def _parse_label(line: Line) -> HtkLabel:
    fields = split_fields(line.text)
    if len(fields) == 2 and all(NUMBER.fullmatch(field) for field in fields):
        expected = 'a label after the times (quote a numeric word: "5")'
        raise mismatch(line.place, expected, repr(line.text))
    times: list[int] = []
    # The last field is never a time, so a bare numeric word is still a word.
    while len(times) < 2 and len(fields) > 1 and NUMBER.fullmatch(fields[0]):
        times.append(round(parse_float(fields.pop(0), line.place)))
    levels = []
    while fields:
        name = unquote(fields.pop(0), line.place)
        score = 0.0
        if fields and NUMBER.fullmatch(fields[0]):
            score = parse_float(fields.pop(0), line.place)
        levels.append((name, score))
    name, score = levels[0]
    return HtkLabel(
        name,
        start=times[0] if times else None,
        end=times[1] if len(times) == 2 else None,
        score=score,
        auxiliary=tuple(levels[1:]),
    )


def format_transcription(transcription: Transcription, octal: bool = True) -> Iterator[str]:
    """Yield the lines. As in HTK, a score column that is zero throughout is left out."""
    for number, labels in enumerate(transcription):
        if number:
            yield "///"
        rows = [((label.name, label.score), *label.auxiliary) for label in labels]
        scored = {level for row in rows for level, (_, score) in enumerate(row) if score}
        for label, row in zip(labels, rows, strict=True):
            fields = [str(time) for time in (label.start, label.end) if time is not None]
            for level, (name, score) in enumerate(row):
                fields.append(quote(name, octal=octal))
                if level in scored:
                    fields.append(f"{score:f}")
            yield " ".join(fields)


def strip_context(name: str) -> str:
    """Turn ``l-p+r`` into ``p``."""
    return name.split("-", 1)[-1].rsplit("+", 1)[0] or name
