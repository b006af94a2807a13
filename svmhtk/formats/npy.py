"""NumPy's .npy files, with a row for each frame."""

from typing import BinaryIO

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.binary import size_of
from svmhtk.storage.output import atomic_output

NPY_SIGNATURE = b"\x93NUMPY"


def read_npy(file: BinaryIO, path: str) -> np.ndarray:
    """Read a (frames, columns) array. A batch of one utterance serves too."""
    size = size_of(file)
    file.seek(0)
    try:
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        headers = np.lib.format.read_array_header_2_0, np.lib.format.read_array_header_1_0
        shape, _, dtype = headers[is_first_version](file)
        if dtype.kind not in "fiu" or not (len(shape) == 2 or shape[:-2] == (1,)):
            raise mismatch(path, "numbers of the shape (frames, columns)", f"{dtype} of {shape}")
        if (needed := shape[-2] * shape[-1] * dtype.itemsize) > size - file.tell():
            raise mismatch(path, f"{needed} bytes of values", "fewer (truncated file)")
        file.seek(0)
        return np.asarray(np.load(file, allow_pickle=False).reshape(shape[-2:]))
    except (ValueError, SyntaxError, EOFError) as error:
        raise mismatch(f"{path}: header", "a whole .npy file", error) from None


def write_npy(path: str, frames: np.ndarray) -> None:
    """Write float32 frames."""
    with atomic_output(path) as file:
        np.save(file, np.asarray(frames, np.float32))
