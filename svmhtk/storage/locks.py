"""Keep two live runs from sharing an output. The lock of a run that dies blocks nothing."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from svmhtk.errors import SvmhtkError
from svmhtk.storage.output import is_stream, remove_partials, with_suffix_added
from svmhtk.storage.paths import IS_WINDOWS


def hidden_beside(path: str, extension: str) -> str:
    """Return the name of a hidden file that goes with ``path``."""
    folder, name = os.path.split(path)
    return with_suffix_added(os.path.join(folder, f".{name.lstrip('.')[:200]}"), f".{extension}")


@contextmanager
def sole_writer(path: str) -> Iterator[None]:
    """Hold the lock of an output, or fail at once if another process has it.

    What a killed run left of that output is removed.
    """
    if is_stream(path):
        yield
        return
    from fasteners import InterProcessLock

    lock_path = hidden_beside(os.path.realpath(path), "lock")
    folder = os.path.dirname(lock_path)
    folder_is_new = not os.path.exists(folder)
    lock = InterProcessLock(lock_path)
    try:
        if not lock.acquire(blocking=False):
            raise _taken(path)
    except RuntimeError:  # some file systems of clusters have no locks
        _sign_as_owner(lock_path, path)
    try:
        remove_partials([path])
        yield
    finally:
        # Windows cannot remove an open file. Elsewhere, it must go before another run locks it.
        if IS_WINDOWS and lock.acquired:
            lock.release()
        with suppress(OSError):
            os.unlink(lock_path)
            if folder_is_new:
                os.rmdir(folder)  # unless something was written
        if lock.acquired:
            lock.release()


def _sign_as_owner(lock_path: str, path: str) -> None:
    """Append our host and process to the lock file. The first that is still alive owns it."""
    ours = f"{platform.node()} {os.getpid()}"
    with open(lock_path, "a+", errors="replace") as file:
        file.seek(0)
        if not any(map(_may_be_alive, file.read().splitlines())):
            print(ours, file=file, flush=True)
        file.seek(0)
        owner = next(filter(_may_be_alive, file.read().splitlines()), ours)
    if owner != ours:
        raise _taken(path, f" (host and process: {owner}; if that has died, delete {lock_path})")


def _may_be_alive(owner: str) -> bool:
    """Nothing can be known of another host's processes."""
    host, _, process = owner.rpartition(" ")
    if not process.isdecimal():
        return False
    if host == platform.node() and not IS_WINDOWS:  # where signal 0 is Ctrl-C
        try:
            os.kill(int(process), 0)
        except (ProcessLookupError, OverflowError):
            return False
        except PermissionError:  # it is another user's
            pass
    return True


def _taken(path: str, detail: str = "") -> SvmhtkError:
    message = f"{path}: another run is still writing this; wait for it, or stop it"
    return SvmhtkError(message + detail)
