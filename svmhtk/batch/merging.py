"""Join the MLFs, CTM files or script files of a batch's shards, in the order of its list."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from svmhtk.batch.jobs import Shard
from svmhtk.errors import listing, mismatch
from svmhtk.formats.ctm import NO_WORDS, ctm_name
from svmhtk.formats.mlf import MLF_HEADER, entry_lines
from svmhtk.formats.script import Entry, format_entry, parse_entry, read_script
from svmhtk.formats.text import Line, read_lines, unquote

_CTM_LINE = re.compile(rf"{NO_WORDS}(\S+)|(\S+) 1 [\d.]+ [\d.]+ \S+", re.ASCII)
Piece = tuple[str, str, str]  # an utterance's name, place and lines


def shard_files(path: str) -> list[str]:
    """What the shards wrote when they were told to write ``path``."""
    stem, extension = os.path.splitext(path)
    pattern = re.compile(rf".*\.\d+-of-(\d+){re.escape(extension)}", re.DOTALL)
    nearby = glob.glob(f"{glob.escape(stem)}.[0-9]*-of-[0-9]*{glob.escape(extension)}")
    counts = sorted({int(match[1]) for name in nearby if (match := pattern.fullmatch(name))})
    if len(counts) != 1:
        found = f"those of runs with {listing(list(map(str, counts)))} shards" if counts else "none"
        raise mismatch(path, f"one run's files, such as {Shard(1, 4).own(path)}", found)
    return [Shard(number, counts[0]).own(path) for number in range(1, counts[0] + 1)]


def merge(parts: Sequence[str], entries: Iterable[Entry]) -> tuple[list[str], list[str]]:
    """Return the merged text, and the names of the utterances that no part has."""
    forms = {form: part for part in parts if (form := _form(part))}
    if len(forms) > 1:
        found = " and ".join(f"{form} in {part}" for form, part in forms.items())
        raise mismatch(parts[0], "parts of one kind", found)
    form = next(iter(forms), "a script file")
    read = {"an MLF": _mlf_pieces, "CTM": _ctm_pieces, "a script file": _script_pieces}[form]
    pieces: dict[str, tuple[str, str]] = {}
    for name, place, text in (piece for part in parts for piece in read(part)):
        if name in pieces:
            raise mismatch(place, f"{name} once", f"a duplicate of {pieces[name][0]}")
        pieces[name] = place, text
    # -l replaces the folders in an MLF's patterns, so there the base name must do.
    by_base = {os.path.basename(name): name for name in pieces} if form == "an MLF" else {}
    one_folder = len({os.path.dirname(name) for name in pieces}) == 1
    merged, missing = [MLF_HEADER] * (form == "an MLF"), []
    for entry in entries:
        name = ctm_name(entry.name) if form == "CTM" else entry.name
        if form == "an MLF":
            name = os.path.splitext(name)[0]
            name = by_base.get(os.path.basename(name), name) if one_folder else name
        if name in pieces:
            merged.append(pieces.pop(name)[1])
        else:
            missing.append(entry.name)
    for name, (place, _) in pieces.items():
        raise mismatch(place, "an utterance of the list", name)
    return merged, missing


def _form(path: str) -> str | None:
    if (first := next(read_lines(path), None)) is None:
        return None
    if first.text == MLF_HEADER:
        return "an MLF"
    return "CTM" if _CTM_LINE.fullmatch(first.text) else "a script file"


def _mlf_pieces(path: str) -> Iterator[Piece]:
    """The lines are copied, never parsed and written again, so they stay as they were."""
    lines = (line for line in read_lines(path) if line.text != MLF_HEADER)
    for place, pattern in lines:
        texts = [pattern, *(line.text for line in entry_lines(lines, place)), "."]
        yield os.path.splitext(unquote(pattern, place))[0], place, "\n".join(texts)


def _ctm_pieces(path: str) -> Iterator[Piece]:
    def name_in(line: Line) -> str:
        if not (match := _CTM_LINE.fullmatch(line.text)):
            raise mismatch(line.place, "a CTM line as decode writes it", repr(line.text[:60]))
        return match[1] or match[2]

    for name, group in groupby(read_lines(path), name_in):
        places, texts = zip(*group, strict=True)
        yield name, places[0], "\n".join(texts)


def _script_pieces(path: str) -> Iterator[Piece]:
    for argument, place in read_script(path):
        entry = parse_entry(argument, place)
        yield entry.name, place, format_entry(entry)
