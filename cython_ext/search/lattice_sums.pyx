"""Recursions over a lattice whose nodes are in order of time, and its arcs in order of target.

Node 0 is the start, and the last arc's target is the end.
"""

from libc.math cimport INFINITY, exp, log1p
from libc.stdint cimport int32_t

import numpy as np


cdef inline double log_add(double a, double b) noexcept nogil:
    cdef double high = max(a, b), low = min(a, b)
    return high if low == -INFINITY else high + log1p(exp(low - high))


def best_arcs(const int32_t[::1] sources, const int32_t[::1] targets, const double[::1] scores):
    """Return the arcs of the path with the highest sum of scores. Ties go to the earlier arc."""
    cdef Py_ssize_t arc, node = targets[targets.shape[0] - 1]
    cdef double[::1] best = np.full(node + 1, -np.inf)
    cdef int32_t[::1] last_arcs = np.zeros(node + 1, np.int32)
    with nogil:
        best[0] = 0
        for arc in range(sources.shape[0]):
            if best[sources[arc]] + scores[arc] > best[targets[arc]]:
                best[targets[arc]] = best[sources[arc]] + scores[arc]
                last_arcs[targets[arc]] = arc
    path = []
    while node:
        path.append(last_arcs[node])
        node = sources[last_arcs[node]]
    return path[::-1]


def arc_posteriors(
    const int32_t[::1] sources, const int32_t[::1] targets, const double[::1] scores
):
    """Return each arc's share of the sum of exp(path score) over all paths (forward-backward)."""
    cdef Py_ssize_t arc, end = targets[targets.shape[0] - 1]
    cdef double[::1] forward = np.full(end + 1, -np.inf), backward = np.full(end + 1, -np.inf)
    cdef double[::1] posteriors = np.empty(sources.shape[0])
    cdef double onward
    with nogil:
        forward[0] = backward[end] = 0
        for arc in range(sources.shape[0]):
            onward = forward[sources[arc]] + scores[arc]
            forward[targets[arc]] = log_add(forward[targets[arc]], onward)
        for arc in range(sources.shape[0] - 1, -1, -1):
            onward = scores[arc] + backward[targets[arc]]
            backward[sources[arc]] = log_add(backward[sources[arc]], onward)
            posteriors[arc] = exp(forward[sources[arc]] + onward - forward[end])
    return np.asarray(posteriors)
