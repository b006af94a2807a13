# The loops of a low-rank prototype machine, in float32. Its matrices have a column for each frame.
# They start on a vector's boundary, and their width is a whole number of FRAME_TILE.

cdef enum:
    FLOATS = 2 * LANES  # in a vector
    TILE_VECTORS = 4
    DEMAND_VECTORS = BLOCK_FRAMES // FLOATS

FRAME_TILE = 64  # a whole number of tiles on every instruction set

cdef float LOG2_E = 1.4426950408889634
cdef float LEAST_POWER = -40  # of two; it keeps later products clear of denormals


cdef vf* as_vectors(const float[:, ::1] matrix) except NULL:
    if <uintptr_t>&matrix[0, 0] % VECTOR_BYTES or matrix.shape[1] % (TILE_VECTORS * FLOATS):
        raise ValueError("expected an aligned matrix of whole tiles")
    return <vf*>&matrix[0, 0]


cdef inline vf relative_exp(vf x, vf top) noexcept nogil:
    """A constant times e^(x - top)."""
    return gained_exp2(max_f(splat_f(LEAST_POWER), (x - top) * LOG2_E))


def kernel_shares(
    const float[:, :, ::1] prototypes, const float[:, ::1] halved_norms,
    const float[:, ::1] frames, float[:, ::1] shares,
):
    """Fill shares (groups * size, frames) with each kernel value over the sum of its group's.

    prototypes is (groups, size, width), and frames is (groups * width, frames). The frame's own
    norm cancels, which leaves a softmax of x.p - |p|^2 / 2.
    """
    cdef Py_ssize_t groups = prototypes.shape[0], size = prototypes.shape[1]
    cdef Py_ssize_t width = prototypes.shape[2], stride = frames.shape[1] // FLOATS, group, tile
    cdef const vf* x = as_vectors(frames)
    cdef vf* out = as_vectors(shares)
    cdef Scratch room = Scratch(TILE_VECTORS * (width + size))
    with nogil:
        for group in range(groups):
            for tile in range(stride // TILE_VECTORS):
                share_tile(
                    &prototypes[group, 0, 0], &halved_norms[group, 0], size, width,
                    x + group * width * stride + tile * TILE_VECTORS,
                    out + group * size * stride + tile * TILE_VECTORS,
                    stride, <vf*>room.vectors,
                )


cdef inline void share_tile(
    const float* prototypes, const float* halved_norms, Py_ssize_t size, Py_ssize_t width,
    const vf* frames, vf* out, Py_ssize_t stride, vf* room,
) noexcept nogil:
    cdef vf* x = room
    cdef vf* values = room + TILE_VECTORS * width
    cdef vf sums[TILE_VECTORS]
    cdef vf tops[TILE_VECTORS]
    cdef Py_ssize_t row, feature, v
    for feature in range(width):
        for v in range(TILE_VECTORS):
            x[feature * TILE_VECTORS + v] = frames[feature * stride + v]
    for v in range(TILE_VECTORS):
        tops[v] = splat_f(-3e38)
    for row in range(size):
        for v in range(TILE_VECTORS):
            sums[v] = splat_f(-halved_norms[row])
        for feature in range(width):
            for v in range(TILE_VECTORS):
                sums[v] += x[feature * TILE_VECTORS + v] * prototypes[row * width + feature]
        for v in range(TILE_VECTORS):
            values[row * TILE_VECTORS + v], tops[v] = sums[v], max_f(tops[v], sums[v])
    for v in range(TILE_VECTORS):
        sums[v] = splat_f(0)
    for row in range(size):
        for v in range(TILE_VECTORS):
            values[row * TILE_VECTORS + v] = relative_exp(values[row * TILE_VECTORS + v], tops[v])
            sums[v] += values[row * TILE_VECTORS + v]
    for v in range(TILE_VECTORS):
        sums[v] = splat_f(1) / sums[v]
    for row in range(size):
        for v in range(TILE_VECTORS):
            out[row * stride + v] = values[row * TILE_VECTORS + v] * sums[v]


def through_shares(const float[:, ::1] shares, float[:, ::1] gradients):
    """Turn the gradients by one group's shares into those by its exponents, in place."""
    cdef Py_ssize_t size = shares.shape[0], stride = shares.shape[1] // FLOATS, row, v
    cdef const vf* k = as_vectors(shares)
    cdef vf* g = as_vectors(gradients)
    cdef Scratch room = Scratch(stride)
    cdef vf* means = <vf*>room.vectors
    with nogil:
        for v in range(stride):
            means[v] = splat_f(0)
        for row in range(size):
            for v in range(stride):
                means[v] += k[row * stride + v] * g[row * stride + v]
        for row in range(size):
            for v in range(stride):
                g[row * stride + v] = k[row * stride + v] * (g[row * stride + v] - means[v])


def softmax_columns(float[:, ::1] outputs, const float[::1] bias, float scale):
    """Replace each column with the softmax of scale * (column + bias)."""
    cdef Py_ssize_t rows = outputs.shape[0], stride = outputs.shape[1] // FLOATS, row, v
    cdef vf* out = as_vectors(outputs)
    cdef Scratch room = Scratch(2 * stride)
    cdef vf* tops = <vf*>room.vectors
    cdef vf* sums = tops + stride
    cdef vf* at
    with nogil:
        for v in range(stride):
            tops[v], sums[v] = splat_f(-3e38), splat_f(0)
        for row in range(rows):
            for v in range(stride):
                tops[v] = max_f(tops[v], (out[row * stride + v] + bias[row]) * scale)
        for row in range(rows):
            at = out + row * stride
            for v in range(stride):
                at[v] = relative_exp((at[v] + bias[row]) * scale, tops[v])
                sums[v] += at[v]
        for v in range(stride):
            sums[v] = splat_f(1) / sums[v]
        for row in range(rows):
            for v in range(stride):
                out[row * stride + v] *= sums[v]


@cython.final
cdef class LowRankBlock:
    """Scores a few frames at a time, and each state only once the search asks for it.

    out[t, s] = weights[s] . h_t + bias[s], for the bottleneck h_t of frame t.
    """

    cdef const float[:, ::1] weights
    cdef const float[::1] bias
    cdef double[:, ::1] out
    cdef Scratch room
    cdef Py_ssize_t rank, count
    cdef ColumnFiller column_filler

    def __cinit__(self, weights, bias, out):
        self.weights, self.bias, self.out = weights, bias, out
        self.rank = self.weights.shape[1]
        self.room = Scratch(DEMAND_VECTORS * self.rank)
        self.column_filler = ColumnFiller(fill=fill_low_rank_column, scorer=<void*>self)

    def filler(self):
        """Return the capsule for Search.feed, which is valid while this object lives."""
        return PyCapsule_New(&self.column_filler, "ColumnFiller", NULL)

    def load(self, const float[:, ::1] bottlenecks):
        """Take a row for each of the next frames, at most MIXTURE_BLOCK_FRAMES of them."""
        cdef Py_ssize_t frame, unit
        cdef float* h = <float*>self.room.vectors
        self.count = bottlenecks.shape[0]
        for frame in range(BLOCK_FRAMES):  # spare lanes repeat the last frame
            for unit in range(self.rank):
                h[unit * BLOCK_FRAMES + frame] = bottlenecks[min(frame, self.count - 1), unit]

    cdef void fill(self, int state) noexcept nogil:
        cdef const vf* h = <vf*>self.room.vectors
        cdef const float* weights = &self.weights[state, 0]
        cdef vf sums[DEMAND_VECTORS]
        cdef Py_ssize_t unit, v, frame
        for v in range(DEMAND_VECTORS):
            sums[v] = splat_f(self.bias[state])
        for unit in range(self.rank):
            for v in range(DEMAND_VECTORS):
                sums[v] += h[unit * DEMAND_VECTORS + v] * weights[unit]
        for frame in range(self.count):
            self.out[frame, state] = (<float*>sums)[frame]


cdef void fill_low_rank_column(void* scorer, int column) noexcept nogil:
    if column < (<LowRankBlock>scorer).bias.shape[0]:
        (<LowRankBlock>scorer).fill(column)
