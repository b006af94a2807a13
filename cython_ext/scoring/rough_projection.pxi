# projection.pxi's map from 16-bit products. Each int32 of the frames and of the panels holds the
# values of two neighbouring features.

cdef enum:
    ROUGH_PANEL = 32  # outputs: a whole number of strips on every instruction set
    ROUGH_VECTORS = 2
    ROUGH_ROWS = 5  # one more, and a sum would leave AVX2's 16 registers

ROUGH_PANEL_OUTPUTS = ROUGH_PANEL


def project_roughly(
    const int32_t[:, ::1] frames, const Py_ssize_t[::1] offsets, const int32_t[:, :, ::1] panels,
    float gain, float[:, ::1] out,
):
    """Fill a row of ``out`` for each frame, with its sums times ``gain``."""
    cdef Py_ssize_t panel, strip, group, row, first, strip_floats = ROUGH_VECTORS * FLOATS
    cdef float* targets[ROUGH_ROWS]
    cdef Py_ssize_t centres[ROUGH_ROWS]
    if offsets.shape[0] * frames.shape[1] != panels.shape[1] or out.shape[0] != frames.shape[0]:
        raise ValueError("the frames do not fit the projection")
    with nogil:
        for panel in range(panels.shape[0]):
            for strip in range(ROUGH_PANEL // strip_floats):  # whose weights stay in the L1 cache
                first = strip * strip_floats
                for group in range((out.shape[0] + ROUGH_ROWS - 1) // ROUGH_ROWS):
                    for row in range(ROUGH_ROWS):  # spare rows repeat the last
                        centres[row] = min(group * ROUGH_ROWS + row, out.shape[0] - 1)
                        targets[row] = &out[centres[row], panel * ROUGH_PANEL + first]
                    rough_strip(
                        &frames[0, 0], frames.shape[0], frames.shape[1], centres,
                        &offsets[0], offsets.shape[0],
                        &panels[panel, 0, first], gain, targets,
                    )


cdef inline void rough_strip(
    const int32_t* frames, Py_ssize_t count, Py_ssize_t pairs, const Py_ssize_t* centres,
    const Py_ssize_t* offsets, Py_ssize_t neighbours, const int32_t* weights, float gain,
    float** targets,
) noexcept nogil:
    cdef vi sums[ROUGH_ROWS][ROUGH_VECTORS]
    cdef vi loaded[ROUGH_VECTORS]
    cdef vi value, total
    cdef const int32_t* sources[ROUGH_ROWS]
    cdef Py_ssize_t neighbour, frame, pair, row, v
    for row in range(ROUGH_ROWS):
        for v in range(ROUGH_VECTORS):
            sums[row][v] = splat_i(0)
    for neighbour in range(neighbours):
        for row in range(ROUGH_ROWS):  # the first and last frames are repeated
            frame = max(0, min(centres[row] + offsets[neighbour], count - 1))
            sources[row] = frames + pairs * frame
        for pair in range(pairs):
            for v in range(ROUGH_VECTORS):
                loaded[v] = load_i(weights + v * FLOATS)
                keep_i(loaded[v])
            for row in range(ROUGH_ROWS):
                value = splat_i(sources[row][pair])
                for v in range(ROUGH_VECTORS):
                    total = sums[row][v] + pair_products(value, loaded[v])
                    keep_i(total)
                    sums[row][v] = total
            weights += ROUGH_PANEL
    for row in range(ROUGH_ROWS):
        for v in range(ROUGH_VECTORS):
            store_f(as_floats(sums[row][v]) * gain, targets[row] + v * FLOATS)
