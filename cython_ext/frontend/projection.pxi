# A linear map of spliced frames, in float32, with no spliced copy of them.
#
# Each output is summed in one order, whatever the frames around it and the number of threads.

cdef enum:
    PANEL = 48  # outputs: a whole number of strips on every instruction set
    STRIP_VECTORS = 3
    PROJECTED_ROWS = 4

PANEL_OUTPUTS = PANEL


def project(
    const float[:, ::1] frames, const Py_ssize_t[::1] offsets, const float[:, :, ::1] panels,
    Py_ssize_t first, float[:, ::1] out, Py_ssize_t step=1,
):
    """Fill ``out`` for each ``step``-th frame from ``first``. panels is (panels, inputs, PANEL)."""
    cdef Py_ssize_t panel, strip, group, row, strip_floats = STRIP_VECTORS * 2 * LANES
    cdef float* targets[PROJECTED_ROWS]
    cdef Py_ssize_t centres[PROJECTED_ROWS]
    if offsets.shape[0] * frames.shape[1] != panels.shape[1]:
        raise ValueError("the frames do not fit the projection")
    with nogil:
        for panel in range(panels.shape[0]):
            for group in range((out.shape[0] + PROJECTED_ROWS - 1) // PROJECTED_ROWS):
                for strip in range(PANEL // strip_floats):
                    for row in range(PROJECTED_ROWS):  # spare rows repeat the last
                        centres[row] = min(group * PROJECTED_ROWS + row, out.shape[0] - 1)
                        targets[row] = &out[centres[row], panel * PANEL + strip * strip_floats]
                        centres[row] = first + step * centres[row]
                    project_strip(
                        &frames[0, 0], frames.shape[0], frames.shape[1], centres,
                        &offsets[0], offsets.shape[0],
                        &panels[panel, 0, strip * strip_floats], targets,
                    )


cdef inline void project_strip(
    const float* frames, Py_ssize_t count, Py_ssize_t features, const Py_ssize_t* centres,
    const Py_ssize_t* offsets, Py_ssize_t neighbours, const float* weights, float** targets,
) noexcept nogil:
    cdef vf sums[PROJECTED_ROWS][STRIP_VECTORS]
    cdef vf loaded[STRIP_VECTORS]
    cdef vf value
    cdef const float* sources[PROJECTED_ROWS]
    cdef Py_ssize_t neighbour, frame, feature, row, v
    for row in range(PROJECTED_ROWS):
        for v in range(STRIP_VECTORS):
            sums[row][v] = splat_f(0)
    for neighbour in range(neighbours):
        for row in range(PROJECTED_ROWS):  # the first and last frames are repeated
            frame = max(0, min(centres[row] + offsets[neighbour], count - 1))
            sources[row] = frames + features * frame
        for feature in range(features):
            for v in range(STRIP_VECTORS):
                loaded[v] = load_f(weights + v * 2 * LANES)
            for row in range(PROJECTED_ROWS):
                value = splat_f(sources[row][feature])
                for v in range(STRIP_VECTORS):
                    sums[row][v] += value * loaded[v]
            weights += PANEL
    for row in range(PROJECTED_ROWS):
        for v in range(STRIP_VECTORS):
            store_f(sums[row][v], targets[row] + v * 2 * LANES)
