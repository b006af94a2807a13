"""The folder in which a long recipe keeps its frames and the results of its finished stages."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from glob import glob

import numpy as np
from safetensors.numpy import load_file, save

from svmhtk.formats.cache import Arrays
from svmhtk.formats.output import atomic_output, remove_partials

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
        return np.asarray(np.memmap(self.path, self.dtype, "r")).reshape(-1, *self.row_shape)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return MappedArray, (self.path, self.dtype, self.row_shape)


class WorkFolder:
    """Files that appear whole, each under a ``key`` that names all that decides its contents."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)

    def has(self, key: str) -> bool:
        """Tell whether an earlier run finished this file."""
        return os.path.exists(self.file(key))

    def file(self, key: str) -> str:
        """Return the name of a file, which need not exist yet."""
        return os.path.join(self.path, key + _SUFFIX)

    def read(self, key: str) -> Arrays:
        """Return the arrays that ``write`` was given."""
        return dict(load_file(self.file(key)))

    def write(self, key: str, arrays: Arrays) -> None:
        """Keep some arrays, in place of any that had this key."""
        with atomic_output(self.file(key)) as file:
            file.write(save({name: np.ascontiguousarray(own) for name, own in arrays.items()}))

    def write_rows(self, key: str, parts: Iterable[np.ndarray]) -> None:
        """Join arrays in a file for ``MappedArray``, with only one in memory at a time."""
        remove_partials([self.file(key)])
        with atomic_output(self.file(key)) as file:
            for part in parts:
                file.write(part.tobytes())

    def kept(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return the result of ``compute``, which is not called if an earlier run finished it."""
        if not self.has(key):
            self.write(key, compute())
        return self.read(key)

    def remove(self) -> None:
        """Remove our own files, and then the folder if nothing else is in it."""
        for pattern in (f"*{_SUFFIX}", ".*.partial"):
            for name in glob(pattern, root_dir=self.path):
                os.unlink(os.path.join(self.path, name))
        with suppress(OSError):
            os.rmdir(self.path)


@contextmanager
def work_folder(given: str | None, *, beside: str) -> Iterator[WorkFolder]:
    """Yield the folder that was ``given``, or else one beside an output that success removes."""
    folder = WorkFolder(given or f"{beside}.work")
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
