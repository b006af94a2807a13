"""Who speaks in each utterance: from a file like Kaldi's utt2spk, or from HTK's % masks."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from svmhtk.errors import mismatch
from svmhtk.formats.script import Entry
from svmhtk.formats.text import read_lines

_WILDCARDS = {"*": ".*?", "?": ".", "%": "(.)"}


class Speakers(Protocol):
    """A way to name speakers."""

    def of(self, entry: Entry) -> str:
        """Return an utterance's speaker, or raise ``SvmhtkError`` if it has none."""


def utterance_key(entry: Entry) -> str:
    """Return an utterance's name without its folder or extension."""
    return os.path.splitext(os.path.basename(entry.name))[0]


def spread_out(entries: Sequence[Entry]) -> list[Entry]:
    """Put entries in an order whose every beginning is an even sample of them all."""
    middle = (len(entries) + 1) // 2  # where it starts
    order = sorted(range(len(entries)), key=lambda number: f"{number:032b}"[::-1])  # van der Corput
    return [entries[(middle + number) % len(entries)] for number in order]


@dataclass(frozen=True)
class SpeakerTable:
    """Lines of ``utterance speaker``. The speaker is the last field, so a key may have spaces."""

    path: str
    speaker_of: dict[str, str]  # by key, or by the whole logical name

    @classmethod
    def read(cls, path: str) -> "SpeakerTable":
        """Read the file, and refuse an utterance that has two speakers."""
        speaker_of: dict[str, str] = {}
        for place, text in read_lines(path):
            if len(fields := text.rsplit(maxsplit=1)) != 2:
                raise mismatch(place, "'utterance speaker'", repr(text))
            key, speaker = fields
            if speaker_of.setdefault(key, speaker) != speaker:
                found = f"{speaker_of[key]!r} and {speaker!r}"
                raise mismatch(place, f"one speaker for {key!r}", found)
        if not speaker_of:
            raise mismatch(path, "lines of 'utterance speaker'", "an empty file")
        return cls(path, speaker_of)

    def of(self, entry: Entry) -> str:
        key = entry.name if entry.name in self.speaker_of else utterance_key(entry)
        if key not in self.speaker_of:
            raise mismatch(entry.name, f"a line for {key!r} in {self.path}", "none")
        return self.speaker_of[key]


def masked_speaker(mask: str, names: Iterable[str]) -> str | None:
    """Return what each % matches in the first name that fits a pattern with HTK's * and ?."""
    pattern = "".join(_WILDCARDS.get(letter, re.escape(letter)) for letter in mask)
    matches = (re.fullmatch(pattern, name) for name in names)
    return next(("".join(match.groups()) for match in matches if match), None)


@dataclass(frozen=True)
class SpeakerMask:
    """A mask for the whole logical name, or else for that without its folder, or for the key."""

    mask: str

    def of(self, entry: Entry) -> str:
        names = (entry.name, os.path.basename(entry.name), utterance_key(entry))
        if (speaker := masked_speaker(self.mask, names)) is None:
            raise mismatch(entry.name, f"a name that matches --speaker-mask {self.mask}", "none")
        return speaker
