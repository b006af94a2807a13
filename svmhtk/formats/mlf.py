"""Master label files: many transcriptions, each under a file name pattern."""

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from svmhtk.errors import mismatch
from svmhtk.formats.labels import (
    Transcription,
    format_transcription,
    parse_transcription,
    read_labels,
)
from svmhtk.formats.script import derived_name
from svmhtk.formats.text import Line, read_lines, split_fields, unquote

MLF_HEADER = "#!MLF!#"
_LOOKS_LIKE_PATTERN = re.compile(r'"(\*/.*|.*\.(lab|rec))"|\*/\S+')


@dataclass(frozen=True, slots=True)
class MlfEntry:
    pattern: str
    place: str
    transcription: Transcription
    folder: str | None = None  # after -> or =>: where the label files are
    search_subfolders: bool = False  # =>

    @property
    def name(self) -> str:
        """The pattern as a file name, without any leading ``*/``."""
        return self.pattern.removeprefix("*/")

    @property
    def names_one_file(self) -> bool:
        return self.folder is None and not re.search(r"[*?]", self.name)

    def words(self) -> list[str]:
        """The names in the first alternative, which may not be empty."""
        if not self.transcription[0]:
            raise mismatch(self.place, "at least one word", "an empty entry")
        return [label.name for label in self.transcription[0]]


def read_mlf(path: str, or_labels: bool = False) -> list[MlfEntry]:
    """``or_labels`` also accepts a plain label file, as one entry under its own name."""
    lines = read_lines(path)
    first = next(lines, Line(f"{path}:1", ""))
    if first.text != MLF_HEADER:
        if or_labels and not _LOOKS_LIKE_PATTERN.fullmatch(first.text):
            labels = [first, *lines] if first.text else []
            return [MlfEntry(path, path, parse_transcription(labels))]
        raise mismatch(first.place, MLF_HEADER, repr(first.text[:60]) if first.text else "no text")
    entries = []
    for place, text in lines:
        if text == MLF_HEADER:  # MLFs joined with cat
            continue
        pattern, *rest = (unquote(field, place) for field in split_fields(text))
        if len(rest) == 2 and rest[0] in ("->", "=>"):
            entries.append(MlfEntry(pattern, place, [[]], rest[1], rest[0] == "=>"))
        elif rest or not (text.startswith('"') or re.search(r"\*|\.\w", pattern)):
            raise mismatch(place, 'a file pattern such as "*/name.lab"', repr(text))
        else:
            entries.append(MlfEntry(pattern, place, parse_transcription(entry_lines(lines, place))))
    return entries


def entry_lines(lines: Iterator[Line], opened_at: str) -> Iterator[Line]:
    for line in lines:
        if line.text == ".":
            return
        if _LOOKS_LIKE_PATTERN.fullmatch(line.text):
            raise mismatch(line.place, "'.' to end the previous entry", line.text)
        yield line
    raise mismatch(opened_at, "'.' to end this entry", "the end of the file (truncated?)")


def format_mlf_entry(name: str, transcription: Transcription, octal: bool = True) -> list[str]:
    pattern = re.sub(r'["\\]', r"\\\g<0>", name)
    return [f'"{pattern}"', *format_transcription(transcription, octal), "."]


class LabelIndex:
    """Finds a label file's transcription: in the first entry that matches, else on disk.

    Relative paths start from ``root``.
    """

    def __init__(self, entries: Iterable[MlfEntry], root: str = "") -> None:
        self.entries, self._root = list(entries), root
        self._by_pattern: dict[str, int] = {}
        # By base name where that has no wildcard, so that a long MLF is not searched through.
        self._general: dict[str | None, list[int]] = defaultdict(list)
        for number, entry in enumerate(self.entries):
            any_folder = entry.pattern.startswith("*/") and "/" not in entry.name
            if re.search(r"[*?]", entry.name if any_folder else entry.pattern):
                base = os.path.basename(entry.pattern)
                self._general[None if re.search(r"[*?]", base) else base].append(number)
            else:
                self._by_pattern.setdefault(entry.pattern, number)

    def find(self, name: str) -> MlfEntry | None:
        keys = (name, "*/" + os.path.basename(name))
        numbers = [self._by_pattern[key] for key in keys if key in self._by_pattern]
        numbers += [
            number
            for base in (os.path.basename(name), None)
            for number in self._general.get(base, ())
            if fnmatch.fnmatchcase(name, self.entries[number].pattern.replace("[", "[[]"))
        ]
        for entry in (self.entries[number] for number in sorted(numbers)):
            if entry.folder is None:
                return entry
            parts = name.split("/")
            for length in range(1, len(parts) + 1 if entry.search_subfolders else 2):
                if found := _from_disk(os.path.join(self._root, entry.folder, *parts[-length:])):
                    return found
        return _from_disk(os.path.join(self._root, name))


@dataclass(frozen=True)
class LabelFinder:
    """HTK's -I, -L and -X."""

    index: LabelIndex
    folder: str | None = None
    extensions: tuple[str, ...] = ("lab",)

    def find(self, name: str) -> MlfEntry:
        """``name`` is that of the audio or features."""
        keys = [derived_name(name, self.folder, extension) for extension in self.extensions]
        if not (found := [labels for key in keys if (labels := self.index.find(key))]):
            raise mismatch(name, f"labels under {' or '.join(keys)}", "none")
        return min(found, key=lambda labels: labels.place == labels.pattern)  # an MLF's first


def _from_disk(path: str) -> MlfEntry | None:
    return MlfEntry(path, path, read_labels(path)) if os.path.isfile(path) else None
