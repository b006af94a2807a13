# Rows of a training problem's kernel matrix, in float32, computed on demand and cached.
#
# A row has the same bits whenever it is computed, so the cache's size changes no result.

from libc.math cimport INFINITY
from libc.string cimport memset

cdef enum:
    STRIP = 4  # vectors of samples taken at once
    FLOAT_LANES = 2 * LANES
    STRIP_SAMPLES = STRIP * FLOAT_LANES

cdef struct Rows:
    Py_ssize_t count, padded, dimension  # padded is count, rounded up to whole strips
    bint linear  # else RBF
    float scale  # -gamma log2(e)
    float* samples  # (strips, dimension, STRIP_SAMPLES)
    float* cache  # (slots, padded)
    Py_ssize_t slots, slots_used, clock
    Py_ssize_t* slot_of  # (count,) or -1
    Py_ssize_t* sample_in  # (slots,)
    Py_ssize_t* last_use  # (slots,)
    float* cached_bar  # (padded,) -inf where the row is in the cache, else 0


cdef Scratch make_rows(
    Rows* rows, const float[:, ::1] frames, const Py_ssize_t[::1] chosen, float[::1] cache
):
    """``cache`` must hold three rows and the slack that aligns them."""
    rows.count, rows.dimension = chosen.shape[0], frames.shape[1]
    rows.padded = (rows.count + STRIP_SAMPLES - 1) // STRIP_SAMPLES * STRIP_SAMPLES
    rows.cache = <float*>((<uintptr_t>&cache[0] + 63) // 64 * 64)
    rows.slots, rows.slots_used, rows.clock = (cache.shape[0] - 16) // rows.padded, 0, 0
    if rows.slots < 3:
        raise ValueError("the cache cannot hold three rows")
    cdef Py_ssize_t sample, feature, floats = rows.padded * rows.dimension
    cdef Scratch room = Scratch((floats + 7 * rows.padded) // FLOAT_LANES)
    cdef float* column
    rows.samples = <float*>room.vectors
    rows.cached_bar = rows.samples + floats
    rows.slot_of = <Py_ssize_t*>(rows.cached_bar + rows.padded)
    rows.sample_in = rows.slot_of + rows.padded
    rows.last_use = rows.sample_in + rows.padded
    with nogil:
        memset(rows.samples, 0, (floats + rows.padded) * sizeof(float))
        for sample in range(rows.count):
            column = features_of(rows, sample)
            for feature in range(rows.dimension):
                column[feature * STRIP_SAMPLES] = frames[chosen[sample], feature]
            rows.slot_of[sample] = -1
    return room


cdef inline float* features_of(const Rows* rows, Py_ssize_t sample) noexcept nogil:
    """They lie STRIP_SAMPLES apart."""
    cdef Py_ssize_t lane = sample % STRIP_SAMPLES
    return rows.samples + (sample - lane) * rows.dimension + lane


cdef float self_kernel(const Rows* rows, Py_ssize_t sample) noexcept nogil:
    if not rows.linear:
        return 1
    cdef const float* z = features_of(rows, sample)
    cdef Py_ssize_t feature
    cdef float total = 0
    for feature in range(rows.dimension):
        total += z[feature * STRIP_SAMPLES] * z[feature * STRIP_SAMPLES]
    return total


cdef inline void fill_rows(
    const Rows* rows, const float** z, vf** out, bint linear
) noexcept nogil:
    # Differences, unlike |x|^2 + |z|^2 - 2 x.z, do not cancel far from the origin.
    cdef const vf* x = <const vf*>rows.samples
    cdef vf sums[2][STRIP]
    cdef vf value, scale = splat_f(rows.scale), ungain = splat_f(<float>(1 / EXP2_GAIN))
    cdef vf[2] own
    cdef Py_ssize_t strip, feature, row, column
    for strip in range(rows.padded // STRIP_SAMPLES):
        for row in range(2):
            for column in range(STRIP):
                sums[row][column] = splat_f(0)
        for feature in range(rows.dimension):
            for row in range(2):
                own[row] = splat_f(z[row][feature * STRIP_SAMPLES])
            for column in range(STRIP):
                value = x[column]
                keep_f(value)
                for row in range(2):
                    if linear:
                        sums[row][column] += value * own[row]
                    else:
                        sums[row][column] += (value - own[row]) * (value - own[row])
            x += STRIP
        for row in range(2):
            for column in range(STRIP):
                value = sums[row][column]
                value = value if linear else gained_exp2(value * scale) * ungain
                out[row][strip * STRIP + column] = value


cdef inline float* cached_row(Rows* rows, Py_ssize_t sample) noexcept nogil:
    """It stays valid through one call of compute_rows."""
    rows.clock += 1
    rows.last_use[rows.slot_of[sample]] = rows.clock
    return rows.cache + rows.slot_of[sample] * rows.padded


cdef vf* claim_slot(Rows* rows, Py_ssize_t sample) noexcept nogil:
    """The least recently used row makes way."""
    cdef Py_ssize_t other, slot = rows.slots_used
    if slot < rows.slots:
        rows.slots_used += 1
    else:
        slot = 0
        for other in range(1, rows.slots):
            if rows.last_use[other] < rows.last_use[slot]:
                slot = other
        rows.slot_of[rows.sample_in[slot]], rows.cached_bar[rows.sample_in[slot]] = -1, 0
    rows.slot_of[sample], rows.sample_in[slot], rows.cached_bar[sample] = slot, sample, -INFINITY
    return <vf*>cached_row(rows, sample)


cdef void compute_rows(Rows* rows, Py_ssize_t first, Py_ssize_t second) noexcept nogil:
    """Reading the samples is what takes the time, so a second row comes almost free."""
    cdef const float* z[2]
    cdef vf* out[2]
    z[0], z[1] = features_of(rows, first), features_of(rows, second)
    out[0] = claim_slot(rows, first)
    out[1] = out[0] if second == first else claim_slot(rows, second)
    if rows.linear:
        fill_rows(rows, z, out, True)
    else:
        fill_rows(rows, z, out, False)
