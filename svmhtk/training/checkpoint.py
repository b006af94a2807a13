"""Keep a run's finished machines on disk, so that the same command can take up the rest."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.training.binary import Solution

_SECONDS_BETWEEN_COMMITS = 1.0
_TABLE = """CREATE TABLE IF NOT EXISTS machines (
    run TEXT, number INTEGER, members BLOB, weights BLOB, figures TEXT, held_out BLOB)"""


class Checkpoint:
    """``run`` is a digest of all that decides the result. Other runs' machines go unused."""

    def __init__(self, database: sqlite3.Connection, run: str) -> None:
        self._database, self._run, self._committed = database, run, time.monotonic()

    def finished(self) -> dict[int, Solution]:
        rows = self._database.execute("SELECT * FROM machines WHERE run = ?", [self._run])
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

    def add(self, number: int, s: Solution) -> None:
        figures = json.dumps([s.bias, s.objective, s.converged, s.sigmoid])
        held_out = None if s.held_out is None else s.held_out.data
        row = [self._run, number, s.members.data, s.weights.data, figures, held_out]
        self._database.execute("INSERT INTO machines VALUES (?, ?, ?, ?, ?, ?)", row)
        if time.monotonic() > self._committed + _SECONDS_BETWEEN_COMMITS:
            self._database.commit()
            self._committed = time.monotonic()


@contextmanager
def open_checkpoint(path: str, run: str) -> Iterator[Checkpoint]:
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    try:
        with closing(sqlite3.connect(os.path.abspath(path))) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(_TABLE)
            try:
                yield Checkpoint(database, run)
            finally:
                database.commit()
    except sqlite3.Error as error:
        found = f"'{error}' (delete it to start afresh)"
        raise mismatch(path, "a checkpoint that can be read and written", found) from None
