"""Output files that appear whole or not at all."""

import errno
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import BinaryIO

from svmhtk.storage.encoding import to_bytes
from svmhtk.storage.paths import link_status, longest_name, split_name

_BUFFER_BYTES = 1 << 16  # so that a short file is one write
_SPOOL_BYTES = 1 << 22  # that wait in memory
_STALE_SUFFIX = ".stale"
_WRITING = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)  # else Windows changes newlines


@contextmanager
def atomic_output(path: str) -> Iterator[BinaryIO]:
    """Write beside ``path`` and rename on success, making its folder if need be."""
    target, partial = _target_and_partial(path)
    try:
        with open(_created(partial, target), "wb", _BUFFER_BYTES) as file:
            yield file
        if partial:
            os.replace(partial, target)
    except BaseException as error:
        _abandon(partial, path, error)
        raise


def write_bytes(path: str, contents: bytes) -> None:
    """Do the same with contents that are ready, at half the cost for a short file."""
    target, partial = _target_and_partial(path)
    try:
        descriptor = _created(partial, target)
        try:
            written = os.write(descriptor, contents)
            while written < len(contents):
                written += os.write(descriptor, memoryview(contents)[written:])
        finally:
            os.close(descriptor)
        if partial:
            os.replace(partial, target)
    except BaseException as error:
        _abandon(partial, path, error)
        raise


def _target_and_partial(path: str) -> tuple[str, str | None]:
    """Return the file to replace, and the one to write first. A stream is written directly."""
    # Following every link of a path is slow, and needless for a new file or a plain one.
    status = link_status(path)
    is_plain = stat.S_ISREG(status.st_mode) if status else ".." not in path
    if not is_plain or path.startswith("/dev/"):
        if is_stream(path):
            return path, None
        path = os.path.realpath(path)
    folder, name = split_name(path)
    if not name:
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    return path, f"{folder}{_partial_stem(name)}-{os.urandom(6).hex()}.partial"


def _created(partial: str | None, target: str) -> int:
    if partial is None:
        return os.open(target, _WRITING | os.O_APPEND, 0o666)
    try:
        return os.open(partial, _WRITING, 0o666)
    except FileNotFoundError:
        with suppress(FileExistsError):  # open() then says what is wrong
            os.makedirs(os.path.realpath(os.path.dirname(partial)), exist_ok=True)
        return os.open(partial, _WRITING, 0o666)


def _abandon(partial: str | None, path: str, error: BaseException) -> None:
    if partial:
        with suppress(OSError):
            os.unlink(partial)
    if isinstance(error, OSError) and error.filename in (None, partial):
        error.filename, error.filename2 = path, None


def _partial_stem(name: str) -> str:
    return f".{name[-40:]}.{zlib.crc32(to_bytes(name)):08x}"


def remove_partials(paths: Iterable[str]) -> None:
    """Remove what killed runs left of these outputs, and nothing of any other's."""
    listing = cache(_partials_and_links)  # so that each folder is listed once
    for path in paths:
        folder, name = split_name(path)
        partials, links = listing(folder)
        if name in links:
            folder, name = split_name(os.path.realpath(path))
            partials, _ = listing(folder)
        for partial in partials:
            if partial.rpartition("-")[0] == _partial_stem(name):
                with suppress(OSError):
                    os.unlink(folder + partial)


def _partials_and_links(folder: str) -> tuple[list[str], set[str]]:
    partials, links = [], set()
    with suppress(OSError, ValueError), os.scandir(folder or os.curdir) as entries:
        for entry in entries:
            if entry.is_symlink():
                links.add(entry.name)
            elif entry.name.endswith(".partial"):
                partials.append(entry.name)
    return partials, links


def set_aside(path: str) -> str | None:
    """Rename an earlier run's output, which is then neither lost nor taken for current.

    Return its new name, or None if there is no such file or it cannot be renamed.
    """
    if os.path.isfile(path) and not is_stream(path):
        with suppress(OSError):
            stale = with_suffix_added(path, _STALE_SUFFIX)
            os.replace(path, stale)
            return stale
    return None


def with_suffix_added(path: str, suffix: str) -> str:
    """Return ``path + suffix``. Where that name would be too long, a checksum replaces its end."""
    folder, name = os.path.split(path)
    most_bytes = longest_name(folder)
    if len(os.fsencode(name + suffix)) <= most_bytes:
        return path + suffix
    suffix = f"~{zlib.crc32(os.fsencode(name)):08x}{suffix}"
    while name and len(os.fsencode(name + suffix)) > most_bytes:
        name = name[:-1]
    return os.path.join(folder, name + suffix)


def is_stream(path: str) -> bool:
    """Tell whether ``path`` is a pipe or a device, which is written to and never replaced."""
    if path in ("/dev/stdout", "/dev/stderr") or path.startswith("/dev/fd/"):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def encode_lines(lines: Iterable[str]) -> bytes:
    """Return the bytes of these lines, each ended by a newline."""
    return to_bytes("".join(line + "\n" for line in lines))


def write_lines(path: str, lines: Iterable[str]) -> None:
    """Write a text file that appears whole or not at all."""
    with atomic_output(path) as file:
        file.writelines(to_bytes(line + "\n") for line in lines)


@contextmanager
def growing_output(
    path: str, header: Iterable[str] = ()
) -> Iterator[Callable[[Iterable[str]], None]]:
    """Yield a function that appends lines. If it is never called, ``path`` is left alone."""
    with ExitStack() as stack:
        file: BinaryIO | None = None

        def append(lines: Iterable[str]) -> None:
            nonlocal file
            if file is None:
                file = stack.enter_context(atomic_output(path))
                file.write(encode_lines(header))
            try:
                file.write(encode_lines(lines))
            except OSError as error:  # else another output that is open would take the blame
                error.filename = path
                raise

        yield append


@contextmanager
def sorted_output(
    path: str, key: Callable[[str], bytes]
) -> Iterator[Callable[[Iterable[str]], None]]:
    """Do as ``growing_output`` does, but order the pieces by the ``key`` of their first lines.

    They wait in a temporary file, so that only their keys take memory.
    """
    import tempfile

    pieces: list[tuple[bytes, int, int]] = []  # each one's key, offset and size
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:

        def append(lines: Iterable[str]) -> None:
            piece, offset = list(lines), spool.tell()
            size = spool.write(encode_lines(piece))
            pieces.append((key(piece[0]) if piece else b"", offset, size))

        yield append
        if pieces:
            with atomic_output(path) as file:
                for _, offset, size in sorted(pieces):
                    spool.seek(offset)
                    file.write(spool.read(size))
