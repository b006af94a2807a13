"""All that ``align`` writes: the alignments, the table of fits and that of unknown words."""

import logging
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from svmhtk.corpus.folders import FolderCorpus
from svmhtk.corpus.text.pronouncer import Origin, Pronouncer, SpokenWord
from svmhtk.errors import listing, mismatch
from svmhtk.formats.alignments import AlignedRecording
from svmhtk.formats.locks import sole_writer
from svmhtk.formats.mlf import MLF_HEADER
from svmhtk.formats.output import encode_lines
from svmhtk.formats.run_files import RunFiles
from svmhtk.recognition.folder_aligner import RecordingResult, Transcripts
from svmhtk.recognition.output_record import RECORD, OutputRecord

log = logging.getLogger(__name__)

FORMATS = ("textgrid", "json", "ctm", "mlf")
FIT_TABLE = "fit.tsv"
UNKNOWN_TABLE = "unknown_words.tsv"
TRAINED_MODEL = "model.svmhtk"
_EXTENSIONS = {"textgrid": "TextGrid", "json": "json"}  # of the formats with a file each
_WORDS_CTM, _PHONES_CTM, _MLF = "words.ctm", "phones.ctm", "aligned.mlf"
_SHARED_FILES = {_WORDS_CTM: "ctm", _PHONES_CTM: "ctm", _MLF: "mlf"}  # with their formats


class FitRow(NamedTuple):
    """One line of the table: a recording, or one utterance of a TextGrid."""

    fit: float  # -inf for a failure
    file: str
    speaker: str = ""
    start: str = ""
    end: str = ""
    words: str = ""
    unknown_words: str = ""
    failure: str = ""


