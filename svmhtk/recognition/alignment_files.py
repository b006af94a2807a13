"""All that ``align`` writes: the alignments, the table of fits and that of unknown words."""

import logging
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from svmhtk.corpus.folders import FolderCorpus
from svmhtk.corpus.text.pronouncer import Origin, Pronouncer, SpokenWord
from svmhtk.errors import listing
from svmhtk.formats.mlf import MLF_HEADER
from svmhtk.formats.output import growing_output, write_lines
from svmhtk.formats.run_files import RunFiles
from svmhtk.recognition.folder_aligner import RecordingResult, Transcripts

log = logging.getLogger(__name__)

FORMATS = ("textgrid", "json", "ctm", "mlf")
FIT_TABLE = "fit.tsv"
UNKNOWN_TABLE = "unknown_words.tsv"
_EXTENSIONS = {"textgrid": "TextGrid", "json": "json"}  # of the formats with a file each
_WORDS_CTM, _PHONES_CTM, _MLF = "words.ctm", "phones.ctm", "aligned.mlf"
_SHARED_FILES = {"ctm": (_WORDS_CTM, _PHONES_CTM), "mlf": (_MLF,)}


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


@dataclass(frozen=True, kw_only=True)
class AlignmentFiles:
    """The outputs of one run, under ``folder``."""

    folder: str
    formats: Sequence[str]

    def declare(self, corpus: FolderCorpus, files: RunFiles) -> None:
        """Declare the corpus as inputs, and all that will be written as outputs."""
        files.reads(*corpus.paths)
        # A TextGrid beside a recording may have been corrected by hand, even if a .txt is read.
        files.reads(*(f"{os.path.splitext(own.path)[0]}.TextGrid" for own in corpus.recordings))
        shared = [name for form in self.formats for name in _SHARED_FILES.get(form, ())]
        for name in (FIT_TABLE, UNKNOWN_TABLE, *shared):
            files.will_write(self._path(name), role=name)
        for form in sorted(set(self.formats) & set(_EXTENSIONS)):
            for own in corpus.recordings:
                files.writes([self._own_path(own.name, form)], role=f"the {form} of {own.name}")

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
        self._write_table(UNKNOWN_TABLE, rows)
        if counts:
            names = listing([word.spelling for word, _ in counts.most_common()])
            message = "the dictionary lacks %d words, of which %d were guessed: %s (see %s)"
            guessed = sum(word.origin == Origin.GUESSED for word in counts)
            log.warning(message, len(counts), guessed, names, self._path(UNKNOWN_TABLE))

    def write_alignments(
        self, corpus: FolderCorpus, results: Iterable[RecordingResult], *, silence: str
    ) -> list[FitRow]:
        """Write each result as it comes, and then the table, whose rows are returned."""
        rows = [FitRow(-math.inf, name, failure=message) for name, message in corpus.failures]
        for row in rows:
            log.error("%s", row.failure)
        with ExitStack() as stack:
            words_ctm = stack.enter_context(growing_output(self._path(_WORDS_CTM)))
            phones_ctm = stack.enter_context(growing_output(self._path(_PHONES_CTM)))
            mlf = stack.enter_context(growing_output(self._path(_MLF), header=[MLF_HEADER]))
            for result in results:
                rows += _fit_rows(result)
                if not (aligned := result.aligned()):
                    continue
                if "textgrid" in self.formats:
                    write_lines(self._own_path(aligned.name, "textgrid"), aligned.textgrid_lines())
                if "json" in self.formats:
                    write_lines(self._own_path(aligned.name, "json"), aligned.json_lines())
                if "ctm" in self.formats:
                    words_ctm(aligned.ctm_lines(phones=False))
                    phones_ctm(aligned.ctm_lines(phones=True))
                if "mlf" in self.formats:
                    mlf(aligned.mlf_lines(silence))
        rows.sort(key=lambda row: row.fit)
        cells = [("failed" if row.failure else f"{row.fit:.3f}", *row[1:]) for row in rows]
        self._write_table(FIT_TABLE, [FitRow._fields, *cells])
        return rows

    def _write_table(self, name: str, rows: Iterable[Sequence[str]]) -> None:
        write_lines(self._path(name), ("\t".join(map(_cell, row)) for row in rows))

    def _own_path(self, recording_name: str, form: str) -> str:
        return self._path(f"{os.path.splitext(recording_name)[0]}.{_EXTENSIONS[form]}")

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)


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
