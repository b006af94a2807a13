"""Open what an entry of a list names: a file, a pipe, or the output of a command."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import BinaryIO

from svmhtk.errors import mismatch
from svmhtk.formats.audio import Audio, audio_in
from svmhtk.formats.binary import open_seekable
from svmhtk.formats.script import Entry


def with_command_allowed(entry: Entry, place: str, *, allowed: bool) -> Entry:
    """Mark an entry that ends in ``|``, as Kaldi's commands do, or refuse it."""
    if not entry.path.endswith("|"):
        return entry
    if not allowed:
        found = f"the command {entry.path[:60]!r} (if you trust the list, give --allow-commands)"
        raise mismatch(place, "a file", found)
    return entry._replace(is_command=True)


def open_entry(entry: Entry) -> BinaryIO:
    """Open all the bytes of an entry's source, whatever its segment."""
    return io.BytesIO(_output_of(entry.path)) if entry.is_command else open_seekable(entry.path)


@contextmanager
def open_recording(entry: Entry) -> Iterator[Audio]:
    """Yield an entry's audio, or its segment of that."""
    with open_entry(entry) as file, audio_in(file, entry.path, entry.segment) as audio:
        yield audio


@lru_cache(maxsize=2)  # since the segments of one recording follow each other
def _output_of(command: str) -> bytes:
    import subprocess

    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command.removesuffix("|")],
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise mismatch(command, "a command that succeeds", f"status {done.returncode}: {last_line}")
    return done.stdout
