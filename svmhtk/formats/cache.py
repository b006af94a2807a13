"""Arrays that are slow to prepare, kept in the user's cache folder under a digest of their causes.

The cache only ever saves time. An entry that cannot be read or written is prepared again.
"""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from svmhtk.formats.output import atomic_output
from svmhtk.formats.text import from_bytes, to_bytes
from svmhtk.version import __version__

log = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]

_LAYOUT = 4  # raise this when any entry's arrays change their meaning
_MOST_BYTES = 2 << 30  # beyond this, the entries that have gone longest unused are removed


def cached(kind: str, causes: Iterable[bytes], prepare: Callable[[], Arrays]) -> Arrays:
    """Return the result of ``prepare``, which ``causes`` must wholly determine."""
    from platformdirs import user_cache_path

    digest = hashlib.sha256(f"{__version__} {_LAYOUT}".encode())
    for cause in causes:
        digest.update(hashlib.sha256(cause).digest())
    path = user_cache_path("svmhtk") / f"{kind}-{digest.hexdigest()[:32]}.npz"

    arrays = _read(path)
    if arrays is None:
        arrays = prepare()
        _write(path, arrays)
    return arrays


def pack_names(names: Iterable[str]) -> np.ndarray:
    """Return names as one array of bytes."""
    return np.frombuffer(to_bytes("".join(name + "\0" for name in names)), np.uint8)


def unpack_names(packed: np.ndarray) -> list[str]:
    """Return the names that ``pack_names`` was given."""
    return from_bytes(packed.tobytes()).split("\0")[:-1]


def _read(path: Path) -> Arrays | None:
    import zipfile  # here, because most commands never use the cache

    try:
        # An archive has a checksum for each array, so a damaged one is noticed.
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
    except (OSError, EOFError, ValueError, zipfile.BadZipFile):
        return None
    log.debug("read %s", path)
    with suppress(OSError):
        os.utime(path)
    return arrays


def _write(path: Path, arrays: Arrays) -> None:
    try:
        with atomic_output(str(path)) as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
        _remove_oldest(path.parent)
    except OSError as error:
        log.debug("could not keep %s: %s", path, error.strerror)


def _remove_oldest(folder: Path) -> None:
    newest, *others = sorted(folder.glob("*.npz"), key=os.path.getmtime, reverse=True)
    total = newest.stat().st_size
    for path in others:
        total += path.stat().st_size
        if total > _MOST_BYTES:
            path.unlink()
