# Rows of a training problem's kernel matrix, in float32, computed on demand and cached.
#
# A row has the same bits whenever it is computed, so the cache's size changes no result.

from libc.string cimport memset

cdef enum:
    STRIP = 4  # vectors of samples taken at once
    STRIP_SAMPLES = STRIP * 2 * LANES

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


cdef Scratch make_rows(
    Rows* rows, const float[:, ::1] frames, const Py_ssize_t[::1] chosen, float[::1] cache
):
    """``cache`` must hold two rows and the slack that aligns them."""
    rows.count, rows.dimension = chosen.shape[0], frames.shape[1]
    rows.padded = (rows.count + STRIP_SAMPLES - 1) // STRIP_SAMPLES * STRIP_SAMPLES
    rows.cache = <float*>((<uintptr_t>&cache[0] + 63) // 64 * 64)
    rows.slots, rows.slots_used, rows.clock = (cache.shape[0] - 16) // rows.padded, 0, 0
    if rows.slots < 2:
        raise ValueError("the cache cannot hold two rows")
    cdef Py_ssize_t sample, feature, floats = rows.padded * rows.dimension
    cdef Scratch room = Scratch((floats // 2 + 3 * rows.padded) // LANES)
    cdef float* column
    rows.samples = <float*>room.vectors
    rows.slot_of = <Py_ssize_t*>(rows.samples + floats)
    rows.sample_in = rows.slot_of + rows.padded
    rows.last_use = rows.sample_in + rows.padded
    with nogil:
        memset(rows.samples, 0, floats * sizeof(float))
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


cdef double self_kernel(const Rows* rows, Py_ssize_t sample) noexcept nogil:
    if not rows.linear:
        return 1
    cdef const float* z = features_of(rows, sample)
    cdef Py_ssize_t feature
    cdef float total = 0
    for feature in range(rows.dimension):
        total += z[feature * STRIP_SAMPLES] * z[feature * STRIP_SAMPLES]
    return total


cdef inline void compute_row(
    const Rows* rows, const float* z, vf* out, bint linear
) noexcept nogil:
    # Differences, unlike |x|^2 + |z|^2 - 2 x.z, do not cancel far from the origin.
    cdef const vf* x = <const vf*>rows.samples
    cdef vf sums[STRIP]
    cdef vf value, scale = splat_f(rows.scale), ungain = splat_f(<float>(1 / EXP2_GAIN))
    cdef Py_ssize_t _strip, feature, column
    for _strip in range(rows.padded // STRIP_SAMPLES):
        for column in range(STRIP):
            sums[column] = splat_f(0)
        for feature in range(rows.dimension):
            value = splat_f(z[feature * STRIP_SAMPLES])
            for column in range(STRIP):
                if linear:
                    sums[column] += x[column] * value
                else:
                    sums[column] += (x[column] - value) * (x[column] - value)
            x += STRIP
        for column in range(STRIP):
            out[column] = sums[column] if linear else gained_exp2(sums[column] * scale) * ungain
        out += STRIP


cdef const float* kernel_row(Rows* rows, Py_ssize_t sample) noexcept nogil:
    """The row stays valid while one other is fetched: the least recently used makes way."""
    cdef Py_ssize_t other, slot = rows.slot_of[sample]
    cdef vf* out
    if slot < 0:
        if rows.slots_used < rows.slots:
            slot = rows.slots_used
            rows.slots_used += 1
        else:
            slot = 0
            for other in range(1, rows.slots):
                if rows.last_use[other] < rows.last_use[slot]:
                    slot = other
            rows.slot_of[rows.sample_in[slot]] = -1
        rows.slot_of[sample], rows.sample_in[slot] = slot, sample
        out = <vf*>(rows.cache + slot * rows.padded)
        if rows.linear:
            compute_row(rows, features_of(rows, sample), out, True)
        else:
            compute_row(rows, features_of(rows, sample), out, False)
    rows.clock += 1
    rows.last_use[slot] = rows.clock
    return rows.cache + slot * rows.padded
