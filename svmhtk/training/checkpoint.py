"""Keep a run's finished work on disk, so that the same command can take up the rest."""

import hashlib
import json
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.runtime import instruction_sets
from svmhtk.runtime.progress import Interval
from svmhtk.storage.locks import sole_writer
from svmhtk.storage.output import is_stream, set_aside
from svmhtk.storage.run_files import RunFiles
from svmhtk.storage.sealed import sealed_arrays, unsealed_arrays
from svmhtk.version import build_id

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_COMMITS = 1.0
_SIGNATURE = b"SQLite format 3"
_FIGURES = "figures as JSON"  # the name of one more array
_TABLE = """
    CREATE TABLE IF NOT EXISTS pieces (
        run TEXT, number INTEGER, sealed BLOB, PRIMARY KEY (run, number))
"""


class Piece(NamedTuple):
    """A piece of finished work, such as one two-class machine."""

    figures: dict[str, Any]  # fit for JSON
    arrays: dict[str, np.ndarray]


def digest(*causes: object) -> str:
    """Name a run by all that decides its result, so that no other run's work is taken up."""
    total = hashlib.sha256()
    for cause in (build_id(), instruction_sets.chosen(), *causes):
        if isinstance(cause, np.ndarray):
            total.update(np.ascontiguousarray(cause).data)
        else:
            total.update(repr(cause).encode())
    return total.hexdigest()[:24]


class Checkpoint:
    """The numbered pieces of any number of runs, each of which is named by its ``digest``."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._commit_is_due = Interval(_SECONDS_BETWEEN_COMMITS)
        self._waiting: dict[tuple[str, int], Piece] = {}

    def pieces(self, run: str) -> dict[int, Piece]:
        """Return what has been kept of a run and is not damaged, by number."""
        query = "SELECT number, CAST(sealed AS BLOB) FROM pieces WHERE run = ?"
        pieces = {}
        for number, sealed in self._database.execute(query, [run]):
            if arrays := unsealed_arrays(f"{run} {number}", sealed or b""):
                pieces[number] = Piece(json.loads(arrays.pop(_FIGURES).tobytes()), arrays)
        return pieces

    def keep(self, run: str, number: int, piece: Piece, *, at_once: bool = False) -> None:
        """Add a piece or replace it.

        Unless ``at_once``, it may wait a second for others, so its arrays must not be changed.
        """
        self._waiting[run, number] = piece
        if at_once or self._commit_is_due():
            self.commit()

    def commit(self) -> None:
        """Write the pieces that are waiting."""
        for (run, number), piece in self._waiting.items():
            figures = np.frombuffer(json.dumps(piece.figures).encode(), np.uint8)
            sealed = sealed_arrays(f"{run} {number}", piece.arrays | {_FIGURES: figures})
            self._database.execute("REPLACE INTO pieces VALUES (?, ?, ?)", [run, number, sealed])
        self._database.commit()
        self._waiting.clear()


@contextmanager
def open_checkpoint(path: str | None) -> Iterator[Checkpoint | None]:
    """Open or make the checkpoint at ``path``, or yield None if there is no path."""
    if not path:
        yield None
        return
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    try:
        with closing(_sound_database(path)) as database:
            checkpoint = Checkpoint(database)
            try:
                yield checkpoint
            except BaseException:  # after a success, the last second's work is not worth writing
                checkpoint.commit()
                raise
    except sqlite3.Error as error:
        raise mismatch(path, "a checkpoint that can be read and written", f"'{error}'") from None


def _sound_database(path: str) -> sqlite3.Connection:
    """Open the database, or a new one in place of one that is damaged or of another layout."""
    if os.path.isfile(path) and not _is_sound(path):
        log.warning("%s is damaged or from another version, so training starts afresh", path)
        with open(path, "rb") as file:
            is_ours = file.read(len(_SIGNATURE)) == _SIGNATURE
        if is_ours or not set_aside(path):
            os.unlink(path)
    database = _connect(path)
    database.execute("PRAGMA synchronous = OFF")
    database.executescript(_TABLE)
    return database


def _is_sound(path: str) -> bool:
    try:
        with closing(_connect(path)) as database:
            database.executescript(_TABLE)
            database.execute("REPLACE INTO pieces (run, number, sealed) VALUES ('', 0, '')")
            database.rollback()
            return bool(database.execute("PRAGMA integrity_check").fetchall() == [("ok",)])
    except (sqlite3.Error, UnicodeDecodeError):
        return False


def _connect(path: str) -> sqlite3.Connection:
    # The model's own lock keeps other runs out, also on file systems where SQLite's would fail.
    return sqlite3.connect(f"{Path(path).absolute().as_uri()}?nolock=1", uri=True)


@contextmanager
def checkpoint_beside(output: str, files: RunFiles) -> Iterator[str | None]:
    """Yield the checkpoint's path for a model, and remove the file once the model is written.

    No other run may train into that model meanwhile.
    """
    path = None if is_stream(output) else f"{output}.checkpoint"
    files.writes([path] if path else [], role="the checkpoint")
    with sole_writer(output), _removed_on_success(path):
        yield path


@contextmanager
def _removed_on_success(path: str | None) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if path and os.path.exists(path):
            log.info("interrupted; the same command resumes from %s", path)
        else:
            log.info("interrupted")
        raise
    if path:
        with suppress(FileNotFoundError):
            os.unlink(path)
