# What _Z, _D, _A and _T do to a whole utterance's statics.

from libc.string cimport memcpy


def qualify(
    const double[:, ::1] given, Py_ssize_t width, windows, bint simple, Py_ssize_t centred,
    float[:, ::1] out,
):
    """Copy blocks of ``width`` columns, and add a block of differences for each of ``windows``.

    The first ``centred`` columns lose their means.
    """
    cdef Py_ssize_t frames = given.shape[0], done = given.shape[1], stride = out.shape[1]
    cdef Py_ssize_t size = frames * width, window, t, column
    cdef Py_ssize_t margin = max(windows, default=0) * width + LANES  # the last vector overhangs
    cdef Scratch room = Scratch((2 * size + 4 * margin + done) // LANES + 1)
    cdef double* means = lanes(room.vectors)
    cdef double* block = means + done + margin
    cdef double* changes = block + size + 2 * margin
    cdef const double* row
    with nogil:
        for column in range(done):
            means[column] = 0
        for t in range(frames):
            row = &given[t, 0]
            for column in range(centred):
                means[column] += row[column]
            memcpy(block + t * width, row + done - width, width * sizeof(double))
        for column in range(centred):
            means[column] /= frames
        narrow_rows(&given[0, 0], means, frames, done, &out[0, 0], stride)
        for column in range(centred):
            means[column] = 0
    for window in windows:
        with nogil:
            differences(block, size, width, window, simple, changes)
            narrow_rows(changes, means, frames, width, &out[0, done], stride)
            block, changes = changes, block
        done += width


cdef void narrow_rows(
    const double* rows, const double* less, Py_ssize_t count, Py_ssize_t width, float* out,
    Py_ssize_t stride,
) noexcept nogil:
    """Subtract ``less`` from each row, and store it in float32."""
    cdef Py_ssize_t _row, v, column
    for _row in range(count):
        for v in range(width // LANES):
            narrow(load_d(rows + v * LANES) - load_d(less + v * LANES), out + v * LANES)
        for column in range(width - width % LANES, width):
            out[column] = <float>(rows[column] - less[column])
        rows += width
        out += stride


cdef void differences(
    double* values, Py_ssize_t size, Py_ssize_t width, Py_ssize_t window, bint simple, double* out
) noexcept nogil:
    """sum_w w (x[t+w] - x[t-w]) / (2 sum_w w^2). The outer frames are repeated into the margins."""
    cdef Py_ssize_t n, v, lag, first_lag = window if simple else 1
    cdef double divisor = 0
    cdef vd total
    for n in range(window * width):
        values[-1 - n], values[size + n] = values[width - 1 - n], values[size + n - width]
    for lag in range(first_lag, window + 1):
        divisor += 2 * lag * lag
    for v in range((size + LANES - 1) // LANES):
        n, total = v * LANES, splat_d(0)
        for lag in range(first_lag, window + 1):
            total += splat_d(lag) * (
                load_d(values + n + lag * width) - load_d(values + n - lag * width)
            )
        store_d(total / splat_d(divisor), out + n)
