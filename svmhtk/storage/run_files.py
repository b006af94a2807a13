"""The one place that knows what a run reads and writes, and keeps the two apart."""

import errno
import os
import stat
from collections.abc import Iterable
from functools import lru_cache

from svmhtk.errors import mismatch
from svmhtk.storage.output import is_stream
from svmhtk.storage.paths import folded, link_status, split_name


class FileIdentities:
    """Gives a file a number that all its spellings share, and its links of both kinds too.

    The number is a hash, so that a million of them take little memory.
    """

    def __init__(self) -> None:
        self._real_folder = lru_cache(maxsize=1024)(_real_folder)

    def __call__(self, path: str) -> int:
        return self.of(path, link_status(path))

    def of(self, path: str, status: os.stat_result | None) -> int:
        """Return the number, given the path's ``link_status``."""
        if status is None:  # it is yet to be written
            folder, name = split_name(path)
            real = self._real_folder(folder) + name
            # A way through a missing folder, as in new/../file, may still lead to a file.
            if name not in ("", ".", "..") and not (".." in folder and os.path.lexists(real)):
                return hash(folded(real))
        elif not stat.S_ISLNK(status.st_mode):
            return _identity_of(path, status)
        real = os.path.realpath(path)
        return _identity_of(real, os.stat(real)) if os.path.exists(real) else hash(folded(real))


def _real_folder(folder: str) -> str:
    return os.path.join(os.path.realpath(folder), "")


def _identity_of(path: str, status: os.stat_result) -> int:
    if not status.st_ino:  # some network drives on Windows do not number their files
        return hash(folded(os.path.realpath(path)))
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
                identity = _identity_of(path, status)
                if identity in self._outputs:
                    raise _over_an_input(path, self._outputs[identity])
                self._inputs.add(identity)

    def writes(self, paths: Iterable[str], role: str) -> None:
        """Declare some outputs. Those of one ``role``, such as a flag, may be declared again."""
        for path in paths:
            status = link_status(path)
            if status and is_stream(path):
                continue
            identity = self._identity.of(path, status)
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
    while not os.path.exists(folder) and folder != os.path.dirname(folder):  # a drive may be absent
        folder = os.path.dirname(folder)
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        code = errno.EACCES if os.path.isdir(folder) else errno.ENOTDIR
        raise OSError(code, os.strerror(code), path)
