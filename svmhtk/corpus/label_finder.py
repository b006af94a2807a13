"""Find an utterance's labels as HTK does: in the MLFs of ``-I``, or else on disk."""

import fnmatch
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.labels import HtkLabel, read_labels
from svmhtk.formats.mlf import MlfEntry
from svmhtk.formats.script import derived_name
from svmhtk.storage.paths import with_slashes

log = logging.getLogger(__name__)


class LabelIndex:
    """The entries of some MLFs, indexed by their patterns. Relative paths start from ``root``."""

    def __init__(self, entries: Iterable[MlfEntry], root: str = "") -> None:
        self.entries = list(entries)
        self._root = root
        self._by_pattern: dict[str, int] = {}
        # By base name where that has no wildcard, so that a long MLF is not searched through.
        self._general: dict[str | None, list[int]] = defaultdict(list)
        for number, entry in enumerate(self.entries):
            pattern = with_slashes(entry.pattern)
            any_folder = pattern.startswith("*/") and "/" not in pattern[2:]
            if re.search(r"[*?]", pattern[2:] if any_folder else pattern):
                base = os.path.basename(pattern)
                self._general[None if re.search(r"[*?]", base) else base].append(number)
            else:
                self._by_pattern.setdefault(pattern, number)

    def find(self, name: str) -> MlfEntry | None:
        """Return the label file ``name``: the first entry that matches, or else a file on disk."""
        found = self.locate(name)
        if isinstance(found, str):
            return MlfEntry(pattern=found, place=found, transcription=read_labels(found))
        return found

    def locate(self, name: str) -> MlfEntry | str | None:
        """Do the same, but give a file on disk by its path, unread."""
        name = with_slashes(name)
        keys = (name, "*/" + os.path.basename(name))
        numbers = [self._by_pattern[key] for key in keys if key in self._by_pattern]
        numbers += [
            number
            for base in (os.path.basename(name), None)
            for number in self._general.get(base, ())
            if _matches(name, self.entries[number].pattern)
        ]
        for entry in (self.entries[number] for number in sorted(numbers)):
            if entry.folder is None:
                return entry
            parts = name.split("/")
            most_parts = len(parts) if entry.search_subfolders else 1
            for length in range(1, most_parts + 1):
                if found := _on_disk(os.path.join(self._root, entry.folder, *parts[-length:])):
                    return found
        return _on_disk(os.path.join(self._root, name))


class WordList(NamedTuple):
    """The words of one utterance, and where they were found."""

    words: list[str]
    place: str


@dataclass(frozen=True)
class LabelFinder:
    """The places where labels are looked for, as HTK's ``-I``, ``-L`` and ``-X`` give them."""

    index: LabelIndex
    folder: str | None = None
    extensions: tuple[str, ...] = ("lab",)
    as_htk: bool = False  # which takes one word from a line, though it be a sentence
    _warned: dict[str, HtkLabel] = field(default_factory=dict)

    def words(self, name: str, *, may_be_none: bool = False) -> WordList:
        """Return the words of the audio or feature file ``name``."""
        labels = self.find(name)
        if may_be_none and not labels.transcription[0]:
            return WordList([], labels.place)
        rows = labels.transcription[0]
        if not self.as_htk and any(row.auxiliary for row in rows) and all(map(_is_typed, rows)):
            names = ([row.name, *(name for name, _ in row.auxiliary)] for row in rows)
            return WordList([name for row in names for name in row], labels.place)
        self.warn_of_words_in_a_row(labels)
        return WordList(labels.words(), labels.place)

    def warn_of_words_in_a_row(self, labels: MlfEntry) -> None:
        """Warn of a transcript that seems to be typed as a sentence. Once is enough for a list."""
        rows = (
            label for label in labels.transcription[0] if label.start is None and label.auxiliary
        )
        if self._warned or (label := next(rows, None)) is None:
            return
        if self._warned.setdefault("of", label) is label:  # as it is for only one thread
            others = " ".join(name for name, _ in label.auxiliary[:3])
            message = "%s: HTK reads one word from a line, so %r counts and %r does not"
            log.warning(message, labels.place, label.name, others)

    def paths(self, name: str) -> list[str]:
        """Return the files on disk that ``find`` would read."""
        keys = (derived_name(name, self.folder, extension) for extension in self.extensions)
        return [found for found in map(self.index.locate, keys) if isinstance(found, str)]

    def find(self, name: str) -> MlfEntry:
        """Return the labels of the audio or feature file ``name``."""
        keys = [derived_name(name, self.folder, extension) for extension in self.extensions]
        found = [labels for labels in map(self.index.find, keys) if labels]
        if not found:
            raise mismatch(name, f"labels under {' or '.join(keys)}", "none")
        # A label file's place is its own name. It must not hide an entry of an MLF.
        in_mlfs = [labels for labels in found if labels.place != labels.pattern]
        return in_mlfs[0] if in_mlfs else found[0]


def _matches(name: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(name, with_slashes(pattern).replace("[", "[[]"))


def _is_typed(label: HtkLabel) -> bool:
    """Tell whether a line has only names, and neither times nor scores."""
    return (
        label.start is None and not label.score and not any(score for _, score in label.auxiliary)
    )


def _on_disk(path: str) -> str | None:
    return path if os.path.isfile(path) else None
