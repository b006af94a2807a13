# Vector types, scratch memory, exp and log: what all the vector kernels share.

from libc.stdint cimport int32_t, uint8_t, uint16_t, uintptr_t
from libc.stdlib cimport free, malloc

cdef extern from "simd.h" nogil:
    ctypedef float vf
    ctypedef double vd
    enum:
        VECTOR_BYTES
        LANES  # doubles in a vector
        WIDTH  # vectors of frames in a tile: at most 6, and at most 2 * COLUMNS
        ROWS  # support vectors taken at once
        COLUMNS  # vectors of frames taken at once
        BLOCK  # side of a Cholesky block
    vf splat_f(float x)
    vd splat_d(double x)
    vd widen(const float* x)
    void narrow(vd x, float* out)
    vf load_f(const float* x)
    vd load_d(const double* x)
    void store_f(vf x, float* out)
    void store_d(vd x, double* out)
    vd across(const float** rows, Py_ssize_t index)
    vd look_up(const double* table, const int32_t* indices)
    void keep_f "KEEP_IN_REGISTER"(vf x)
    void keep_d "KEEP_IN_REGISTER"(vd x)
    void load_afresh "LOAD_AFRESH"(const void* pointer)
    void prefetch "__builtin_prefetch"(const void* address)
    vf if_above_f(vf a, vf b, vf yes, vf no)
    vd if_above "if_above_d"(vd a, vd b, vd yes, vd no)
    vf abs_f(vf x)
    vd abs_d(vd x)
    vf max_f(vf a, vf b)
    vd max_d(vd a, vd b)
    float largest_lane(vf x)
    vf sqrt_f(vf x)
    vd sqrt_d(vd x)
    vf fraction_f(vf x)
    vd fraction_d(vd x)
    vf scale_f(vf p, vf x)
    vd scale_d(vd p, vd x)
    vd mantissa_d(vd x)
    vd exponent_d(vd x)

cdef extern from "<math.h>" nogil:
    const double M_LN2, M_LOG2E, M_SQRT2

ctypedef fused vec:
    vf
    vd


cdef class Scratch:
    """Uninitialised, aligned room for some vectors, freed with the object."""

    cdef void* memory
    cdef vd* vectors

    def __cinit__(self, size_t count):
        self.memory = malloc((count + 1) * VECTOR_BYTES + 64)
        if self.memory == NULL:
            raise MemoryError()
        self.vectors = <vd*>((<uintptr_t>self.memory + 63) // 64 * 64)

    def __dealloc__(self):
        free(self.memory)


cdef const char* address(array) except? NULL:
    """The data of a C-contiguous NumPy array, which the caller keeps alive."""
    cdef const uint8_t[::1] data = array.reshape(-1).view("u1")
    if not array.flags.c_contiguous:
        raise ValueError("expected a C-contiguous array")
    return <const char*>&data[0] if data.shape[0] else NULL


cdef inline double* lanes(vd* vector) noexcept nogil:
    return <double*>vector


cdef double EXP2_GAIN = 532.601415926


cdef inline vf gained_exp2(vf x) noexcept nogil:
    """EXP2_GAIN 2^x. The gain makes the polynomial monic, which saves a multiplication."""
    # Minimax polynomial for 2^f on [0, 1], relative error 8e-8. The floor on x keeps
    # products clear of denormals, which are slow.
    x = max_f(splat_f(-80), x)
    cdef vf f = fraction_f(x)
    cdef vf p = (f + splat_f(4.7877355)) * f + splat_f(29.733175)
    p = p * f + splat_f(127.90616)
    p = p * f + splat_f(369.17432)
    return scale_f(p * f + splat_f(532.6014), x)


cdef inline vd exp2_d(vd x) noexcept nogil:
    # Chebyshev interpolant of 2^f on [0, 1], good to rounding error.
    x = max_d(splat_d(-900), x)
    cdef vd f = fraction_d(x)
    cdef vd p = f * 1.0002146970505927e-08 + 9.436194791014732e-08
    p = p * f + 1.33179289504633e-06
    p = p * f + 1.5244053443670242e-05
    p = p * f + 0.00015404000064108493
    p = p * f + 0.0013333541883640378
    p = p * f + 0.009618129457872404
    p = p * f + 0.055504108620890585
    p = p * f + 0.24022650696192302
    p = p * f + 0.6931471805598747
    return scale_d(p * f + 1.0000000000000002, x)


cdef inline vd exp_d(vd x) noexcept nogil:
    """e^x for x <= 0."""
    return exp2_d(x * M_LOG2E)


cdef inline vd log_d(vd x) noexcept nogil:
    # With x = m 2^e and s = (m - sqrt 2) / (m + sqrt 2): ln x = (e + 1/2) ln 2 + 2 atanh s.
    cdef vd m = mantissa_d(x)
    cdef vd s = (m - M_SQRT2) / (m + M_SQRT2)
    cdef vd series = splat_d(0)
    cdef int term
    for term in range(8, -1, -1):
        series = series * (s * s) + 2.0 / (2 * term + 1)
    return (exponent_d(x) + 0.5) * M_LN2 + s * series


cdef void normalise_logs(vd* logs, int count) noexcept nogil:
    """Subtract ln sum exp."""
    cdef vd top = logs[0], total = splat_d(0)
    cdef int i
    for i in range(1, count):
        top = max_d(top, logs[i])
    for i in range(count):
        total += exp_d(logs[i] - top)
    total = max_d(splat_d(0), log_d(total))
    for i in range(count):
        logs[i] = (logs[i] - top) - total


cdef void gather(const double* rows, Py_ssize_t count, Py_ssize_t columns, vd* out) noexcept nogil:
    """Turn up to LANES rows into a vector for each column. Spare lanes repeat the last row."""
    cdef Py_ssize_t lane, column
    for lane in range(LANES):
        for column in range(columns):
            lanes(out + column)[lane] = rows[min(lane, count - 1) * columns + column]


cdef void scatter(vd* vectors, Py_ssize_t count, Py_ssize_t columns, double* rows) noexcept nogil:
    """The inverse of gather."""
    cdef Py_ssize_t lane, column
    for lane in range(min(count, LANES)):
        for column in range(columns):
            rows[lane * columns + column] = lanes(vectors + column)[lane]