class AlignmentFiles:
    """The outputs of one run on ``corpus``, under ``folder``.

    An earlier run's files in other ``formats`` are brought up to date too. ``overwrites`` allows
    the loss of files that people wrote or corrected.
    """

    def __init__(
        self, corpus: FolderCorpus, folder: str, *, formats: Sequence[str], overwrites: bool
    ) -> None:
        self._corpus = corpus
        self._folder = folder
        self._formats = formats
        self._overwrites = overwrites
        self.fit_table = self._path(FIT_TABLE)

    def declare(self, files: RunFiles) -> None:
        """Declare the corpus as inputs, and all that will be written as outputs."""
        corpus = self._corpus
        files.reads(*corpus.paths)
        # A TextGrid beside a recording may have been corrected by hand, even if a .txt is read.
        files.reads(*(f"{os.path.splitext(own.path)[0]}.TextGrid" for own in corpus.recordings))
        shared = [name for name, form in _SHARED_FILES.items() if form in self._formats]
        for name in (FIT_TABLE, UNKNOWN_TABLE, RECORD, *shared):
            files.will_write(self._path(name), role=name)
        for form in sorted(set(self._formats) & set(_EXTENSIONS)):
            for own in corpus.recordings:
                path = self._path(_own_name(own.name, form))
                files.writes([path], role=f"the {form} of {own.name}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out of the folder, and clear up after any that was killed."""
        with sole_writer(self._path(FIT_TABLE)):
            self._record = OutputRecord(
                self._folder, source=self._corpus.root, overwrites=self._overwrites
            )
            names = [recording.name for recording in self._corpus.recordings]
            own_files = [_own_name(name, form) for name in names for form in _EXTENSIONS]
            self._record.remove_partials([*own_files, *_SHARED_FILES, UNKNOWN_TABLE])
            yield

    @contextmanager
    def writing_model(self) -> Iterator[str]:
        """Yield the path for the model of --train, unless someone's own model is there."""
        path = self._path(TRAINED_MODEL)
        if not self._record.may_replace(TRAINED_MODEL):
            found = "another (--model uses it, and --overwrite replaces it)"
            raise mismatch(path, "no file, or one that align wrote and is unchanged", found)
        yield path
        self._record.adopt(TRAINED_MODEL)

    def write_unknown_words(self, transcripts: Transcripts, pronouncer: Pronouncer) -> None:
        """List the words that the dictionary lacks, the commonest first."""
        counts: Counter[SpokenWord] = Counter(
            part for words in transcripts.values() for word in words for part in word.unknown_parts
        )
        rows = [("word", "count", "aligned_as", "phones", "near_matches")]
        for word, count in counts.most_common():
            phones = " ".join(word.variants[0].phones)
            near_matches = " ".join(pronouncer.near_matches(word.spelling))
            rows.append((word.spelling, str(count), str(word.origin), phones, near_matches))
        path = self._write_table(UNKNOWN_TABLE, rows)
        if counts:
            names = listing([word.spelling for word, _ in counts.most_common()])
            message = "the dictionary lacks %d words, of which %d were guessed: %s (see %s)"
            guessed = sum(word.origin == Origin.GUESSED for word in counts)
            log.warning(message, len(counts), guessed, names, path)

    def write_alignments(self, results: Iterable[RecordingResult], *, silence: str) -> list[FitRow]:
        """Write each result as it comes, and then the table, whose rows are returned."""
        failures = self._corpus.failures
        rows = [FitRow(-math.inf, name, failure=message) for name, message in failures]
        for row in rows:
            log.error("%s", row.failure)
        failed = [failure.name for failure in failures]
        shared: dict[str, list[bytes]] = {
            name: [] for name, form in _SHARED_FILES.items() if self._is_wanted(name, form)
        }
        for result in results:
            rows += _fit_rows(result)
            if aligned := result.aligned():
                self._write_own_files(aligned)
                for name, pieces in shared.items():
                    pieces.append(encode_lines(_shared_lines(aligned, name, silence)))
            else:
                failed.append(result.recording.name)
        for name, pieces in shared.items():
            if pieces:
                self._write_shared(name, _joined(name, pieces))
        rows.sort(key=lambda row: row.fit)
        cells = [("failed" if row.failure else f"{row.fit:.3f}", *row[1:]) for row in rows]
        self.fit_table = self._write_table(FIT_TABLE, [FitRow._fields, *cells])
        self._conclude(failed)
        return rows

    def _write_own_files(self, aligned: AlignedRecording) -> None:
        for form, lines in (("textgrid", aligned.textgrid_lines), ("json", aligned.json_lines)):
            name = _own_name(aligned.name, form)
            if self._is_wanted(name, form):
                self._record.write(name, encode_lines(lines()))

    def _is_wanted(self, name: str, form: str) -> bool:
        return form in self._formats or self._record.was_written(name)

    def _write_table(self, name: str, rows: Iterable[Sequence[str]]) -> str:
        return self._write_shared(name, encode_lines("\t".join(map(_cell, row)) for row in rows))

    def _write_shared(self, name: str, contents: bytes) -> str:
        """Write a file of the whole corpus, as NAME.new.EXT if NAME.EXT is kept. Say where."""
        while not self._record.write(name, contents):
            stem, extension = os.path.splitext(name)
            name = f"{stem}.new{extension}"
        return self._path(name)

    def _conclude(self, failed: list[str]) -> None:
        inputs = set(map(os.path.realpath, self._corpus.paths))  # OUT may be the corpus
        missing = [
            name
            for recording in failed
            for form in _EXTENSIONS
            if self._is_wanted(name := _own_name(recording, form), form)
            and os.path.realpath(self._path(name)) not in inputs
        ]
        stale = self._record.finish(failed=missing, still_good=[TRAINED_MODEL])
        for path in self._record.kept:
            message = "kept %s, which align did not write or has been edited (see --overwrite)"
            log.warning(message, path)
        if stale:
            log.warning("an earlier run's files that this one did not make: %s", listing(stale))

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)


def _own_name(recording_name: str, form: str) -> str:
    return f"{os.path.splitext(recording_name)[0]}.{_EXTENSIONS[form]}"


def _shared_lines(aligned: AlignedRecording, name: str, silence: str) -> list[str]:
    if name == _MLF:
        return aligned.mlf_lines(silence)
    return aligned.ctm_lines(phones=name == _PHONES_CTM)


def _joined(name: str, pieces: list[bytes]) -> bytes:
    if name == _MLF:
        return b"".join([encode_lines([MLF_HEADER]), *pieces])
    return b"".join(sorted(pieces, key=lambda piece: piece.partition(b" ")[0]))  # for sclite


def _fit_rows(result: RecordingResult) -> list[FitRow]:
    rows = []
    for turn, start, end, outcome in result.turns:
        place = (result.recording.name, turn.speaker, f"{start:.2f}", f"{end:.2f}")
        if isinstance(outcome, str):
            log.error("%s", outcome)
            rows.append(FitRow(-math.inf, *place, failure=outcome))
        else:
            unknown = sum(word.pronunciation != str(Origin.DICTIONARY) for word in outcome.words)
            rows.append(FitRow(outcome.fit, *place, str(len(outcome.words)), str(unknown)))
    return rows


def _cell(text: str) -> str:
    """Keep text in its cell, and keep a spreadsheet from taking it for a formula or a quotation."""
    text = re.sub(r"[\t\r\n]", " ", text)
    return f" {text}" if re.match(r'[=+@"]|-(?!\d+\.\d+$)', text) else text
