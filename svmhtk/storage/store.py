"""The one store for work that is kept for a later run: caches, checkpoints and stages.

It is a folder with a file for each key. A file ends in a checksum of its key and contents, so
damage is noticed, and one file is never taken for another. What fails the check is made again.
"""

import gc
import io
import logging
import os
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from glob import glob

import numpy as np

from svmhtk.storage.output import atomic_output, is_stream
from svmhtk.storage.paths import IS_WINDOWS

log = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]

_SUFFIX = ".stage"  # of every file that is ours to remove
_CHECKSUM_BYTES = 4
_BLOCK_BYTES = 1 << 22


def checksum_of(key: str, parts: Iterable[bytes | memoryview]) -> bytes:
    """Return the CRC-32 of a key and of the contents that are kept under it."""
    checksum = zlib.crc32(os.fsencode(key))
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum.to_bytes(_CHECKSUM_BYTES, "big")


@dataclass(frozen=True)
class MappedArray:
    """A file of rows that is mapped into memory. It pickles as its name, for a cluster."""

    path: str
    dtype: str
    row_shape: tuple[int, ...] = ()

    @cached_property
    def rows(self) -> np.ndarray:
        """The contents, which cannot be changed."""
        contents = np.asarray(np.memmap(self.path, np.uint8, "r"))[:-_CHECKSUM_BYTES]
        return contents.view(self.dtype).reshape(-1, *self.row_shape)

    @property
    def checksum(self) -> str:
        """That of the file, for the keys of the stages that depend on it."""
        return np.memmap(self.path, np.uint8, "r")[-_CHECKSUM_BYTES:].tobytes().hex()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return MappedArray, (self.path, self.dtype, self.row_shape)


class Store:
    """Arrays, each under a key that names all that decides them (see ``digests.digest``)."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)

    def file(self, key: str) -> str:
        """Return the name of a file, which need not exist yet."""
        return os.path.join(self.path, key + _SUFFIX)

    def keys_from(self, prefix: str) -> list[str]:
        """Return the keys that start with ``prefix``."""
        names = glob(f"{prefix}*{_SUFFIX}", root_dir=self.path)
        return sorted(name.removesuffix(_SUFFIX) for name in names)

    def has(self, key: str) -> bool:
        """Tell whether a file exists and is as it was written."""
        with suppress(OSError), open(self.file(key), "rb") as file:
            size = os.fstat(file.fileno()).st_size - _CHECKSUM_BYTES
            starts = range(0, size, _BLOCK_BYTES)
            blocks = (file.read(min(_BLOCK_BYTES, size - start)) for start in starts)
            return self._is_intact(key, checksum_of(key, blocks), file.read())
        return False

    def read(self, key: str) -> Arrays | None:
        """Return the arrays that ``write`` was given, if an earlier run left them intact."""
        with suppress(OSError), open(self.file(key), "rb") as file:
            data = file.read()
            contents = memoryview(data)[:-_CHECKSUM_BYTES]
            if self._is_intact(key, checksum_of(key, [contents]), data[-_CHECKSUM_BYTES:]):
                buffer = io.BytesIO(data)
                return {name: np.load(buffer) for name in np.load(buffer).tolist()}
        return None

    def write(self, key: str, arrays: Arrays) -> None:
        """Keep the arrays' names and then each array, in NumPy's format."""
        buffer = io.BytesIO()
        for array in (np.array(list(arrays)), *arrays.values()):
            np.save(buffer, np.ascontiguousarray(array), allow_pickle=False)
        self.write_parts(key, [buffer.getvalue()])

    def write_parts(self, key: str, parts: Iterable[bytes]) -> None:
        """Write a file that may be too large for memory."""
        with atomic_output(self.file(key)) as file:

            def written() -> Iterator[bytes]:
                for part in parts:
                    file.write(part)
                    yield part

            file.write(checksum_of(key, written()))

    def kept(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return the result of ``compute``, which is not called if an earlier run finished it."""
        arrays = self.read(key)
        if arrays is None:
            arrays = {name: np.ascontiguousarray(array) for name, array in compute().items()}
            self.write(key, arrays)
        return arrays

    def kept_rows(
        self, key: str, parts: Iterable[np.ndarray], dtype: str, row_shape: tuple[int, ...] = ()
    ) -> MappedArray:
        """Join arrays in a mapped file, one at a time, unless an earlier run has done that."""
        if not self.has(key):
            self.write_parts(key, (part.astype(dtype, copy=False).tobytes() for part in parts))
        return MappedArray(self.file(key), dtype, row_shape)

    def discard(self, key: str) -> None:
        """Remove a file, if it exists."""
        self._remove_files(key + _SUFFIX)

    def remove_partials(self) -> None:
        """Remove the files that a killed run was writing."""
        self._remove_files(f".*{_SUFFIX}.*.partial")

    def remove(self) -> None:
        """Remove our own files, and then the folder if nothing else is in it."""
        if IS_WINDOWS:  # which cannot remove a file that is still mapped
            gc.collect()
        try:
            self._remove_files(f"*{_SUFFIX}")
        except PermissionError:
            log.warning(
                "%s is no longer needed, but something keeps it from being removed", self.path
            )
        with suppress(OSError):
            os.rmdir(self.path)

    def _remove_files(self, pattern: str) -> None:
        for name in glob(pattern, root_dir=self.path):
            os.unlink(os.path.join(self.path, name))

    def _is_intact(self, key: str, computed: bytes, recorded: bytes) -> bool:
        if computed != recorded:
            log.warning("%s is damaged, and is made again", self.file(key))
        return computed == recorded


@contextmanager
def work_folder(model_path: str, given: str | None = None) -> Iterator[str]:
    """Yield the folder of a training's store, while no other run may train into that model.

    Unless it is ``given``, it lies beside the model, and is removed when all has gone well.
    """
    from svmhtk.storage.locks import sole_writer

    if is_stream(model_path) and not given:
        with tempfile.TemporaryDirectory() as path:
            yield path
        return
    path = given or f"{model_path}.work"
    with sole_writer(model_path), sole_writer(f"{given}/stages") if given else nullcontext():
        store = Store(path)
        store.remove_partials()
        try:
            yield path
        except BaseException:
            if store.keys_from(""):
                log.info("the same command resumes from %s", path)
            elif not given:
                store.remove()
            raise
        if not given:
            store.remove()
