"""The folder in which a long recipe keeps its frames and the results of its finished stages."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from glob import glob

import numpy as np

from svmhtk.storage import sealed
from svmhtk.storage.sealed import Arrays

log = logging.getLogger(__name__)

_SUFFIX = ".stage"  # of every file that is ours to remove


@dataclass(frozen=True)
class MappedArray:
    """A file of rows that is mapped into memory. It pickles as its name, for a cluster."""

    path: str
    dtype: str
    row_shape: tuple[int, ...] = ()

    @cached_property
    def rows(self) -> np.ndarray:
        """The contents, which cannot be changed."""
        contents = np.asarray(np.memmap(self.path, np.uint8, "r"))[: -sealed.SEAL_BYTES]
        return contents.view(self.dtype).reshape(-1, *self.row_shape)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return MappedArray, (self.path, self.dtype, self.row_shape)


class WorkFolder:
    """Sealed files, each under a ``key`` that names all that decides its contents.

    One that is missing or damaged is made again.
    """

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)

    def file(self, key: str) -> str:
        """Return the name of a file, which need not exist yet."""
        return os.path.join(self.path, key + _SUFFIX)

    def read(self, key: str) -> Arrays | None:
        """Return the arrays that ``write`` was given, if an earlier run left them intact."""
        arrays = sealed.read_arrays(self.file(key))
        if arrays is None:
            self._report_if_damaged(key)
        return arrays

    def write(self, key: str, arrays: Arrays) -> None:
        """Keep some arrays, in place of any that had this key."""
        sealed.write_arrays(self.file(key), arrays)

    def has_rows(self, key: str) -> bool:
        """Tell whether an earlier run left the file of ``write_rows`` intact."""
        is_intact = sealed.is_intact(self.file(key))
        if not is_intact:
            self._report_if_damaged(key)
        return is_intact

    def write_rows(self, key: str, parts: Iterable[np.ndarray]) -> None:
        """Join arrays in a file for ``MappedArray``, with only one in memory at a time."""
        sealed.write_parts(self.file(key), (part.tobytes() for part in parts))

    def seal_of_rows(self, key: str) -> str:
        """Return the checksum of such a file, for the keys of the stages that depend on it."""
        seal = np.memmap(self.file(key), np.uint8, "r")[-sealed.SEAL_BYTES :]
        return seal.tobytes().hex()

    def discard(self, key: str) -> None:
        """Remove a file, if it exists."""
        self._remove_files(key + _SUFFIX)

    def kept(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return the result of ``compute``, which is not called if an earlier run finished it."""
        arrays = self.read(key)
        if arrays is None:
            arrays = {name: np.ascontiguousarray(own) for name, own in compute().items()}
            self.write(key, arrays)
        return arrays

    def remove_partials(self) -> None:
        """Remove the stages that a killed run was writing."""
        self._remove_files(f".*{_SUFFIX}.*.partial")

    def remove(self) -> None:
        """Remove our own files, and then the folder if nothing else is in it."""
        self._remove_files(f"*{_SUFFIX}")
        with suppress(OSError):
            os.rmdir(self.path)

    def _remove_files(self, pattern: str) -> None:
        for name in glob(pattern, root_dir=self.path):
            os.unlink(os.path.join(self.path, name))

    def _report_if_damaged(self, key: str) -> None:
        if os.path.exists(self.file(key)):
            log.warning("%s is damaged, and is made again", self.file(key))


@contextmanager
def work_folder(given: str | None, *, beside: str) -> Iterator[WorkFolder]:
    """Yield the folder that was ``given``, or else one beside an output that success removes."""
    folder = WorkFolder(given or f"{beside}.work")
    folder.remove_partials()
    try:
        yield folder
    except BaseException:
        if glob(f"*{_SUFFIX}", root_dir=folder.path):
            log.info("the same command resumes from %s", given or folder.path)
        elif not given:
            folder.remove()
        raise
    if not given:
        folder.remove()
