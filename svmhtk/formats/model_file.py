"""The container of a model: safetensors arrays, and JSON with a format version."""

import json
import os
import zlib
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from svmhtk.errors import mismatch
from svmhtk.storage.output import atomic_output

FORMAT_VERSION = 3  # which is written; the earlier ones are read too
_KEY = "svmhtk"  # one metadata key only: safetensors writes several in no fixed order


class ModelFile(NamedTuple):
    """The contents of one file."""

    description: dict[str, Any]
    arrays: dict[str, np.ndarray]
    version: int  # of its format


def is_model_file(path: str) -> bool:
    """Tell whether a file starts as safetensors do: with the 8-byte length of a JSON object."""
    with open(path, "rb") as file:
        start = file.read(10)
    return start[4:] == b'\0\0\0\0{"'


def write_model_file(
    path: str,
    description: dict[str, Any],
    arrays: dict[str, np.ndarray],
    version: int = FORMAT_VERSION,
) -> None:
    """Write the arrays, with ``description`` as JSON and a checksum over both."""
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    checksum = _checksum(description, arrays)
    text = json.dumps({"format": version, "crc32": checksum, "model": description})
    with atomic_output(path) as file:
        file.write(save(arrays, {_KEY: text}))


def read_model_file(path: str) -> ModelFile:
    """Read a file of any format so far, and check its checksum."""
    place = f"{path}: header"
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise mismatch(path, "a model in a file, which can be mapped into memory", "a pipe")
    if not is_model_file(path):
        found = "another kind of file (a LIBSVM model needs 'svmhtk convert' first)"
        raise mismatch(place, "an svmhtk model", found)
    try:
        with safe_open(path, framework="numpy") as file:
            contents = json.loads((file.metadata() or {})[_KEY])
            if contents["format"] not in range(1, FORMAT_VERSION + 1):
                found = f"format {contents['format']} (upgrade svmhtk)"
                raise mismatch(place, f"model format {FORMAT_VERSION} or lower", found)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        description, stored = contents["model"], contents["crc32"]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        found = f"a truncated, corrupt or foreign file ({error})"
        raise mismatch(place, "a whole svmhtk model", found) from None
    if stored != (computed := _checksum(description, arrays)):
        found = f"{computed} from the data (corrupt file)"
        raise mismatch(f"{path}: checksum", f"{stored} as stored", found)
    return ModelFile(description, arrays, int(contents["format"]))


def _checksum(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> int:
    checksum = zlib.crc32(json.dumps(description).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum
