"""The formats of ``align``: the files that each has, and the function that writes each file."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from svmhtk.formats.aligned_json import json_lines
from svmhtk.formats.aligned_labels import ctm_lines, mlf_lines
from svmhtk.formats.aligned_subtitles import srt_lines, vtt_lines
from svmhtk.formats.aligned_tables import DOUBTS_HEADER, PHONES_HEADER, doubt_lines, phone_lines
from svmhtk.formats.aligned_textgrid import textgrid_lines
from svmhtk.formats.alignments import AlignedRecording
from svmhtk.formats.mlf import MLF_HEADER
from svmhtk.formats.spreadsheets import marked_as_utf_8
from svmhtk.storage.output import encode_lines

FORMATS = ("textgrid", "json", "csv", "srt", "vtt", "ctm", "mlf")
DOUBTS_TABLE = "doubts.tsv"


class RecordingFile(NamedTuple):
    """A kind of file that each recording has."""

    format: str
    extension: str
    lines: Callable[[AlignedRecording], Iterable[str]]

    def name_for(self, recording_name: str) -> str:
        """Return the file's path from the output folder."""
        return f"{os.path.splitext(recording_name)[0]}.{self.extension}"


class CorpusFile(NamedTuple):
    """A file to which each recording adds a piece."""

    format: str | None  # or None for one that is always written
    name: str
    lines: Callable[[AlignedRecording, str], Iterable[str]]  # given the phone for pauses too
    header: tuple[str, ...] = ()

    def joined(self, pieces: list[bytes]) -> bytes:
        """Return the file's contents."""
        if self.format == "ctm":
            pieces = sorted(pieces, key=lambda piece: piece.partition(b" ")[0])  # for sclite
        contents = b"".join([encode_lines(self.header), *pieces])
        return marked_as_utf_8(contents) if self.format == "csv" else contents


RECORDING_FILES = (
    RecordingFile("textgrid", "TextGrid", textgrid_lines),
    RecordingFile("json", "json", json_lines),
    RecordingFile("srt", "srt", srt_lines),
    RecordingFile("vtt", "vtt", vtt_lines),
)
CORPUS_FILES = (
    CorpusFile(None, DOUBTS_TABLE, lambda aligned, _: doubt_lines(aligned), (DOUBTS_HEADER,)),
    CorpusFile("csv", "phones.csv", lambda aligned, _: phone_lines(aligned), (PHONES_HEADER,)),
    CorpusFile("ctm", "words.ctm", lambda aligned, _: ctm_lines(aligned, phones=False)),
    CorpusFile("ctm", "phones.ctm", lambda aligned, _: ctm_lines(aligned, phones=True)),
    CorpusFile("mlf", "aligned.mlf", mlf_lines, (MLF_HEADER,)),
)
