"""Short parts of a corpus, from which to learn about a speaker before aligning all of it."""

from collections.abc import Iterator

from svmhtk.corpus.folders import Recording, Turn
from svmhtk.formats.script import Entry

_SECONDS = 12.0  # a turn of under twice this is one excerpt


def excerpts_of(recording: Recording, turn: Turn) -> Iterator[Entry]:
    """Cut a turn's audio into equal parts. Each keeps the turn's name, and so all its words."""
    start, end = recording.span_of(turn)
    count = int((end - start) / _SECONDS)
    if count < 2:
        if end > start:
            yield turn.entry
        return
    first, size = (
        int(seconds * 1e7 / recording.period) for seconds in (start, (end - start) / count)
    )
    for number in range(count):
        yield turn.entry._replace(segment=(first + number * size, first + (number + 1) * size))
