"""Master label files: many transcriptions, each under a file name pattern."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from svmhtk.errors import mismatch
from svmhtk.formats.labels import Transcription, format_transcription, parse_transcription
from svmhtk.formats.text import Line, read_lines, split_fields, unquote

MLF_HEADER = "#!MLF!#"
_LOOKS_LIKE_PATTERN = re.compile(r'"(\*/.*|.*\.(lab|rec))"|\*/\S+')


@dataclass(frozen=True, slots=True)
class MlfEntry:
    """A file name pattern with its transcription, or with the folder that holds its labels."""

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
        """Return the names in the first alternative, which must not be empty."""
        if not self.transcription[0]:
            raise mismatch(self.place, "at least one word", "an empty entry")
        return [label.name for label in self.transcription[0]]


def read_mlf(path: str, *, or_labels: bool = False) -> list[MlfEntry]:
    """Read the entries of an MLF.

    ``or_labels`` also accepts a plain label file, as one entry under its own name.
    """
    lines = read_lines(path)
    first = next(lines, Line(f"{path}:1", ""))
    if first.text != MLF_HEADER:
        if or_labels and not _LOOKS_LIKE_PATTERN.fullmatch(first.text):
            labels = [first, *lines] if first.text else []
            return [MlfEntry(pattern=path, place=path, transcription=parse_transcription(labels))]
        raise mismatch(first.place, MLF_HEADER, repr(first.text[:60]) if first.text else "no text")
    entries = []
    for place, text in lines:
        if text == MLF_HEADER:  # MLFs joined with cat
            continue
        pattern, *rest = (unquote(field, place) for field in split_fields(text))
        if len(rest) == 2 and rest[0] in ("->", "=>"):
            arrow, folder = rest
            entries.append(
                MlfEntry(
                    pattern,
                    place,
                    transcription=[[]],
                    folder=folder,
                    search_subfolders=arrow == "=>",
                )
            )
        elif rest or not (text.startswith('"') or re.search(r"\*|\.\w", pattern)):
            raise mismatch(place, 'a file pattern such as "*/name.lab"', repr(text))
        else:
            entries.append(MlfEntry(pattern, place, parse_transcription(entry_lines(lines, place))))
    return entries


def entry_lines(lines: Iterator[Line], opened_at: str) -> Iterator[Line]:
    """Yield the lines of one entry, and consume the ``.`` that ends it."""
    for line in lines:
        if line.text == ".":
            return
        if _LOOKS_LIKE_PATTERN.fullmatch(line.text):
            raise mismatch(line.place, "'.' to end the previous entry", line.text)
        yield line
    raise mismatch(opened_at, "'.' to end this entry", "the end of the file (truncated?)")


def format_mlf_entry(name: str, transcription: Transcription, octal: bool = True) -> list[str]:
    """Return the lines of one entry. ``octal`` escapes bytes that are not ASCII."""
    pattern = re.sub(r'["\\]', r"\\\g<0>", name)
    pattern = re.sub(r"[\x00-\x1f]", lambda control: f"\\{ord(control[0]):03o}", pattern)
    return [f'"{pattern}"', *format_transcription(transcription, octal), "."]
