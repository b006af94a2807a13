"""From a rule's log scores to the float32 scores of a file, in one pass."""

from libc.math cimport INFINITY

FLOOR = -1e4
CEILING = 1e30
UNTRAINED_GAP = 7.0  # about a thousandth of the least likely class


def finish(
    const double[:, ::1] logs, const Py_ssize_t[::1] order, double gain,
    const double[::1] offsets, bint shifted, float[:, ::1] out,
):
    """out[t, c] = logs[t, order[c]] * gain + offsets[c], kept from FLOOR to CEILING.

    An order of -1 marks an untrained class, which gets the frame's lowest log less
    UNTRAINED_GAP. ``shifted`` first subtracts each frame's maximum.
    """
    cdef Py_ssize_t frame, column
    cdef double score, top = 0, lowest = 0, floor = FLOOR, ceiling = CEILING, gap = UNTRAINED_GAP
    with nogil:
        for frame in range(out.shape[0]):
            if out.shape[1] > logs.shape[1]:
                lowest = INFINITY
                for column in range(logs.shape[1]):
                    lowest = min(lowest, logs[frame, column] - gap)
            if shifted:
                top = -INFINITY
                for column in range(out.shape[1]):
                    if order[column] >= 0:
                        top = max(top, logs[frame, order[column]] * gain + offsets[column])
            for column in range(out.shape[1]):
                score = logs[frame, order[column]] if order[column] >= 0 else lowest
                score = score * gain + offsets[column] - top
                out[frame, column] = <float>min(max(score, floor), 0 if shifted else ceiling)
