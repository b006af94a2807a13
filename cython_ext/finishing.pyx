"""From a rule's log scores to the float32 scores of a file, in one pass."""

from libc.math cimport INFINITY

FLOOR = -1e4
CEILING = 1e30


def finish(
    const double[:, ::1] logs, const Py_ssize_t[::1] order, double gain,
    const double[::1] offsets, bint shifted, float[:, ::1] out,
):
    """out[t, c] = logs[t, order[c]] * gain + offsets[c], kept from FLOOR to CEILING.

    ``shifted`` first subtracts each frame's maximum.
    """
    cdef Py_ssize_t frame, column
    cdef double score, top = 0, floor = FLOOR, ceiling = CEILING
    with nogil:
        for frame in range(out.shape[0]):
            if shifted:
                top = -INFINITY
                for column in range(out.shape[1]):
                    top = max(top, logs[frame, order[column]] * gain + offsets[column])
            for column in range(out.shape[1]):
                score = logs[frame, order[column]] * gain + offsets[column] - top
                out[frame, column] = <float>min(max(score, floor), 0 if shifted else ceiling)
