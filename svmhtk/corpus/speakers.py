"""Who speaks in each utterance: from a file like Kaldi's utt2spk, or from HTK's % masks."""

import os
import re
from dataclasses import dataclass
from typing import Protocol

from svmhtk.errors import UsageError, mismatch
from svmhtk.formats.script import Entry
from svmhtk.formats.text import read_lines


class Speakers(Protocol):
    """A way to name speakers."""

    def of(self, entry: Entry) -> str:
        """Return an utterance's speaker, or raise ``SvmhtkError`` if it has none."""


def utterance_key(entry: Entry) -> str:
    """Return an utterance's name without its folder or extension."""
    return os.path.splitext(os.path.basename(entry.name))[0]


@dataclass(frozen=True)
class SpeakerFile:
    """Lines of ``utterance speaker``. The speaker is the last field, so a key may have spaces."""

    path: str
    speaker_of: dict[str, str]

    @classmethod
    def read(cls, path: str) -> "SpeakerFile":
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
        key = utterance_key(entry)
        if key not in self.speaker_of:
            raise mismatch(entry.name, f"a line for {key!r} in {self.path}", "none")
        return self.speaker_of[key]


@dataclass(frozen=True)
class KnownSpeakers:
    """The speakers of a folder's utterances, by their logical names."""

    speaker_of: dict[str, str]

    def of(self, entry: Entry) -> str:
        return self.speaker_of[entry.name]


class SpeakerMask:
    """A pattern with HTK's * and ?, in which each % matches one character of the speaker's name.

    It is tried on the whole logical name, then without its folder, and then on the key.
    """

    def __init__(self, mask: str) -> None:
        if "%" not in mask:
            raise UsageError(f"--speaker-mask: expected at least one %, found {mask!r}")
        wildcards = {"*": ".*?", "?": ".", "%": "(.)"}
        self._mask = mask
        self._pattern = re.compile("".join(wildcards.get(c, re.escape(c)) for c in mask))

    def of(self, entry: Entry) -> str:
        for name in (entry.name, os.path.basename(entry.name), utterance_key(entry)):
            if match := self._pattern.fullmatch(name):
                return "".join(match.groups())
        raise mismatch(entry.name, f"a name that matches --speaker-mask {self._mask}", "none")
