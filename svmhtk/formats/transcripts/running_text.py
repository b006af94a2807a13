"""Running text, which may have speakers' names and time stamps."""

from dataclasses import dataclass, field
from itertools import pairwise

from svmhtk.formats.transcripts.cues import Cue, Media
from svmhtk.formats.transcripts.speaker_names import Label, labels_of
from svmhtk.formats.transcripts.time_stamps import Stamp, StampedLine, split_at_stamps

_OTTERS_FOOTER = "Transcribed by https://otter.ai"


@dataclass
class _Passage:
    """The text from one name or stamp to the next."""

    speaker: str | None
    stamp: Stamp | None
    lines: list[str] = field(default_factory=list)


def parse_running_text(text: str, media: Media) -> list[Cue]:
    """Return a cue for each name and stamp. Text that has neither is one cue, just as it is.

    A stamp ends the text before it and starts the text after it, so it may stand at either end of
    a paragraph.
    """
    lines = [line for line in map(str.strip, text.split("\n")) if line not in ("", _OTTERS_FOOTER)]
    split = split_at_stamps(lines, media.seconds)
    stamps = [stamp for line in split for stamp in line.stamps]
    openings = [next(filter(None, line.pieces), "") for line in split]
    labels = iter(labels_of([*filter(None, openings)], are_stamped=bool(stamps)))
    label_of_line = [next(labels) if opening else None for opening in openings]
    if not stamps and not any(label_of_line):
        return [Cue(text)]

    passages = _passages(split, label_of_line)
    if stamps and _can_be_trusted(stamps):
        return _timed(passages, first=stamps[0])
    return [Cue("\n".join(passage.lines), passage.speaker) for passage in passages]


def _passages(split: list[StampedLine], labels: list[Label | None]) -> list[_Passage]:
    passages = [_Passage(None, None)]
    for line, label in zip(split, labels, strict=True):
        for stamp, piece in zip([None, *line.stamps], line.pieces, strict=True):
            if stamp:
                passages.append(_Passage(passages[-1].speaker, stamp))
            if piece and label:
                passages.append(_Passage(label.name, passages[-1].stamp))
                piece, label = label.rest, None
            if piece:
                passages[-1].lines.append(piece)
    return passages


def _can_be_trusted(stamps: list[Stamp]) -> bool:
    """Stamps that go backwards were mistyped, or started again with a second tape."""
    return all(earlier.start <= later.start for earlier, later in pairwise(stamps)) and all(
        stamp.end is None or stamp.start <= stamp.end for stamp in stamps
    )


def _timed(passages: list[_Passage], first: Stamp) -> list[Cue]:
    """A passage with no text is kept, since its stamp ends the one before."""
    cues = []
    for passage in passages:
        stamp = passage.stamp or (first if first.start == 0 else None)
        start, end = (stamp.start, stamp.end) if stamp else (0.0, None)
        cues.append(Cue("\n".join(passage.lines), passage.speaker, start, end))
    return cues
