# A low-rank machine's bottleneck from 16-bit products, of which a register holds twice as many.
#
# The shares of one batch of groups never leave the L1 cache. acoustic/machines/rough_layer.py
# rounds the weights, so that no sum can overflow.

cdef extern from "simd.h" nogil:
    ctypedef int vi
    vi splat_i(int32_t x)
    vi load_i(const int32_t* source)
    vf as_floats(vi x)
    vi paired(vf first, vf second)
    vi pair_products(vi a, vi b)
    void keep_i "KEEP_IN_REGISTER"(vi x)

cdef enum:
    UNITS = 4  # of the bottleneck, taken at once with two vectors of frames
    WHOLE_SHARE = 1 << 14

ROUGH_UNITS = UNITS
ROUGH_WHOLE_SHARE = WHOLE_SHARE


def rough_bottlenecks(rough, const float[:, :] frames, float[:, ::1] out):
    """Fill a row of ``out`` for each row of ``frames``, which have not been normalised."""
    cdef const float[:, :, ::1] prototypes = rough.prototypes
    cdef const float[:, ::1] halved_norms = rough.halved_norms
    cdef const int32_t[:, :, :, ::1] weights = rough.weights  # (batches, blocks, pairs, UNITS)
    cdef const float[::1] gains = rough.gains, offsets = rough.offsets, steps = rough.steps
    cdef Py_ssize_t size = prototypes.shape[1], width = prototypes.shape[2]
    cdef Py_ssize_t first = 0, count, group, feature, column, frame, pair, block, unit, v
    cdef Py_ssize_t tile = TILE_VECTORS * FLOATS, blocks = weights.shape[1]
    cdef Py_ssize_t group_pairs = (size + 1) // 2, batch_pairs = weights.shape[2], filled, batch
    cdef Scratch room = Scratch(
        TILE_VECTORS * (2 * width + 2 * size + 1 + batch_pairs + blocks * UNITS)
    )
    cdef vf* x = <vf*>room.vectors
    cdef vf* shares = x + TILE_VECTORS * width  # with a spare row, for an odd size
    cdef vi* pairs = <vi*>(shares + TILE_VECTORS * (size + 1))
    cdef vi* sums = pairs + TILE_VECTORS * batch_pairs
    cdef vf* work = <vf*>(sums + TILE_VECTORS * blocks * UNITS)
    cdef vf whole = splat_f(WHOLE_SHARE)
    with nogil:
        for v in range(TILE_VECTORS):
            shares[size * TILE_VECTORS + v] = splat_f(0)
        while first < frames.shape[0]:
            count = min(tile, frames.shape[0] - first)
            for v in range(TILE_VECTORS * blocks * UNITS):
                sums[v] = splat_i(0)
            filled = batch = 0
            for group in range(prototypes.shape[0]):
                for feature in range(width):
                    column = group * width + feature
                    for frame in range(count):
                        (<float*>x)[feature * tile + frame] = frames[first + frame, column]
                    for frame in range(count, tile):  # spare lanes
                        (<float*>x)[feature * tile + frame] = 0
                    for v in range(feature * TILE_VECTORS, (feature + 1) * TILE_VECTORS):
                        x[v] = x[v] * gains[column] + offsets[column]
                share_tile(
                    &prototypes[group, 0, 0], &halved_norms[group, 0], size, width,
                    x, shares, TILE_VECTORS, work,
                )
                for pair in range(group_pairs):
                    for v in range(TILE_VECTORS):
                        pairs[(filled + pair) * TILE_VECTORS + v] = paired(
                            whole * shares[2 * pair * TILE_VECTORS + v],
                            whole * shares[(2 * pair + 1) * TILE_VECTORS + v],
                        )
                filled += group_pairs
                if filled < batch_pairs and group + 1 < prototypes.shape[0]:
                    continue
                for block in range(blocks):
                    for v in range(TILE_VECTORS // 2):
                        add_products(
                            &weights[batch, block, 0, 0], filled, pairs + 2 * v,
                            sums + block * UNITS * TILE_VECTORS + 2 * v,
                        )
                filled, batch = 0, batch + 1
            for frame in range(count):
                for unit in range(out.shape[1]):
                    out[first + frame, unit] = steps[unit] * (<int32_t*>sums)[unit * tile + frame]
            first += count


cdef inline void add_products(
    const int32_t* weights, Py_ssize_t count, const vi* pairs, vi* out
) noexcept nogil:
    cdef vi sums[UNITS][2]
    cdef vi weight, total
    cdef Py_ssize_t pair, unit, v
    for unit in range(UNITS):
        for v in range(2):
            sums[unit][v] = out[unit * TILE_VECTORS + v]
    for pair in range(count):
        for unit in range(UNITS):
            weight = splat_i(weights[pair * UNITS + unit])
            for v in range(2):
                total = sums[unit][v] + pair_products(pairs[pair * TILE_VECTORS + v], weight)
                keep_i(total)
                sums[unit][v] = total
    for unit in range(UNITS):
        for v in range(2):
            out[unit * TILE_VECTORS + v] = sums[unit][v]
