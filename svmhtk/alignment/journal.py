"""What earlier runs of ``align`` found, so that a rerun aligns only what has changed."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from svmhtk.batch.jobs import Done, Shard
from svmhtk.batch.journal import Journal
from svmhtk.corpus.folders import Recording
from svmhtk.errors import SvmhtkError
from svmhtk.formats.script import Entry
from svmhtk.formats.sources import open_entry
from svmhtk.lexicon.pronouncer import WrittenWord
from svmhtk.storage.digests import digest
from svmhtk.storage.locks import hidden_beside
from svmhtk.storage.output import remove_partials
from svmhtk.storage.paths import IS_WINDOWS

_SOURCE_DIGITS = 8  # at the start of a key, which tell the corpora that share a folder apart


class AudioIdentity(NamedTuple):
    """What a recording's file was like. The checksum is needed only when the status differs."""

    status: str
    checksum: str

    @classmethod
    def of(cls, entry: Entry) -> "AudioIdentity":
        """Read a recording's file, or the output of its command."""
        status, checksum, size = status_of(entry), 0, 0
        with open_entry(entry) as file:
            while block := file.read(2**20):
                checksum, size = zlib.crc32(block, checksum), size + len(block)
        return cls(status, f"{size}:{checksum:08x}")


def status_of(entry: Entry) -> str:
    """Return a file's inode, size and times, or nothing for a command.

    The time of the last change of status is among them, since no program can set that back.
    Windows does not give it, and so gets nothing too.
    """
    if entry.is_command or IS_WINDOWS:
        return ""
    status = os.stat(entry.path)
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def causes_of(recording: Recording, transcripts: Sequence[list[WrittenWord]]) -> object:
    """Return what is a recording's own, besides its audio, however the corpus's path is spelt."""
    turns = [turn._replace(entry=turn.entry._replace(name="", path="")) for turn in recording.turns]
    return replace(recording, path="", turns=turns), transcripts


class AlignmentJournal:
    """The journal of one corpus in an output folder. With ``recalls`` false, it is only written."""

    def __init__(self, journal: Journal, *, source: str, recalls: bool) -> None:
        self._journal = journal
        self._prefix = f"{zlib.crc32(os.fsencode(source)):0{_SOURCE_DIGITS}x}"
        self._recalls = recalls
        self._used: set[str] = set()

    def key(self, *causes: object) -> str:
        """Return the key of some work of this run. All the corpus's other work will be dropped."""
        key = self._prefix + digest(*causes)[_SOURCE_DIGITS:]
        self._used.add(key)
        return key

    def is_wanted(self, key: str) -> bool:
        """Tell whether a key is one of this run's, or belongs to another corpus."""
        return key in self._used or not key.startswith(self._prefix)

    def recall(self, key: str) -> Done | None:
        """Return what was kept under a key."""
        return self._journal.finished(key) if self._recalls else None

    def add(self, key: str, done: Done) -> None:
        """Keep a result."""
        self._journal.add(key, done)

    def has_alignment(self, key: str, audio: Entry) -> bool:
        """Tell whether a recording's result is kept, and its audio is still the same.

        Such a result is an ``AudioIdentity`` followed by the alignment.
        """
        if not (done := self.recall(key)):
            return False
        earlier, alignment = AudioIdentity(*done.result[0]), done.result[1]
        try:
            if earlier.status and earlier.status == status_of(audio):
                return True
            now = AudioIdentity.of(audio)
        except (SvmhtkError, OSError):
            return False  # aligning it will say why
        if now.checksum == earlier.checksum and now != earlier:  # as after a copy
            self.add(key, done._replace(result=(now, alignment)))
        return now.checksum == earlier.checksum


@contextmanager
def alignment_journal(
    folder: str, *, source: str, shard: Shard | None, recalls: bool
) -> Iterator[AlignmentJournal]:
    """Open the journal in a ``folder`` that this run has locked, and drop old lines at the end.

    Each shard has its own file, and a run over the whole corpus takes those over.
    """
    whole = hidden_beside(os.path.join(folder, "align"), "journal")
    path, others = (shard.own(whole), [whole]) if shard else (whole, list(Shard.files_for(whole)))
    remove_partials([path])
    with closing(Journal(path, others)) as journal:
        results = AlignmentJournal(journal, source=source, recalls=recalls)
        yield results
        journal.compact(results.is_wanted, with_others=not shard)
    if not shard:
        for other in others:
            with suppress(OSError):
                os.unlink(other)
