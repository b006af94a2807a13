"""Tables of utterances: FAVE's five columns, Audacity's labels, and those with a header row."""

import csv
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.transcripts.clock import CLOCK, seconds_of
from svmhtk.formats.transcripts.cues import Contents, Cue, Media, SourceTier, require_times
from svmhtk.formats.transcripts.speaker_names import labels_of, with_one_spelling
from svmhtk.formats.transcripts.tier_names import names_notes, words_in

_TIME = re.compile(
    rf"{CLOCK}|-?(?:\d{{1,12}}(?:[.,]\d{{0,20}})?|[.,]\d{{1,20}})(?:[eE][-+]?\d{{1,2}})?"
)
_HEADINGS = {
    "start": {"start", "begin", "beg", "beginning", "onset", "from", "tmin", "xmin"},
    "end": {"end", "stop", "offset", "to", "tmax", "xmax"},
    "text": {"text", "transcript", "transcription", "utterance", "label", "word", "annotation"},
    "speaker": {"speaker", "tier", "participant", "name"},
}
_LETTER = re.compile(r"[^\W\d_]")
_MOST_TITLE_ROWS = 5


class _Row(NamedTuple):
    place: str
    cells: list[str]

    def has_time(self, column: int) -> bool:
        return column < len(self.cells) and bool(_TIME.fullmatch(self.cells[column].strip()))


class _Layout(NamedTuple):
    """The columns, counted from 0."""

    start: int
    end: int
    text: int
    speaker: int | None = None
    is_text_last: bool = True  # so that it may hold the separator

    def fits(self, row: _Row) -> bool:
        return row.has_time(self.start) and row.has_time(self.end)


_FAVE = _Layout(2, 3, 4, speaker=1)  # after the speaker's code
_AUDACITY = _Layout(0, 1, 2)
_LAYOUTS = (_FAVE, _Layout(1, 2, 3, speaker=0), _AUDACITY)


def parse_columns(text: str, path: str, media: Media) -> Contents | None:
    """Return a table's utterances, or None if the text is no such table."""
    for separator in "\t;,|":
        if separator not in text:
            continue
        rows = list(_rows(text, separator, path))
        if found := _headed(rows) or _headless(rows, separator):
            layout, body = found
            cues = [_cue(row, layout, separator) for row in body]
            return _contents(_in_seconds(cues, body, media), layout)
    return None


def _rows(text: str, separator: str, path: str) -> Iterator[_Row]:
    for number, line in enumerate(text.split("\n"), start=1):
        cells = _cells(line, separator)
        while cells and not cells[-1].strip():
            cells.pop()
        if cells and cells[0].strip() != "\\":  # Audacity's line of frequencies
            yield _Row(f"{path}:{number}", cells)


def _cells(line: str, separator: str) -> list[str]:
    """A spreadsheet quotes whole cells. Other programs write quotes as they were typed."""
    try:
        return next(csv.reader([line], delimiter=separator, strict=True), [])
    except csv.Error:
        return line.split(separator)


def _headed(rows: list[_Row]) -> tuple[_Layout, list[_Row]] | None:
    for number, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]):
        columns: dict[str, int] = {}
        for column, cell in enumerate(row.cells):
            words = words_in(cell)
            kinds = [kind for kind, names in _HEADINGS.items() if not names.isdisjoint(words)]
            if kinds and len(words) <= 4 and (kinds[0] not in columns or words[-1] == "name"):
                columns[kinds[0]] = column
        if {"start", "end", "text"} <= columns.keys():
            start, end, text = columns["start"], columns["end"], columns["text"]
            layout = _Layout(start, end, text, columns.get("speaker"), text == len(row.cells) - 1)
            body = [later for later in rows[number + 1 :] if later.cells != row.cells]
            if any(map(layout.fits, body)):
                return layout, body
    return None


def _headless(rows: list[_Row], separator: str) -> tuple[_Layout, list[_Row]] | None:
    """Take the layout that most rows have. Rows before the first with a time are a title."""
    for layout in _LAYOUTS:
        fitting = [row for row in rows if layout.fits(row)]
        has_text = any(len(row.cells) > layout.text for row in fitting)
        are_labels_numbers = not has_text and all(map(_AUDACITY.fits, fitting))
        if not fitting or (are_labels_numbers and layout != _AUDACITY):
            continue
        first = next(
            number
            for number, row in enumerate(rows)
            if row.has_time(layout.start) or row.has_time(layout.end)
        )
        is_most = first <= min(_MOST_TITLE_ROWS, len(fitting)) and (
            len(fitting) >= (len(rows) - first) / 2
        )
        if is_most and _are_times(fitting, layout, separator):
            return _with_other_columns(layout, fitting, separator), rows[first:]
    return None


