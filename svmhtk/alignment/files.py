"""The output folder of ``align``: which files a run writes there, and which it must leave alone."""

import glob
import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property

from svmhtk.alignment.fit_table import FitRow, fit_lines, fit_rows
from svmhtk.alignment.journal import AlignmentJournal, alignment_journal
from svmhtk.alignment.output_formats import CORPUS_FILES, DOUBTS_TABLE, RECORDING_FILES, CorpusFile
from svmhtk.alignment.results import RecordingResult
from svmhtk.alignment.unknown_words import UnknownWords
from svmhtk.batch.jobs import Shard
from svmhtk.corpus.folders import FolderCorpus
from svmhtk.errors import describe, listing, mismatch
from svmhtk.formats.alignments import AlignedRecording
from svmhtk.formats.doubts import DoubtCounts
from svmhtk.formats.phone_table import phone_table_lines
from svmhtk.lexicon.pronouncer import Pronouncer, WrittenWord
from svmhtk.storage.locks import sole_writer
from svmhtk.storage.output import encode_lines
from svmhtk.storage.output_record import RECORD, OutputRecord
from svmhtk.storage.paths import folded, way_to, with_slashes
from svmhtk.storage.run_files import RunFiles

log = logging.getLogger(__name__)

FIT_TABLE = "fit.tsv"
UNKNOWN_TABLE = "unknown_words.tsv"
PHONE_TABLE = "phone_map.tsv"
TRAINED_MODEL = "model.svmhtk"
_UNKNOWN_TABLES = "unknown_words*.tsv"  # with the shards' parts, and the new ones beside kept ones


