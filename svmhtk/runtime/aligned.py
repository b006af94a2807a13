"""Matrices that the vector kernels can load whole vectors from."""

import numpy as np

_BOUNDARY_FLOATS = 16  # the widest vector of any instruction set


def aligned_matrix(rows: int, columns: int) -> np.ndarray:
    """Return an uninitialised float32 matrix that starts on a vector's boundary."""
    room = np.empty(rows * columns + _BOUNDARY_FLOATS, np.float32)
    first = -(room.ctypes.data // room.itemsize) % _BOUNDARY_FLOATS
    return room[first : first + rows * columns].reshape(rows, columns)
