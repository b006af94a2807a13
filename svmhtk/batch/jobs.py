"""A batch's inputs and outputs, kept on disk so that a list of any length fits in memory."""

import glob
import marshal
import os
import re
import tempfile
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.script import Entry, format_entry
from svmhtk.storage.run_files import FileIdentities

_IN_MEMORY_BYTES = 4 * 2**20
_JOBS_A_RECORD = 512  # of the spool


class Job(NamedTuple):
    """One input, and the name of its output."""

    entry: Entry
    output: str


class Done(NamedTuple):
    """What a task reports of a job that it got through."""

    seconds: float  # of speech
    files: Sequence[str] = ()  # that were written, which the runner fills in for the journal
    lines: Sequence[Sequence[str]] = ()  # for each of the batch's listings
    fallbacks: int = 0  # frames left to cvxpy
    trace: str = ""  # for -T
    result: Any = None  # for the caller; the journal keeps it as JSON
    failures: Sequence[str] = ()  # of its parts. With any, the job counts as failed.


class Task(Protocol):
    """What a batch does to each job. For a cluster, it must be fit to pickle."""

    def __call__(self, job: Job) -> Done: ...

    def files(self, job: Job) -> dict[str, str]:
        """Return the files that the job writes, by what a message would call them."""
        return {"an utterance's output": job.output}

    def other_inputs(self, job: Job) -> list[str]:
        """Return the files that only this job reads, besides that of its entry."""
        return []

    def needs(self, job: Job) -> object:
        """Return whatever decides the job's result besides its input and the batch's settings."""
        return None

    def list_line(self, job: Job) -> str:
        """Return the line of a script file that would run the job again."""
        return format_entry(job.entry)


class Shard(NamedTuple):
    """Every ``of``-th job of a list, from job ``number``. Both count from 1."""

    number: int
    of: int

    def own(self, path: str) -> str:
        """Return this shard's name for a file: out.mlf becomes out.2-of-4.mlf."""
        stem, extension = os.path.splitext(path)
        return f"{stem}.{self.number}-of-{self.of}{extension}"

    @staticmethod
    def files_for(path: str) -> dict[str, "Shard"]:
        """Return the files that any shards have written under their names for ``path``."""
        stem, extension = os.path.splitext(path)
        pattern = re.compile(rf".*\.(\d+)-of-(\d+){re.escape(extension)}", re.DOTALL)
        nearby = glob.glob(f"{glob.escape(stem)}.[0-9]*-of-[0-9]*{glob.escape(extension)}")
        matches = filter(None, map(pattern.fullmatch, sorted(nearby)))
        return {match[0]: Shard(int(match[1]), of=int(match[2])) for match in matches}


class JobList:
    """The jobs of one run, which can be iterated many times, though one pass at a time.

    ``jobs`` is read once, as it may come from a pipe. Two inputs whose outputs have the same
    ``identity`` are refused, with ``advice``. Every shard checks the whole list for that.
    """

    def __init__(
        self,
        jobs: Iterable[Job],
        shard: Shard | None = None,
        *,
        advice: str = "",
        identity: Callable[[str], Hashable] | None = None,
    ) -> None:
        self._spool = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self.shard = shard
        identity = identity or FileIdentities()
        hashes = array("q")  # 8 bytes a job, where a set of the names would take a hundred
        self._record_sizes: list[int] = []
        rows = ((*entry, output) for entry, output in jobs)
        while record := list(islice(rows, _JOBS_A_RECORD)):
            self._record_sizes.append(self._spool.write(marshal.dumps(record)))
            hashes.extend([hash(identity(row[-1])) for row in record])
        self.total = len(hashes)  # of all shards
        ordered = np.sort(hashes)
        if repeated := set(ordered[1:][ordered[1:] == ordered[:-1]].tolist()):
            self._refuse_clashes(repeated, identity, advice)

    def __del__(self) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return len(self._numbers())

    def __iter__(self) -> Iterator[Job]:
        return self._read(self._numbers())

    def entries(self, *, of_all_shards: bool = False) -> Iterator[Entry]:
        """Yield the inputs of this run's jobs, or of the whole list."""
        for job in self.of_all_shards() if of_all_shards else self:
            yield job.entry

    def of_all_shards(self) -> Iterator[Job]:
        """Yield the jobs of the whole list."""
        return self._read(range(self.total))

    def _numbers(self) -> range:
        if self.shard is None:
            return range(self.total)
        return range(self.shard.number - 1, self.total, self.shard.of)

    def _read(self, numbers: range) -> Iterator[Job]:
        self._spool.seek(0)
        records = (marshal.loads(self._spool.read(size)) for size in self._record_sizes)
        for row in islice(chain.from_iterable(records), numbers.start, None, numbers.step):
            yield Job(Entry._make(row[:-1]), row[-1])

    def _refuse_clashes(
        self, repeated: set[int], identity: Callable[[str], Hashable], advice: str
    ) -> None:
        """Look closely at the outputs whose hashes are ``repeated``.

        One run may list the same input twice. Shards may not, as they would write at once.
        """
        writers: dict[Hashable, Entry] = {}
        for entry, output in self._read(range(self.total)):
            name = identity(output)
            if hash(name) not in repeated:
                continue
            if earlier := writers.get(name):
                same_input = earlier[1:] == entry[1:]
                if self.shard or not same_input:
                    found = f"both {format_entry(earlier)} and {format_entry(entry)}"
                    raise mismatch(output, "one input for this output", found + advice)
            else:
                writers[name] = entry
