# Log densities of diagonal Gaussian mixtures, in float64.


cdef inline void score_component(
    const vd* x, const double* terms, Py_ssize_t dimension, double constant, vd* out
) noexcept nogil:
    cdef vd sums[WIDTH]
    cdef vd distance
    cdef Py_ssize_t feature, column
    for column in range(WIDTH):
        sums[column] = splat_d(constant)
    for feature in range(dimension):
        for column in range(WIDTH):
            distance = x[column * dimension + feature] * terms[2 * feature] - terms[2 * feature + 1]
            sums[column] -= distance * distance
    for column in range(WIDTH):
        out[column] = sums[column]


cdef inline vd log_sum(const vd* logs, Py_ssize_t count) noexcept nogil:
    """ln sum exp over ``count`` vectors that lie WIDTH apart."""
    cdef vd top = logs[0], total = splat_d(0)
    cdef Py_ssize_t i
    if count == 1:
        return top
    for i in range(1, count):
        top = max_d(top, logs[i * WIDTH])
    for i in range(count):
        total += exp_d(logs[i * WIDTH] - top)
    return top + log_d(total)


def score_mixtures(
    const double[:, ::1] frames, const double[:, :, ::1] terms, const double[::1] constants,
    const int32_t[::1] state_starts, double[:, ::1] out,
):
    """out[t, s] = ln sum_c exp(constants[c] - sum_d (x_td terms[c,d,0] - terms[c,d,1])^2).

    State s has the components from state_starts[s] up to state_starts[s + 1].
    """
    cdef Py_ssize_t count = frames.shape[0], dimension = frames.shape[1], states = out.shape[1]
    cdef Scratch room = Scratch(WIDTH * (dimension + states + constants.shape[0]))
    cdef vd* x = room.vectors
    cdef vd* scores = x + WIDTH * dimension
    cdef vd* logs = scores + WIDTH * states
    cdef Py_ssize_t tile, first, column, state, start, size, c
    with nogil:
        for tile in range((count + WIDTH * LANES - 1) // (WIDTH * LANES)):
            for column in range(WIDTH):
                first = min((tile * WIDTH + column) * LANES, count - 1)
                gather(&frames[first, 0], count - first, dimension, x + column * dimension)
            for state in range(states):
                start = state_starts[state]
                size = state_starts[state + 1] - start
                for c in range(size):
                    score_component(
                        x, &terms[start + c, 0, 0], dimension, constants[start + c],
                        logs + c * WIDTH,
                    )
                for column in range(WIDTH):
                    scores[column * states + state] = log_sum(logs + column, size)
            for column in range(WIDTH):
                first = (tile * WIDTH + column) * LANES
                if first < count:
                    scatter(scores + column * states, count - first, states, &out[first, 0])
