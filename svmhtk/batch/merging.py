"""Join the MLFs, CTM files or script files of a batch's shards, in the order of its list."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from svmhtk.batch.jobs import Shard
from svmhtk.errors import listing, mismatch
from svmhtk.formats.ctm import NO_WORDS, ctm_name, ctm_order
from svmhtk.formats.mlf import MLF_HEADER, entry_lines
from svmhtk.formats.script import Entry, format_entry, parse_entry, read_script
from svmhtk.formats.text import Line, read_lines, unquote

_CTM_LINE = re.compile(rf"{NO_WORDS}(\S+)|(\S+) 1 [\d.]+ [\d.]+ \S+(?: [\d.]+)?", re.ASCII)
_SCP_LINE = re.compile(r"([^\s\"'=]+) .+:[0-9]+", re.ASCII)


class _Form(Enum):
    MLF = "an MLF"
    CTM = "CTM"
    SCRIPT = "a script file"
    SCP = "a script file of Kaldi's"


class _Piece(NamedTuple):
    """One utterance's lines in one shard's file."""

    name: str
    place: str
    text: str


class Merged(NamedTuple):
    """The result of a merge."""

    lines: list[str]
    missing: list[str]  # the names of the utterances that no part has


def shard_files(path: str) -> list[str]:
    """Return the files that the shards wrote when they were told to write ``path``."""
    counts = sorted({shard.of for shard in Shard.files_for(path).values()})
    if len(counts) != 1:
        found = f"those of runs with {listing(list(map(str, counts)))} shards" if counts else "none"
        raise mismatch(path, f"one run's files, such as {Shard(number=1, of=4).own(path)}", found)
    (count,) = counts
    return [Shard(number, of=count).own(path) for number in range(1, count + 1)]


def merge(parts: Sequence[str], entries: Iterable[Entry]) -> Merged:
    """Put the utterances of the files ``parts`` in the order of ``entries``, or sort CTM."""
    form = _common_form(parts)
    readers = {_Form.MLF: _mlf_pieces, _Form.CTM: _ctm_pieces, _Form.SCP: _scp_pieces}
    read = readers.get(form, _script_pieces)
    pieces: dict[str, _Piece] = {}
    for part in parts:
        for piece in read(part):
            if earlier := pieces.get(piece.name):
                raise mismatch(piece.place, f"{piece.name} once", f"a duplicate of {earlier.place}")
            pieces[piece.name] = piece

    piece_name = _naming(form, list(pieces))
    merged = Merged(lines=[MLF_HEADER] if form is _Form.MLF else [], missing=[])
    for entry in entries:
        if wanted := pieces.pop(piece_name(entry.name), None):
            merged.lines.append(wanted.text)
        else:
            merged.missing.append(entry.name)
    if pieces:
        stray = next(iter(pieces.values()))
        raise mismatch(stray.place, "an utterance of the list", stray.name)
    if form is _Form.CTM:
        merged.lines.sort(key=ctm_order)
    return merged


def _naming(form: _Form, piece_names: list[str]) -> Callable[[str], str]:
    """Return the function from an utterance's name in the list to its name in the parts."""
    if form in (_Form.CTM, _Form.SCP):
        return ctm_name
    if form is _Form.SCRIPT:
        return lambda name: name
    # -l puts all of an MLF's patterns in one folder, and there the base name must do.
    by_base_name = {}
    if len({os.path.dirname(name) for name in piece_names}) == 1:
        by_base_name = {os.path.basename(name): name for name in piece_names}

    def mlf_name(name: str) -> str:
        stem = os.path.splitext(name)[0]
        return by_base_name.get(os.path.basename(stem), stem)

    return mlf_name


def _common_form(parts: Sequence[str]) -> _Form:
    """Tell the form of the parts from their first lines. An empty part fits any form."""
    examples = {}
    for part in parts:
        first = next(read_lines(part), None)
        if first is None:
            continue
        if first.text == MLF_HEADER:
            examples[_Form.MLF] = part
        elif _CTM_LINE.fullmatch(first.text):
            examples[_Form.CTM] = part
        elif _SCP_LINE.fullmatch(first.text):
            examples[_Form.SCP] = part
        else:
            examples[_Form.SCRIPT] = part
    if len(examples) > 1:
        found = " and ".join(f"{form.value} in {part}" for form, part in examples.items())
        raise mismatch(parts[0], "parts of one kind", found)
    return next(iter(examples), _Form.SCRIPT)


def _mlf_pieces(path: str) -> Iterator[_Piece]:
    """Yield an MLF's entries. Their lines are copied, not parsed, so they stay as they were."""
    lines = (line for line in read_lines(path) if line.text != MLF_HEADER)
    for place, pattern in lines:
        labels = [line.text for line in entry_lines(lines, place)]
        name = os.path.splitext(unquote(pattern, place))[0]
        yield _Piece(name, place, "\n".join([pattern, *labels, "."]))


def _ctm_pieces(path: str) -> Iterator[_Piece]:
    def name_in(line: Line) -> str:
        match = _CTM_LINE.fullmatch(line.text)
        if not match:
            raise mismatch(line.place, "a CTM line as decode writes it", repr(line.text[:60]))
        return match[1] or match[2]

    for name, group in groupby(read_lines(path), name_in):
        lines = list(group)
        yield _Piece(name, lines[0].place, "\n".join(line.text for line in lines))


def _scp_pieces(path: str) -> Iterator[_Piece]:
    for place, text in read_lines(path):
        yield _Piece(text.split()[0], place, text)


def _script_pieces(path: str) -> Iterator[_Piece]:
    for argument, place in read_script(path):
        entry = parse_entry(argument, place)
        yield _Piece(entry.name, place, format_entry(entry))
