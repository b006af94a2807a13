"""A batch's inputs and outputs, kept on disk so that a list of any length fits in memory."""

import json
import os
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.script import Entry, format_entry

Job = tuple[Entry, str]  # an input, and the name of its output

_IN_MEMORY_BYTES = 4 << 20


class Done(NamedTuple):
    seconds: float  # of speech
    files: Sequence[str]  # that were written
    lines: Sequence[Sequence[str]]  # for each of the batch's listings
    fallbacks: int  # frames left to cvxpy
    trace: str  # for -T


class Task(Protocol):
    def __call__(self, job: Job) -> Done: ...

    def files(self, job: Job) -> list[str]:
        """Those that the job writes."""
        return [job[1]]

    def needs(self, job: Job) -> object:
        """Whatever decides this job's result besides its input and the batch's settings."""
        return None


class Shard(NamedTuple):
    """Every ``of``-th job, from job ``number``. Both count from 1."""

    number: int
    of: int

    def own(self, path: str) -> str:
        """out.mlf becomes out.2-of-4.mlf."""
        stem, extension = os.path.splitext(path)
        return f"{stem}.{self.number}-of-{self.of}{extension}"


class JobList:
    """Reads ``jobs`` once, as they may come from a pipe. Iterate one pass at a time.

    Two inputs whose outputs have the same ``identity`` are refused, with ``advice``; all
    shards check the whole list. A shard also refuses an input that is listed twice.
    """

    def __init__(
        self,
        jobs: Iterable[Job],
        shard: Shard | None = None,
        advice: str = "",
        identity: Callable[[str], str] = os.path.abspath,
    ) -> None:
        self._spool = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self.shard, hashes = shard, array("q")
        for entry, output in jobs:
            self._spool.write(json.dumps([*entry, output]).encode() + b"\n")
            hashes.append(hash(identity(output)))
        self.total, ordered = len(hashes), np.sort(hashes)
        repeated = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())
        writers: dict[str, Entry] = {}
        for entry, output in self._every(0, 1) if repeated else ():
            if hash(name := identity(output)) not in repeated:
                continue
            earlier = writers.setdefault(name, entry)
            if earlier is not entry and (shard or earlier[1:] != entry[1:]):
                found = f"both {format_entry(earlier)} and {format_entry(entry)}"
                raise mismatch(output, "one input for this output", found + advice)

    def __del__(self) -> None:
        self._spool.close()

    def __len__(self) -> int:
        number, of = self.shard or (1, 1)
        return len(range(number - 1, self.total, of))

    def __iter__(self) -> Iterator[Job]:
        number, of = self.shard or (1, 1)
        return self._every(number - 1, of)

    def _every(self, first: int, step: int) -> Iterator[Job]:
        self._spool.seek(0)
        for name, path, segment, output in map(json.loads, islice(self._spool, first, None, step)):
            yield Entry(name, path, segment and tuple(segment)), output


def require_apart(source: str, output: str, advice: str = "-l or -y") -> None:
    if os.path.exists(output) and os.path.realpath(source) == os.path.realpath(output):
        raise mismatch(output, "an output apart from its input", f"one file (change {advice})")
