"""The one place that knows what a run reads and writes, and keeps the two apart."""

import errno
import os
import stat
from collections.abc import Iterable
from functools import lru_cache

from svmhtk.errors import mismatch
from svmhtk.storage.output import is_stream


class FileIdentities:
    """Gives a file a number that all its spellings share, and its links of both kinds too.

    The number is a hash, so that a million of them take little memory.
    """

    def __init__(self) -> None:
        self._real_folder = lru_cache(maxsize=1024)(os.path.realpath)

    def __call__(self, path: str) -> int:
        try:
            status = os.lstat(path)
        except OSError:  # it is yet to be written
            folder, name = os.path.split(path)
            real = os.path.join(self._real_folder(folder), name)
            # A way through a missing folder, as in new/../file, may still lead to a file.
            if name in ("", ".", "..") or (".." in folder and os.path.lexists(real)):
                return self._of_real_path(os.path.realpath(path))
            return hash(real)
        if stat.S_ISLNK(status.st_mode):
            return self._of_real_path(os.path.realpath(path))
        return _identity_of(status)

    @staticmethod
    def _of_real_path(path: str) -> int:
        return _identity_of(os.stat(path)) if os.path.exists(path) else hash(path)


def _identity_of(status: os.stat_result) -> int:
    return hash((status.st_dev, status.st_ino))


class RunFiles:
    """The inputs and outputs of one run. Each is declared before anything is written.

    Pipes and devices are neither, since nothing is lost by sharing one.
    """

    def __init__(self) -> None:
        self._identity = FileIdentities()
        self._inputs: set[int] = set()
        self._outputs: dict[int, str] = {}  # with the role of each

    def reads(self, *paths: str | None) -> None:
        """Declare some inputs. None stands for one that was not given."""
        for path in filter(None, paths):
            try:
                status = os.stat(path)
            except (OSError, ValueError):
                continue  # reading it will say why
            if stat.S_ISREG(status.st_mode):
                identity = _identity_of(status)
                if identity in self._outputs:
                    raise _over_an_input(path, self._outputs[identity])
                self._inputs.add(identity)

    def writes(self, paths: Iterable[str], role: str) -> None:
        """Declare some outputs. Those of one ``role``, such as a flag, may be declared again."""
        for path in paths:
            if is_stream(path):
                continue
            identity = self._identity(path)
            if identity in self._inputs:
                raise _over_an_input(path, role)
            if (other := self._outputs.setdefault(identity, role)) != role:
                raise mismatch(path, "each output apart from the others", f"{other} and {role}")

    def is_read(self, path: str) -> bool:
        """Tell whether a file is one of the inputs."""
        return self._identity(path) in self._inputs

    def will_write(self, path: str, role: str) -> None:
        """Declare the output of some long work, and find out now if it cannot be written."""
        require_writable(path)
        self.writes([path], role)


def _over_an_input(path: str, role: str) -> Exception:
    return mismatch(path, "an output apart from the inputs", f"one of them as {role}")


def require_writable(path: str) -> None:
    """Raise the error that writing ``path`` would."""
    real = os.path.realpath(path)
    if os.path.isdir(real):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if is_stream(path):
        return
    folder = os.path.dirname(real)
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        code = errno.EACCES if os.path.isdir(folder) else errno.ENOTDIR
        raise OSError(code, os.strerror(code), path)
