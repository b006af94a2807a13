"""Output files that appear whole or not at all."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from svmhtk.formats.text import to_bytes


@contextmanager
def atomic_output(path: str) -> Iterator[BinaryIO]:
    """Write beside ``path`` and rename on success, making its folder if need be."""
    if _is_stream(path):
        with open(path, "ab") as file:
            yield file
        return
    folder, name = os.path.split(os.path.realpath(path))
    partial = os.path.join(folder, f".{name[:50]}.{os.getpid()}-{threading.get_ident()}.partial")
    try:
        os.makedirs(folder, exist_ok=True)
        with open(partial, "wb") as file:
            yield file
        os.replace(partial, os.path.join(folder, name))
    except BaseException as error:
        with suppress(OSError):
            os.unlink(partial)
        if isinstance(error, OSError) and error.filename in (None, partial):
            error.filename = path
        raise


def _is_stream(path: str) -> bool:
    """Pipes and devices must be written to, never replaced."""
    if path in ("/dev/stdout", "/dev/stderr") or path.startswith("/dev/fd/"):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def encode_lines(lines: Iterable[str]) -> bytes:
    return to_bytes("".join(line + "\n" for line in lines))


def write_lines(path: str, lines: Iterable[str]) -> None:
    with atomic_output(path) as file:
        file.writelines(to_bytes(line + "\n") for line in lines)
