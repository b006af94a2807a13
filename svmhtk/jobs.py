"""A batch's inputs and outputs, kept on disk so that a list of any length fits in memory."""

import json
import os
import tempfile
from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.script import Entry, format_entry

Job = tuple[Entry, str]  # an input, and the name of its output

_IN_MEMORY_BYTES = 4 << 20


class JobList:
    """Reads ``jobs`` once, as they may come from a pipe. Iterate one pass at a time.

    Unless ``in_place`` allows it, a job whose output is its own input is refused.
    """

    def __init__(self, jobs: Iterable[Job], in_place: bool = False) -> None:
        self._spool = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._output_hashes = array("q")
        for entry, output in jobs:
            if not in_place and _same_file(entry.path, output):
                raise mismatch(
                    output, "an output apart from its input", "one file (change -l or -y)"
                )
            self._spool.write(json.dumps([*entry, output]).encode() + b"\n")
            self._output_hashes.append(hash(os.path.normpath(output)))

    def __del__(self) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return len(self._output_hashes)

    def __iter__(self) -> Iterator[Job]:
        self._spool.seek(0)
        for name, path, segment, output in map(json.loads, self._spool):
            yield Entry(name, path, segment and tuple(segment)), output

    def clash(self, advice: str = "") -> SvmhtkError | None:
        """Describe the first two different inputs that have the same output, if there are any."""
        hashes = np.sort(self._output_hashes)
        repeated = set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
        writers: dict[str, Entry] = {}
        for entry, output in self if repeated else ():
            if hash(name := os.path.normpath(output)) in repeated:
                earlier = writers.setdefault(name, entry)
                if (earlier.path, earlier.segment) != (entry.path, entry.segment):
                    found = f"both {format_entry(earlier)} and {format_entry(entry)}"
                    return mismatch(output, "one input for this output", found + advice)
        return None


def _same_file(first: str, second: str) -> bool:
    return os.path.exists(second) and os.path.realpath(first) == os.path.realpath(second)
