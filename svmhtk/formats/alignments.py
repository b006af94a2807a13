"""The words and phones of a recording, and the four forms in which ``align`` writes them."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from svmhtk.formats.labels import HtkLabel
from svmhtk.formats.mlf import format_mlf_entry
from svmhtk.formats.text import legible
from svmhtk.formats.textgrid import Interval, Tier, format_textgrid


class AlignedWord(NamedTuple):
    """A word as it was typed, with its times in seconds and its phones."""

    text: str
    start: float
    end: float
    phones: list[Interval]
    pronunciation: str  # where that came from: dictionary, guessed or noise


@dataclass(frozen=True, kw_only=True)
class AlignedRecording:
    """Each speaker's words. The gaps between them are pauses, or were not transcribed."""

    name: str  # the recording's path from its corpus's folder
    seconds: float
    words_of: dict[str | None, list[AlignedWord]]  # by the transcript's tier, if it had tiers

    @property
    def stem(self) -> str:
        """The name without its extension."""
        return os.path.splitext(self.name)[0]

    def textgrid_lines(self) -> Iterator[str]:
        """Yield the tiers words and phones. With several speakers, each has a pair of its own."""
        tiers = []
        for speaker, words in self.words_of.items():
            prefix = f"{speaker} - " if len(self.words_of) > 1 else ""
            tiers.append(Tier(f"{prefix}words", [Interval(*word[:3]) for word in words]))
            tiers.append(
                Tier(f"{prefix}phones", [phone for word in words for phone in word.phones])
            )
        return map(legible, format_textgrid(tiers, self.seconds))

    def json_lines(self) -> list[str]:
        """Return one object, with all the speakers' words in the order of their starts."""
        words = [
            word._asdict()
            | {"phones": [phone._asdict() for phone in word.phones], "speaker": speaker}
            for speaker, word in self._in_order()
        ]
        whole = {"recording": self.name, "seconds": self.seconds, "words": words}
        return [legible(json.dumps(whole, ensure_ascii=False, indent=1))]

    def ctm_lines(self, *, phones: bool) -> list[str]:
        """Return the words or the phones. Each speaker has a channel, counted from 1."""
        lines = []
        for channel, words in enumerate(self.words_of.values(), start=1):
            for word in words:
                for text, start, end in word.phones if phones else [word[:3]]:
                    name, text = (re.sub(r"\s", "_", field) for field in (self.stem, text))
                    lines.append(f"{name} {channel} {start:.4f} {end - start:.4f} {text}")
        return lines

    def mlf_lines(self, silence: str) -> list[str]:
        """Return an entry for each speaker, as HVite -m -o S would write it."""
        lines = []
        for speaker, words in self.words_of.items():
            labels, reached = [], 0
            for word in words:
                for number, phone in enumerate(word.phones):
                    start, end = round(1e7 * phone.start), round(1e7 * phone.end)
                    if start > reached:
                        labels.append(HtkLabel(silence, reached, start))
                    auxiliary = () if number else ((word.text, 0.0),)
                    labels.append(HtkLabel(phone.text, start, end, auxiliary=auxiliary))
                    reached = end
            if reached < round(1e7 * self.seconds):
                labels.append(HtkLabel(silence, reached, round(1e7 * self.seconds)))
            suffix = f" - {speaker}" if len(self.words_of) > 1 else ""
            lines += format_mlf_entry(f"*/{self.stem}{suffix}.lab", [labels], octal=False)
        return lines

    def _in_order(self) -> list[tuple[str | None, AlignedWord]]:
        pairs = [(speaker, word) for speaker, words in self.words_of.items() for word in words]
        return sorted(pairs, key=lambda pair: pair[1].start)
