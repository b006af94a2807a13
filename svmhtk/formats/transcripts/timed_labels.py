"""Lines of ``start end text``: HTK's label files, TIMIT's prompts, and the same in seconds."""

import re
from itertools import pairwise
from typing import NamedTuple

from svmhtk.formats.transcripts.cues import Cue, Media, require_times

_NUMBER = r"[0-9]{1,18}(?:\.[0-9]{1,20})?"
_LINE = re.compile(rf"({_NUMBER})\s+({_NUMBER})(?:\s+(.*))?")
_SCORE = re.compile(r"-[0-9]+(?:\.[0-9]+)?|[0-9]+\.[0-9]{4,}")
_HTK_UNITS_A_SECOND = 1e7
_TIMIT_RATE = 16000  # its numbers stay the same when its audio is resampled
_LEAST_SECONDS_A_WORD = 0.05


class _Label(NamedTuple):
    place: str
    start: float  # in the file's own unit
    end: float
    text: str


def parse_timed_labels(text: str, path: str, media: Media) -> list[Cue] | None:
    """Return the labels, or None unless every line starts with numbers that can only be times."""
    labels, has_fractions = [], False
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if match := _LINE.fullmatch(line):
            place = f"{path}:{number}"
            labels.append(_Label(place, float(match[1]), float(match[2]), match[3] or ""))
            has_fractions |= "." in match[1] + match[2]
        elif line:
            return None
    if not any(label.text for label in labels):
        return None
    is_label_file = path.lower().endswith(".lab")
    unit = _unit_of_fractions(labels) if has_fractions else _unit(labels, media, is_label_file)
    labels = _without_scores(labels)
    is_of_htk = unit == _HTK_UNITS_A_SECOND or (
        is_label_file and len(labels) > 1 and not has_fractions and _has_letters(labels)
    )
    if is_of_htk and all(len(label.text.split()) < 2 for label in labels):
        return [Cue(" ".join(label.text for label in labels if label.text))]
    if unit is None:
        return None
    for label in labels:
        require_times(label.start / unit, label.end / unit, label.place)
    return [Cue(label.text, None, label.start / unit, label.end / unit) for label in labels]


def _unit_of_fractions(labels: list[_Label]) -> float | None:
    """These are seconds, unless they are spoken, as in "1.5 2.5 and so on"."""
    first = labels[0]
    is_lone_pair = len(labels) == 1 and first.start >= 1
    return 1.0 if _can_be_said(labels, 1.0) and _has_letters(labels) and not is_lone_pair else None


def _unit(labels: list[_Label], media: Media, is_label_file: bool) -> float | None:
    """Return how many of the whole numbers make a second, or None if they are spoken numbers."""
    first, last = labels[0].start, max(label.end for label in labels)
    are_adjacent = len(labels) > 1 and all(a.end == b.start for a, b in pairwise(labels))
    if is_label_file and last >= _HTK_UNITS_A_SECOND / 10 and (len(labels) > 1 or first == 0):
        return _HTK_UNITS_A_SECOND
    if not (_has_letters(labels) or are_adjacent or first == 0):
        return None
    rates = (media.rate, _TIMIT_RATE, _HTK_UNITS_A_SECOND)
    for unit in rates:
        if abs(last / unit - media.seconds) <= 0.1 * media.seconds and _can_be_said(labels, unit):
            return unit
    if len(labels) > 1 or first == 0:
        for unit in (1000, *rates) if len(labels) > 1 else rates:
            if 0.2 <= last / unit / max(media.seconds, 0.1) <= 2 and _can_be_said(labels, unit):
                return unit
    if not (are_adjacent and _has_letters(labels)):
        return None
    return 1.0 if last <= 2 * media.seconds else _HTK_UNITS_A_SECOND if is_label_file else None


def _can_be_said(labels: list[_Label], unit: float) -> bool:
    """Tell whether the labels are in order, and last long enough for their words."""
    seconds = sum(label.end - label.start for label in labels) / unit
    words = sum(len(label.text.split()) for label in _without_scores(labels))
    is_ordered = all(earlier.start <= later.start for earlier, later in pairwise(labels))
    return is_ordered and seconds >= _LEAST_SECONDS_A_WORD * words


def _has_letters(labels: list[_Label]) -> bool:
    return any(re.search(r"[^\W\d_]", label.text) for label in labels)


def _without_scores(labels: list[_Label]) -> list[_Label]:
    """HVite writes a score after each label, and with -m the word after its first phone's."""
    fields = [label.text.split() for label in labels]
    if not all(len(own) > 1 and _SCORE.fullmatch(own[1]) for own in fields):
        return labels
    column = 2 if any(len(own) > 2 for own in fields) else 0
    return [
        label._replace(text=own[column] if len(own) > column else "")
        for label, own in zip(labels, fields, strict=True)
    ]
