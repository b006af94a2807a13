# Log densities of diagonal Gaussian mixtures, in float64.

cimport cython
from cpython.pycapsule cimport PyCapsule_New

include "column_filler.pxi"

cdef enum:
    LOOK_AHEAD_TERMS = 160  # about two components


cdef inline void score_component(
    const vd* x, const double* terms, Py_ssize_t dimension, double constant, vd* out
) noexcept nogil:
    """``x`` holds a tile of frames, as WIDTH vectors for each feature."""
    cdef vd sums[WIDTH]
    cdef vd distance
    cdef Py_ssize_t feature, column
    for column in range(WIDTH):
        sums[column] = splat_d(constant)
    for feature in range(dimension):
        prefetch(terms + LOOK_AHEAD_TERMS)  # a large system does not fit in the cache
        for column in range(WIDTH):
            distance = x[column]
            keep_d(distance)
            distance = distance * terms[0] - terms[1]
            sums[column] -= distance * distance
        x, terms = x + WIDTH, terms + 2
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


cdef enum:
    BLOCK_FRAMES = 48  # a whole number of tiles on every instruction set
    TILE_FRAMES = WIDTH * LANES
    BLOCK_TILES = BLOCK_FRAMES // TILE_FRAMES

MIXTURE_BLOCK_FRAMES = BLOCK_FRAMES


@cython.final
cdef class MixtureBlock:
    """Scores a few frames at a time, and each state only once the search asks for it.

    out[t, s] = ln sum_c exp(constants[c] - sum_d (x_td terms[c,d,0] - terms[c,d,1])^2), where
    state s has the components from state_starts[s] up to state_starts[s + 1].
    """

    cdef const double[:, :, ::1] terms
    cdef const double[::1] constants
    cdef const int32_t[::1] state_starts
    cdef double[:, ::1] out
    cdef Scratch room
    cdef vd* x
    cdef vd* logs
    cdef Py_ssize_t dimension, count
    cdef ColumnFiller column_filler

    def __cinit__(self, terms, constants, state_starts, out):
        cdef Py_ssize_t state, most_components = 1
        self.terms, self.constants, self.state_starts = terms, constants, state_starts
        self.out = out
        self.dimension = self.terms.shape[1]
        for state in range(self.state_starts.shape[0] - 1):
            most_components = max(
                most_components, self.state_starts[state + 1] - self.state_starts[state]
            )
        self.room = Scratch(WIDTH * (BLOCK_TILES * self.dimension + most_components))
        self.x = self.room.vectors
        self.logs = self.x + WIDTH * BLOCK_TILES * self.dimension
        self.column_filler = ColumnFiller(fill=fill_column, scorer=<void*>self)

    def filler(self):
        """Return the capsule for Search.feed, which is valid while this object lives."""
        return PyCapsule_New(&self.column_filler, "ColumnFiller", NULL)

    def load(self, const double[:, ::1] frames):
        """Take the next frames, at most MIXTURE_BLOCK_FRAMES of them."""
        cdef Py_ssize_t frame, feature
        cdef double* tile
        self.count = frames.shape[0]
        for frame in range(BLOCK_FRAMES):  # spare lanes repeat the last frame
            tile = lanes(self.x + frame // TILE_FRAMES * WIDTH * self.dimension)
            for feature in range(self.dimension):
                tile[feature * TILE_FRAMES + frame % TILE_FRAMES] = frames[
                    min(frame, self.count - 1), feature
                ]

    cdef void fill(self, int state) noexcept nogil:
        cdef Py_ssize_t start = self.state_starts[state], tile, c, column, first, lane
        cdef Py_ssize_t size = self.state_starts[state + 1] - start
        cdef vd scores
        for tile in range((self.count + TILE_FRAMES - 1) // TILE_FRAMES):
            for c in range(size):
                score_component(
                    self.x + tile * WIDTH * self.dimension, &self.terms[start + c, 0, 0],
                    self.dimension, self.constants[start + c], self.logs + c * WIDTH,
                )
            for column in range(WIDTH):
                scores, first = log_sum(self.logs + column, size), (tile * WIDTH + column) * LANES
                for lane in range(min(LANES, self.count - first)):
                    self.out[first + lane, state] = lanes(&scores)[lane]


cdef void fill_column(void* scorer, int column) noexcept nogil:
    if column < (<MixtureBlock>scorer).state_starts.shape[0] - 1:
        (<MixtureBlock>scorer).fill(column)
