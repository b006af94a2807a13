"""The sums from which diagonal Gaussian mixtures are estimated."""

from libc.math cimport exp
from libc.stdint cimport int32_t
from libc.stdlib cimport free, malloc


def add_moments(const float[:, ::1] frames, const int32_t[::1] rows, double[:, ::1] moments):
    """Add each frame's 1, x and x^2 to its own row of moments (rows, 1 + 2 features)."""
    cdef Py_ssize_t frame
    with nogil:
        for frame in range(frames.shape[0]):
            add_frame(&frames[frame, 0], frames.shape[1], 1, &moments[rows[frame], 0])


def add_mixture_moments(
    const float[:, ::1] frames, const int32_t[::1] states, const int32_t[::1] starts,
    const double[::1] constants, const double[:, :, ::1] terms, double[:, ::1] moments,
):
    """Share each frame among the Gaussians of its state, and add it to their rows of moments.

    The mixtures are laid out as for gaussians.pxi.
    """
    cdef Py_ssize_t frame, first, size, c, feature, dimension = frames.shape[1]
    cdef double distance, value, top, total
    cdef double* shares = <double*>malloc(constants.shape[0] * sizeof(double))
    if shares == NULL:
        raise MemoryError()
    with nogil:
        for frame in range(frames.shape[0]):
            first = starts[states[frame]]
            size, top, total = starts[states[frame] + 1] - first, -1e300, 0
            for c in range(size):
                value = constants[first + c]
                for feature in range(dimension):
                    distance = frames[frame, feature] * terms[first + c, feature, 0]
                    distance -= terms[first + c, feature, 1]
                    value -= distance * distance
                shares[c], top = value, max(top, value)
            for c in range(size):
                shares[c] = exp(shares[c] - top)
                total += shares[c]
            for c in range(size):
                if shares[c] > 1e-5 * total:
                    add_frame(
                        &frames[frame, 0], dimension, shares[c] / total, &moments[first + c, 0]
                    )
    free(shares)


cdef inline void add_frame(
    const float* x, Py_ssize_t dimension, double weight, double* moments
) noexcept nogil:
    cdef Py_ssize_t feature
    moments[0] += weight
    for feature in range(dimension):
        moments[1 + feature] += weight * x[feature]
        moments[1 + dimension + feature] += weight * x[feature] * x[feature]
