"""Output files that appear whole or not at all."""

import glob
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO

from svmhtk.storage.encoding import to_bytes

_BUFFER_BYTES = 1 << 16  # so that a short file is one write
_SPOOL_BYTES = 1 << 22  # that wait in memory
_STALE_SUFFIX = ".stale"
_USUAL_NAME_BYTES = 255


@contextmanager
def atomic_output(path: str) -> Iterator[BinaryIO]:
    """Write beside ``path`` and rename on success, making its folder if need be."""
    # Following every link of a path is slow, and needless for a new file in a folder that exists.
    is_plain = not os.path.lexists(path) and os.path.isdir(os.path.dirname(path) or ".")
    target = path if is_plain else os.path.realpath(path)
    folder, name = os.path.split(target)
    partial = os.path.join(folder, f"{_partial_stem(name)}-{os.urandom(6).hex()}.partial")
    try:
        if not is_plain and is_stream(path):
            with open(path, "ab") as file:
                yield file
            return
        if not is_plain:
            with suppress(FileExistsError):  # open() then says "Not a directory", which is clearer
                os.makedirs(folder, exist_ok=True)
        with open(partial, "wb", buffering=_BUFFER_BYTES) as file:
            yield file
        os.replace(partial, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(partial)
        if isinstance(error, OSError) and error.filename in (None, partial):
            error.filename = path
        raise


def _partial_stem(name: str) -> str:
    return f".{name[-40:]}.{zlib.crc32(os.fsencode(name)):08x}"


def remove_partials(paths: Iterable[str]) -> None:
    """Remove what killed runs left of these outputs, and nothing of any other's."""
    left: dict[str, list[str]] = {}  # by folder, so that each is listed once
    for path in paths:
        folder, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        if folder not in left:
            left[folder] = glob.glob(".*.partial", root_dir=folder or os.curdir)
        for partial in left[folder]:
            if partial.rpartition("-")[0] == _partial_stem(name):
                with suppress(OSError):
                    os.unlink(os.path.join(folder, partial))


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
    most_bytes = _USUAL_NAME_BYTES
    with suppress(OSError):
        most_bytes = max(os.pathconf(folder or os.curdir, "PC_NAME_MAX"), 0) or most_bytes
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
