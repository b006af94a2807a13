"""What differs between systems in the names of files. A long list asks these of every entry."""

import os
import sys
import unicodedata
from contextlib import suppress

IS_WINDOWS = sys.platform == "win32"
IGNORES_CASE = sys.platform in ("win32", "darwin")  # as their disks are usually formatted

_USUAL_NAME_BYTES = 255
_CAN_ASK_OF_LINKS = os.access in os.supports_follow_symlinks


def split_name(path: str) -> tuple[str, str]:
    """Return a path's folder, with its last separator, and its name."""
    start = path.rfind("/") + 1
    if IS_WINDOWS:
        start = len(path) - len(os.path.basename(path))
    return path[:start], path[start:]


def link_status(path: str) -> os.stat_result | None:
    """Return ``lstat`` of a path, or None if nothing is there."""
    try:
        if _CAN_ASK_OF_LINKS and not os.access(path, os.F_OK, follow_symlinks=False):
            return None  # sooner than by an exception
        return os.lstat(path)
    except (OSError, ValueError):
        return None


def folded(path: str) -> str:
    """Return one spelling for all the paths that the disk would take for the same file."""
    return unicodedata.normalize("NFC", path).lower() if IGNORES_CASE else path


def with_slashes(path: str) -> str:
    """Return a path with the separator of HTK's patterns, which Windows takes too."""
    return path.replace("\\", "/") if IS_WINDOWS else path


def way_to(path: str, *, start: str) -> str:
    """Return the real path from a folder, which is the whole path if their drives differ."""
    try:
        return os.path.relpath(os.path.realpath(path), os.path.realpath(start))
    except ValueError:
        return os.path.realpath(path)


def longest_name(folder: str) -> int:
    """Return the bytes that a name in a folder may have."""
    if sys.platform != "win32":
        with suppress(OSError):
            return max(os.pathconf(folder or os.curdir, "PC_NAME_MAX"), 0) or _USUAL_NAME_BYTES
    return _USUAL_NAME_BYTES