class AlignmentFiles:
    """The outputs of one run on ``corpus``, under ``folder``.

    ``run_files`` knows the run's other inputs, and is told of the corpus and of the outputs. An
    earlier run's files in other ``formats`` are brought up to date too. ``overwrites`` allows the
    loss of files that people wrote or corrected. A ``shard`` writes for its share of the
    recordings, and puts its number in the names of the files that cover them all.
    """

    def __init__(
        self,
        corpus: FolderCorpus,
        folder: str,
        run_files: RunFiles,
        *,
        formats: Sequence[str],
        overwrites: bool,
        shard: Shard | None = None,
    ) -> None:
        self.corpus, self.share = corpus, corpus.share_of(shard)
        self.folder, self.run_files, self.shard = folder, run_files, shard
        self._formats = formats
        self._overwrites = overwrites
        self._real_folder = cache(os.path.realpath)
        self.fit_table = self._path(self._shard_name(FIT_TABLE))
        self.doubts_table = self._path(self._shard_name(DOUBTS_TABLE))
        self.rows: list[FitRow] = []
        self._missing: list[str] = []  # the names of the recordings' files that were not made
        self._declare()

    @property
    def doubts(self) -> DoubtCounts:
        """The counts of all the rows."""
        return DoubtCounts.total(row.doubts for row in self.rows)

    @contextmanager
    def locked(self, *, recalls: bool) -> Iterator[AlignmentJournal]:
        """Keep other runs away, clear up after any that was killed, and yield the journal.

        Unless it ``recalls`` them, the earlier runs' results are not used.
        """
        source = way_to(self.corpus.root, start=self.folder)
        with sole_writer(self.fit_table):
            self._record = OutputRecord(
                self.folder,
                source=source,
                overwrites=self._may_overwrite,
                is_shared=bool(self.shard),
            )
            own_files = [
                file.name_for(found.name) for found in self.share.found for file in RECORDING_FILES
            ]
            tables = [FIT_TABLE, UNKNOWN_TABLE, PHONE_TABLE, *(file.name for file in CORPUS_FILES)]
            self._record.remove_partials([*own_files, *map(self._shard_name, tables)])
            self._hand_over_inputs(own_files)
            with alignment_journal(
                self.folder, source=source, shard=self.shard, recalls=recalls
            ) as journal:
                yield journal

    @contextmanager
    def writing_model(self) -> Iterator[str]:
        """Yield the path for the model of --train, unless someone's own model is there."""
        path = self._path(TRAINED_MODEL)
        if not self._record.may_replace(TRAINED_MODEL):
            found = "another (--model uses it, and --overwrite replaces it)"
            raise mismatch(path, "no file, or one that align wrote and is unchanged", found)
        yield path
        self._record.adopt(TRAINED_MODEL)

    def edited_phone_map(self) -> str | None:
        """Return the path of the folder's phone map, if someone has changed it or put it there."""
        if self._record.may_replace(PHONE_TABLE):
            return None
        log.info("%s has been edited, and is used", self._path(PHONE_TABLE))
        return self._path(PHONE_TABLE)

    def write_word_tables(self, words: Sequence[WrittenWord], pronouncer: Pronouncer) -> None:
        """List the words that the dictionary lacks, and the phones that the model lacks."""
        unknown = UnknownWords(words, pronouncer)
        unknown.report(self._write_shared(UNKNOWN_TABLE, encode_lines(unknown.lines())))
        rows = pronouncer.phone_map.table_for(words) if pronouncer.phone_map else []
        if rows and self._record.may_replace(PHONE_TABLE):
            path = self._write_shared(PHONE_TABLE, encode_lines(phone_table_lines(rows)))
            log.info("%d phones are aligned by the model's own, as %s lists", len(rows), path)

    @contextmanager
    def collecting(self, *, silence: str) -> Iterator[None]:
        """Take results by ``add`` and ``add_failure``, then write the files that cover them all."""
        self._silence = silence
        self._pieces: dict[CorpusFile, list[bytes]] = {
            file: []
            for file in CORPUS_FILES
            if self._is_wanted(self._shard_name(file.name), file.format)
        }
        yield
        paths = {
            file.name: self._write_shared(file.name, file.joined(pieces))
            for file, pieces in self._pieces.items()
            if pieces or file.format is None
        }
        self.doubts_table = paths[DOUBTS_TABLE]
        self.fit_table = self._write_shared(FIT_TABLE, encode_lines(fit_lines(self.rows)))
        self._conclude([FIT_TABLE, UNKNOWN_TABLE, PHONE_TABLE, *paths])

    def add(self, result: RecordingResult) -> str | None:
        """Write one recording's own files, and keep its part of the others.

        If one of its files cannot be written, that is a failure, whose message is returned.
        """
        self.rows += fit_rows(result)
        if not (aligned := result.aligned()):
            self._missing += self._wanted_files_of(result.recording.name)
            return None
        for file, pieces in self._pieces.items():
            pieces.append(encode_lines(file.lines(aligned, self._silence)))
        if message := self._write_own_files(aligned):
            self.rows.append(FitRow(-math.inf, aligned.name, failure=message))
        return message

    def add_failure(self, recording_name: str, message: str) -> None:
        """Note a recording that failed as a whole."""
        self.rows.append(FitRow(-math.inf, recording_name, failure=message))
        self._missing += self._wanted_files_of(recording_name)

    def _declare(self) -> None:
        corpus, files = self.corpus, self.run_files
        files.reads(*corpus.paths)
        # A TextGrid beside a recording may have been corrected by hand, even if a .txt is read.
        files.reads(
            *(f"{os.path.splitext(recording.path)[0]}.TextGrid" for recording in corpus.recordings)
        )
        tables = [file.name for file in CORPUS_FILES if file.format in (None, *self._formats)]
        for name in (*map(self._shard_name, [FIT_TABLE, *tables]), RECORD):
            files.will_write(self._path(name), role=name)
        unknown_table = self._path(self._shard_name(UNKNOWN_TABLE))
        if not files.is_read(unknown_table):
            files.will_write(unknown_table, role=UNKNOWN_TABLE)
        for file in RECORDING_FILES:
            for recording in corpus.recordings if file.format in self._formats else []:
                path = self._path(file.name_for(recording.name))
                files.writes([path], role=f"the {file.format} of {recording.name}")

    def _hand_over_inputs(self, own_files: Iterable[str]) -> None:
        """An earlier output that is now read, as a word list or a transcript, is the user's own."""
        word_lists = glob.glob(_UNKNOWN_TABLES, root_dir=self.folder)
        transcripts = filter(self._record.was_written, filter(self._is_beside_audio, own_files))
        for name in (*word_lists, PHONE_TABLE, *transcripts):
            if self._is_input(name):
                self._record.hand_over(name)

    def _may_overwrite(self, name: str) -> bool:
        """A file beside a recording may be a transcript, though another one is read."""
        return self._overwrites and not self._is_beside_audio(name)

    def _is_beside_audio(self, name: str) -> bool:
        return name != TRAINED_MODEL and self._real_stem(self._path(name)) in self._audio_stems

    @cached_property
    def _audio_stems(self) -> set[str]:
        return {self._real_stem(found.entry.path) for found in self.corpus.found}

    def _real_stem(self, path: str) -> str:
        folder, name = os.path.split(os.path.splitext(path)[0])
        return folded(os.path.join(self._real_folder(folder), name))

    def _is_input(self, name: str) -> bool:
        return self.run_files.is_read(self._path(name))

    def _write_own_files(self, aligned: AlignedRecording) -> str | None:
        failure = None
        for file in RECORDING_FILES:
            name = file.name_for(aligned.name)
            if self._is_wanted(name, file.format):
                try:
                    self._record.write(name, encode_lines(file.lines(aligned)))
                except OSError as error:  # such as a name that its extension makes too long
                    failure = failure or describe(error)
                    self._missing.append(name)
        return failure

    def _wanted_files_of(self, recording_name: str) -> list[str]:
        names = {file.name_for(recording_name): file.format for file in RECORDING_FILES}
        return [name for name, form in names.items() if self._is_wanted(name, form)]

    def _is_wanted(self, name: str, form: str | None) -> bool:
        return form is None or form in self._formats or self._record.was_written(name)

    def _write_shared(self, name: str, contents: bytes) -> str:
        """Write a file of the whole corpus, as NAME.new.EXT if NAME.EXT is kept. Say where."""
        name = self._shard_name(name)
        while not self._record.write(name, contents):
            stem, extension = os.path.splitext(name)
            name = f"{stem}.new{extension}"
        return self._path(name)

    def _conclude(self, tables: list[str]) -> None:
        if not self.shard:
            for name in tables:  # which supersede the shards' parts
                for path in Shard.files_for(self._path(name)):
                    self._record.discard(os.path.basename(path))
        missing = [name for name in self._missing if not self._is_input(name)]
        stale = self._record.finish(failed=missing, still_good=[TRAINED_MODEL])
        for path in self._record.kept:
            if self._is_beside_audio(with_slashes(os.path.relpath(path, self.folder))):
                log.warning("kept %s, which may be a transcript (give another OUT)", path)
            else:
                message = "kept %s, which align did not write or has been edited (see --overwrite)"
                log.warning(message, path)
        if stale:
            log.warning("an earlier run's files that this one did not make: %s", listing(stale))

    def _shard_name(self, name: str) -> str:
        return self.shard.own(name) if self.shard else name

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)
