"""Arrays that are slow to prepare, kept in the user's cache folder under a digest of their causes.

The cache only ever saves time. An entry that cannot be read or written is prepared again.
"""

import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from svmhtk.storage.digests import digest
from svmhtk.storage.encoding import from_bytes, to_bytes
from svmhtk.storage.store import Arrays, Store

log = logging.getLogger(__name__)

_MOST_BYTES = 2 << 30  # beyond this, the entries that have gone longest unused are removed


def cached(kind: str, causes: Iterable[object], prepare: Callable[[], Arrays]) -> Arrays:
    """Return the result of ``prepare``, which ``causes`` must wholly determine."""
    folder = _folder()
    if folder is None:
        return prepare()
    store, key = Store(str(folder)), f"{kind}-{digest(*causes)}"
    if arrays := store.read(key):
        log.debug("read %s", store.file(key))
        with suppress(OSError):
            os.utime(store.file(key))
        return arrays
    arrays = prepare()
    try:
        store.write(key, arrays)
        _remove_oldest(folder)
    except OSError as error:
        log.debug("could not keep %s: %s", store.file(key), error.strerror)
    return arrays


def pack_names(names: Iterable[str]) -> np.ndarray:
    """Return names as one array of bytes."""
    return np.frombuffer(to_bytes("".join(name + "\0" for name in names)), np.uint8)


def unpack_names(packed: np.ndarray) -> list[str]:
    """Return the names that ``pack_names`` was given."""
    return from_bytes(packed.tobytes()).split("\0")[:-1]


def _folder() -> Path | None:
    """Return the cache's folder, or None for a user who has no home, as in some containers."""
    from platformdirs import user_cache_path

    try:
        folder = user_cache_path("svmhtk")
    except (RuntimeError, KeyError, OSError):
        return None
    return folder if folder.is_absolute() else None  # else ~ was left as it is


def _remove_oldest(folder: Path) -> None:
    newest, *others = sorted(folder.iterdir(), key=os.path.getmtime, reverse=True)
    total = newest.stat().st_size
    for path in others:
        total += path.stat().st_size
        if total > _MOST_BYTES:
            path.unlink()
