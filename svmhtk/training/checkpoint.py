"""Keep a run's finished work on disk, so that the same command can take up the rest."""

import hashlib
import io
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from svmhtk import __version__
from svmhtk.errors import mismatch
from svmhtk.runtime import instruction_sets as kernels
from svmhtk.training.svm.two_class import Solution

_SECONDS_BETWEEN_COMMITS = 1.0
_TABLES = """
    CREATE TABLE IF NOT EXISTS machines (
        run TEXT, number INTEGER, members BLOB, weights BLOB, figures TEXT, held_out BLOB);
    CREATE TABLE IF NOT EXISTS states (run TEXT PRIMARY KEY, arrays BLOB)"""


def digest(*causes: object) -> str:
    """Name a run by all that decides its result, so that no other run's work is taken up."""
    total = hashlib.sha256()
    for cause in (__version__, kernels.chosen(), *causes):
        is_array = isinstance(cause, np.ndarray)
        total.update(np.ascontiguousarray(cause).data if is_array else repr(cause).encode())
    return total.hexdigest()[:24]


class Checkpoint:
    """Each ``run`` is a digest."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._committed = database, time.monotonic()

    def arrays(self, run: str) -> list[np.ndarray] | None:
        row = self._database.execute("SELECT arrays FROM states WHERE run = ?", [run]).fetchone()
        return list(np.load(io.BytesIO(row[0])).values()) if row else None

    def keep_arrays(self, run: str, arrays: list[np.ndarray]) -> None:
        np.savez(buffer := io.BytesIO(), *arrays)
        self._database.execute("REPLACE INTO states VALUES (?, ?)", [run, buffer.getbuffer()])
        self._database.commit()

    def finished(self, run: str) -> dict[int, Solution]:
        rows = self._database.execute("SELECT * FROM machines WHERE run = ?", [run])
        solutions = {}
        for _, number, members, weights, figures, held_out in rows:
            bias, objective, converged, sigmoid = json.loads(figures)
            solutions[number] = Solution(
                np.frombuffer(members, np.int32),
                np.frombuffer(weights, np.float64),
                *(bias, objective, converged, sigmoid and tuple(sigmoid)),
                held_out and np.frombuffer(held_out, np.float32),
            )
        return solutions

    def add(self, run: str, number: int, s: Solution) -> None:
        figures = json.dumps([s.bias, s.objective, s.converged, s.sigmoid])
        held_out = None if s.held_out is None else s.held_out.data
        row = [run, number, s.members.data, s.weights.data, figures, held_out]
        self._database.execute("INSERT INTO machines VALUES (?, ?, ?, ?, ?, ?)", row)
        if time.monotonic() > self._committed + _SECONDS_BETWEEN_COMMITS:
            self._database.commit()
            self._committed = time.monotonic()


@contextmanager
def open_checkpoint(path: str | None) -> Iterator[Checkpoint | None]:
    if not path:
        yield None
        return
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    try:
        with closing(sqlite3.connect(os.path.abspath(path))) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.executescript(_TABLES)
            try:
                yield Checkpoint(database)
            finally:
                database.commit()
    except sqlite3.Error as error:
        found = f"'{error}' (delete it to start afresh)"
        raise mismatch(path, "a checkpoint that can be read and written", found) from None