def _with_other_columns(layout: _Layout, rows: list[_Row], separator: str) -> _Layout:
    """Between the end and the text may come a duration, as ELAN exports it, or the speaker."""
    filled = [row for row in rows if len(row.cells) > layout.text]
    width = min((len(row.cells) for row in filled), default=0)
    text = layout.text
    while text + 1 < width and all(row.has_time(text) for row in filled):
        text += 1
    if separator == "\t" and layout.speaker is None and text + 1 < width:
        return layout._replace(speaker=text, text=text + 1)
    return layout._replace(text=text)


def _are_times(rows: list[_Row], layout: _Layout, separator: str) -> bool:
    """Prose such as "1, 2, 3, go" and a list of digits have numbers in columns too."""
    times = [row.cells[column] for row in rows for column in (layout.start, layout.end)]
    has_letters = any(_LETTER.search(cell) for row in rows for cell in row.cells[layout.text :])
    has_names = any(_LETTER.search(cell) for row in rows for cell in row.cells[: layout.start])
    has_fractions = not all(time.strip().isdecimal() for time in times)
    is_precise = all(re.search(r"[.,][0-9]{3}", time) for time in times)
    if separator != "\t":
        is_spaced = any(time.startswith(" ") for time in times)
        return has_fractions and has_letters and (is_precise or not is_spaced)
    if has_fractions:
        return has_letters or has_names or is_precise
    is_counting = all(_number(end) == _number(start) + 1 for start, end in pairwise(times))
    return has_letters and (has_names or not is_counting)


def _cue(row: _Row, layout: _Layout, separator: str) -> Cue:
    if not layout.fits(row):
        expected = f"a start and an end in columns {layout.start + 1} and {layout.end + 1}"
        raise mismatch(row.place, expected, repr(separator.join(row.cells)[:60]))
    cells = row.cells + [""] * (max(layout.text, layout.speaker or 0) + 1 - len(row.cells))
    text = separator.join(cells[layout.text : None if layout.is_text_last else layout.text + 1])
    speaker = None if layout.speaker is None else cells[layout.speaker].strip()
    if (layout.speaker, layout.start) == (_FAVE.speaker, _FAVE.start):
        speaker = speaker or cells[0].strip()
    start, end = (_number(cells[column].strip()) for column in (layout.start, layout.end))
    return Cue(text.strip(), speaker or None, start, end)


def _number(time: str) -> float:
    return seconds_of(time) if ":" in time else float(time.replace(",", "."))


def _in_seconds(cues: list[Cue], rows: list[_Row], media: Media) -> list[Cue]:
    """Whole numbers that are too large to be seconds are milliseconds, as in Whisper's .tsv."""
    spans = [(cue.start or 0.0, cue.end or 0.0) for cue in cues]
    units_a_second = 1.0
    if all(time.is_integer() for span in spans for time in span):
        longest = max(end - start for start, end in spans)
        last = max(end for _, end in spans)
        if last > 2 * media.seconds and longest >= 100:
            units = (1000, media.rate)
            units_a_second = next((unit for unit in units if last <= 8 * unit * media.seconds), 1e7)
    scaled = []
    for cue, row, span in zip(cues, rows, spans, strict=True):
        start, end = (time / units_a_second for time in span)
        require_times(start, end, row.place)
        scaled.append(cue._replace(start=start, end=end if end > start else None))  # a point label
    return scaled


def _contents(cues: list[Cue], layout: _Layout) -> Contents:
    """Tables with speakers are exports of ELAN's or Praat's tiers, which may be notes."""
    if layout.speaker is None:
        labels = labels_of([cue.text for cue in cues])
        named = [
            cue._replace(text=label.rest, speaker=label.name) if label else cue
            for cue, label in zip(cues, labels, strict=True)
        ]
        return Contents(cues=named)
    if not all(cue.speaker for cue in cues):
        return Contents(cues=cues)
    tiers: dict[str, list[Cue]] = {}
    for cue in with_one_spelling(cues):
        if cue.text:
            tiers.setdefault(cue.speaker or "", []).append(cue)
    return Contents(
        tiers=[SourceTier(name, own, name, not names_notes(name)) for name, own in tiers.items()]
    )
