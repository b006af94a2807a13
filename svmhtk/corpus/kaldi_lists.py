"""The utterances of Kaldi's tables and data directories, as the entries of a list."""

import atexit
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.kaldi_archives import archive_index
from svmhtk.formats.kaldi_tables import Segment, name_of_key, read_scp, read_segments
from svmhtk.formats.script import Entry
from svmhtk.formats.sources import open_recording
from svmhtk.storage.output import is_stream
from svmhtk.storage.paths import IS_WINDOWS

_TABLE = re.compile(r"(?P<form>ark|scp)(,(n?[opsc]|n?cs|[bt]|bg))*:(?P<path>.+)", re.DOTALL)
_DIRECTORY_FILES = ("wav.scp", "feats.scp", "segments", "text", "utt2spk")
_MOST_OVERSHOOT = 0.5  # seconds by which a segment may pass the end, as in extract-segments


def kaldi_files(listed: str) -> list[str]:
    """Return the files behind ``ark:FILE``, ``scp:FILE`` or a data directory, or else none."""
    if os.path.isdir(listed):
        return [os.path.join(listed, name) for name in _DIRECTORY_FILES]
    table = None if os.path.exists(listed) else _TABLE.fullmatch(listed)
    return [table["path"]] if table else []


def kaldi_entries(listed: str, *, allows_commands: bool) -> Iterator[Entry]:
    """Yield the utterances of such a list. Of a data directory, audio comes before features."""
    if os.path.isdir(listed):
        audio, features = (os.path.join(listed, name) for name in _DIRECTORY_FILES[:2])
        if os.path.exists(audio):
            recordings = read_scp(audio, allows_commands=allows_commands)
            yield from (entry for _, entry in utterances_of(listed, recordings).values())
        elif os.path.exists(features):
            yield from read_scp(features, allows_commands=allows_commands).values()
        else:
            raise mismatch(listed, "a list, or a folder with wav.scp or feats.scp", "neither")
        return
    (path,) = kaldi_files(listed)
    if path.rstrip().endswith("|"):
        raise mismatch(listed, "a file", "a command (pipe it in yourself, with ark:- or scp:-)")
    if path == "-":
        path = _spooled(os.dup(0)) if IS_WINDOWS else "/dev/stdin"
    if listed.startswith("scp"):
        yield from read_scp(path, allows_commands=allows_commands).values()
        return
    path = _spooled(path) if is_stream(path) else path
    for key, offset in archive_index(path):
        yield Entry(name_of_key(key, path), path, offset=offset)


def utterances_of(folder: str, recordings: dict[str, Entry]) -> dict[str, tuple[str, Entry]]:
    """Return each utterance's recording and its entry, by the file ``segments`` if there is one."""
    path = os.path.join(folder, "segments")
    if not os.path.exists(path):
        return {key: (key, entry) for key, entry in recordings.items()}
    header_of = cache(_period_and_length)
    utterances = {}
    for key, segment in read_segments(path).items():
        if segment.recording not in recordings:
            raise mismatch(segment.place, "a recording of wav.scp", repr(segment.recording))
        recording = recordings[segment.recording]
        samples = (0, sys.maxsize)  # which no recording has, should it be readable later
        if header := header_of(recording):
            samples = _samples_of(segment, *header)
        entry = recording._replace(name=name_of_key(key, segment.place), segment=samples)
        utterances[key] = (segment.recording, entry)
    return utterances


def _period_and_length(recording: Entry) -> tuple[float, int] | None:
    """A recording that cannot be read is reported for each of its utterances, in their turn."""
    with suppress(SvmhtkError, OSError), open_recording(recording) as audio:
        return audio.period, audio.length
    return None


def _samples_of(segment: Segment, period: float, length: int) -> tuple[int, int]:
    first, end = (round(seconds * 1e7 / period) for seconds in (segment.start, segment.end))
    if segment.end < 0 or first < length < end <= length + _MOST_OVERSHOOT * 1e7 / period:
        end = length
    return first, max(end, first + 1)


def _spooled(source: str | int) -> str:
    """Copy a pipe to a file that lasts as long as the run, since workers read it by offsets."""
    with open(source, "rb") as pipe, tempfile.NamedTemporaryFile(delete=False) as copy:
        atexit.register(os.unlink, copy.name)
        shutil.copyfileobj(pipe, copy)
    return copy.name
