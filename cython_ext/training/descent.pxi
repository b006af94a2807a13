# The element-wise steps of training prototypes, each in one pass over its arrays.

cimport cython
from libc.math cimport exp, log, sqrtf


cdef inline void exponentiate(
    cython.floating* values, Py_ssize_t count, cython.floating shift, cython.floating least
) noexcept nogil:
    """Replace each x with exp(x - shift), where the exponent is kept from ``least`` to 0."""
    cdef Py_ssize_t n, done = 0
    cdef vf x, zero = splat_f(0), ungain = splat_f(<float>(1 / EXP2_GAIN))
    if cython.floating is float:
        done = count - count % (2 * LANES)
        for n in range(count // (2 * LANES)):
            x = max_f(splat_f(least), load_f(values + 2 * LANES * n) - shift)
            x = max_f(zero, -x) * splat_f(<float>-M_LOG2E)
            store_f(gained_exp2(x) * ungain, values + 2 * LANES * n)
    for n in range(done, count):
        values[n] = <cython.floating>exp(min(max(values[n] - shift, least), 0))


def kernel_values(cython.floating[:, ::1] exponents, double least):
    """Replace the exponents with their exponentials. Each is first kept from ``least`` to 0."""
    cdef cython.floating zero = 0, floor = <cython.floating>least
    cdef Py_ssize_t row
    with nogil:
        for row in range(exponents.shape[0]):
            exponentiate(&exponents[row, 0], exponents.shape[1], zero, floor)


def softmax_gradients(
    cython.floating[:, ::1] outputs, const Py_ssize_t[::1] labels, double least, double[::1] losses
):
    """Replace each row with its softmax less its target, and find -ln softmax[label]."""
    cdef Py_ssize_t row, column, classes = outputs.shape[1]
    cdef cython.floating top, total, floor = <cython.floating>least
    cdef cython.floating* values
    with nogil:
        for row in range(outputs.shape[0]):
            values = &outputs[row, 0]
            top, total = values[0], 0
            for column in range(classes):
                top = max(top, values[column])
            losses[row] = top - values[labels[row]]
            exponentiate(values, classes, top, floor)
            for column in range(classes):
                total += values[column]
            losses[row] += log(total)
            for column in range(classes):
                values[column] /= total
            values[labels[row]] -= 1


def add_noise(
    float[:, ::1] frames, const float[::1] noise, const Py_ssize_t[::1] starts, float level
):
    """Add to each row the run of ``noise`` from its own start, times ``level``."""
    cdef Py_ssize_t row, column, width = frames.shape[1]
    cdef float* values
    cdef const float* added
    with nogil:
        for row in range(frames.shape[0]):
            values, added = &frames[row, 0], &noise[starts[row]]
            for column in range(width):
                values[column] += level * added[column]


def adam_step(
    float[::1] parameters, float[::1] means, float[::1] squares, const float[::1] gradients,
    const float[::1] rates, float pace, float mean_decay, float square_decay,
):
    """Update the running sums of the gradients and of their squares, and then the parameters."""
    cdef Py_ssize_t n, v, count = parameters.shape[0]
    cdef vf gradient, mean, square
    cdef float tiny = 1e-20
    with nogil:
        for v in range(count // (2 * LANES)):
            n = 2 * LANES * v
            gradient = load_f(&gradients[n])
            mean = load_f(&means[n]) * mean_decay + gradient
            square = load_f(&squares[n]) * square_decay + (gradient * gradient + tiny)
            store_f(mean, &means[n])
            store_f(square, &squares[n])
            mean *= load_f(&rates[n]) * pace
            store_f(load_f(&parameters[n]) - mean / sqrt_f(square), &parameters[n])
        for n in range(count - count % (2 * LANES), count):
            means[n] = means[n] * mean_decay + gradients[n]
            squares[n] = squares[n] * square_decay + (gradients[n] * gradients[n] + tiny)
            parameters[n] -= means[n] * (rates[n] * pace) / sqrtf(squares[n])
