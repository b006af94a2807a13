"""All that ``align`` writes: the alignments, the table of fits and that of unknown words."""

import logging
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from svmhtk.alignment.results import RecordingResult
from svmhtk.batch.jobs import Shard
from svmhtk.corpus.folders import FolderCorpus
from svmhtk.errors import listing, mismatch
from svmhtk.formats.alignments import AlignedRecording
from svmhtk.formats.mlf import MLF_HEADER
from svmhtk.lexicon.pronouncer import Origin, Pronouncer, SpokenWord, WrittenWord
from svmhtk.storage.locks import sole_writer
from svmhtk.storage.output import encode_lines
from svmhtk.storage.output_record import RECORD, OutputRecord
from svmhtk.storage.run_files import RunFiles

log = logging.getLogger(__name__)

FORMATS = ("textgrid", "json", "ctm", "mlf")
FIT_TABLE = "fit.tsv"
UNKNOWN_TABLE = "unknown_words.tsv"
TRAINED_MODEL = "model.svmhtk"
_EXTENSIONS = {"textgrid": "TextGrid", "json": "json"}  # of the formats with a file each
_WORDS_CTM, _PHONES_CTM, _MLF = "words.ctm", "phones.ctm", "aligned.mlf"
_SHARED_FILES = {_WORDS_CTM: "ctm", _PHONES_CTM: "ctm", _MLF: "mlf"}  # with their formats
_WHOLE_CORPUS_FILES = (FIT_TABLE, UNKNOWN_TABLE, *_SHARED_FILES)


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
    the loss of files that people wrote or corrected. A ``shard`` writes for its share of the
    recordings, and puts its number in the names of the files that cover them all.
    """

    def __init__(
        self,
        corpus: FolderCorpus,
        folder: str,
        *,
        formats: Sequence[str],
        overwrites: bool,
        shard: Shard | None = None,
    ) -> None:
        self.corpus, self.share = corpus, corpus.share_of(shard)
        self.folder = folder
        self.shard = shard
        self._formats = formats
        self._overwrites = overwrites
        self.fit_table = self._path(self._shard_name(FIT_TABLE))
        self.rows: list[FitRow] = []
        self._failed: list[str] = []  # the names of the recordings with no alignment

    def declare(self, files: RunFiles) -> None:
        """Declare the corpus as inputs, and all that will be written as outputs."""
        corpus = self.corpus
        files.reads(*corpus.paths)
        # A TextGrid beside a recording may have been corrected by hand, even if a .txt is read.
        files.reads(
            *(f"{os.path.splitext(recording.path)[0]}.TextGrid" for recording in corpus.recordings)
        )
        shared = [name for name, form in _SHARED_FILES.items() if form in self._formats]
        for name in (*map(self._shard_name, [FIT_TABLE, UNKNOWN_TABLE, *shared]), RECORD):
            files.will_write(self._path(name), role=name)
        for form in sorted(set(self._formats) & set(_EXTENSIONS)):
            for recording in corpus.recordings:
                path = self._path(_own_name(recording.name, form))
                files.writes([path], role=f"the {form} of {recording.name}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs away from these files, and clear up after any that was killed."""
        with sole_writer(self.fit_table):
            self._record = OutputRecord(
                self.folder,
                source=self.corpus.root,
                overwrites=self._overwrites,
                is_shared=self.shard is not None,
            )
            names = [recording.name for recording in self.share.recordings]
            own_files = [_own_name(name, form) for name in names for form in _EXTENSIONS]
            self._record.remove_partials([*own_files, *map(self._shard_name, _WHOLE_CORPUS_FILES)])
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

    def write_unknown_words(
        self, transcripts: Iterable[list[WrittenWord]], pronouncer: Pronouncer
    ) -> None:
        """List the words that the dictionary lacks, the commonest first."""
        counts: Counter[SpokenWord] = Counter(
            part for words in transcripts for word in words for part in word.unknown_parts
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

    @contextmanager
    def collecting(self, *, silence: str) -> Iterator[None]:
        """Take results by ``add`` and ``add_failure``, then write the files that cover them all."""
        self._silence = silence
        self._shared: dict[str, list[bytes]] = {
            name: []
            for name, form in _SHARED_FILES.items()
            if self._is_wanted(self._shard_name(name), form)
        }
        yield
        for name, pieces in self._shared.items():
            if pieces:
                self._write_shared(name, _joined(name, pieces))
        self.rows.sort(key=lambda row: (row.fit, bool(row.start)))  # unreadable files come first
        cells = [("failed" if row.failure else f"{row.fit:.3f}", *row[1:]) for row in self.rows]
        self.fit_table = self._write_table(FIT_TABLE, [FitRow._fields, *cells])
        self._conclude()

    def add(self, result: RecordingResult) -> None:
        """Write one recording's own files, and keep its part of the others."""
        self.rows += _fit_rows(result)
        if aligned := result.aligned():
            self._write_own_files(aligned)
            for name, pieces in self._shared.items():
                pieces.append(encode_lines(_shared_lines(aligned, name, self._silence)))
        else:
            self._failed.append(result.recording.name)

    def add_failure(self, recording_name: str, message: str) -> None:
        """Note a recording that could not be read."""
        self.rows.append(FitRow(-math.inf, recording_name, failure=message))
        self._failed.append(recording_name)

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
        name = self._shard_name(name)
        while not self._record.write(name, contents):
            stem, extension = os.path.splitext(name)
            name = f"{stem}.new{extension}"
        return self._path(name)

    def _conclude(self) -> None:
        inputs = set(map(os.path.realpath, self.corpus.paths))  # OUT may be the corpus
        missing = [
            name
            for recording in self._failed
            for form in _EXTENSIONS
            if self._is_wanted(name := _own_name(recording, form), form)
            and os.path.realpath(self._path(name)) not in inputs
        ]
        if not self.shard:
            joined = [name for name, pieces in self._shared.items() if pieces]
            for name in (FIT_TABLE, UNKNOWN_TABLE, *joined):  # which supersede the shards' parts
                for path in Shard.files_for(self._path(name)):
                    self._record.discard(os.path.basename(path))
        stale = self._record.finish(failed=missing, still_good=[TRAINED_MODEL])
        for path in self._record.kept:
            message = "kept %s, which align did not write or has been edited (see --overwrite)"
            log.warning(message, path)
        if stale:
            log.warning("an earlier run's files that this one did not make: %s", listing(stale))

    def _shard_name(self, name: str) -> str:
        return self.shard.own(name) if self.shard else name

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)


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
    for turn, (start, end, outcome) in zip(result.recording.turns, result.turns, strict=True):
        place = (result.recording.name, turn.speaker, f"{start:.2f}", f"{end:.2f}")
        if isinstance(outcome, str):
            rows.append(FitRow(-math.inf, *place, failure=outcome))
        else:
            unknown = sum(word.pronunciation != str(Origin.DICTIONARY) for word in outcome.words)
            rows.append(FitRow(outcome.fit, *place, str(len(outcome.words)), str(unknown)))
    return rows


def _cell(text: str) -> str:
    """Keep text in its cell, and keep a spreadsheet from taking it for a formula or a quotation."""
    text = re.sub(r"[\t\r\n]", " ", text)
    return f" {text}" if re.match(r'[=+@"]|-(?!\d+\.\d+$)', text) else text
