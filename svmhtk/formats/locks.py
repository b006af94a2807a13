"""Keep two live runs from sharing an output. The system frees the lock of a run that dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from svmhtk.errors import SvmhtkError
from svmhtk.formats.output import is_stream


def hidden_beside(path: str, extension: str) -> str:
    """Return the name of a hidden file that goes with ``path``."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name.lstrip('.')[:200]}.{extension}")


@contextmanager
def sole_writer(path: str) -> Iterator[None]:
    """Hold the lock of an output, or fail at once if another process has it."""
    if is_stream(path):
        yield
        return
    from fasteners import InterProcessLock

    lock_path = hidden_beside(os.path.realpath(path), "lock")
    folder = os.path.dirname(lock_path)
    folder_is_new = not os.path.exists(folder)
    lock = InterProcessLock(lock_path)
    try:
        is_taken = not lock.acquire(blocking=False)
    except RuntimeError:  # some file systems of clusters have no locks
        is_taken = False
    if is_taken:
        raise SvmhtkError(f"{path}: another run is still writing this; wait for it, or stop it")
    try:
        yield
    finally:
        with suppress(OSError):
            os.unlink(lock_path)
            if folder_is_new:
                os.rmdir(folder)  # unless something was written
        if lock.acquired:
            lock.release()
