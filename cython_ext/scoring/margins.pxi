# Margins of a tile of frames: f_o(x) = bias_o + sum_v weight_ov K(x, z_v).
#
# The support vectors are walked in chunks, so that the tile and one chunk's kernel values
# stay in the L1 cache. Each kernel value is computed once, and then serves every output
# whose weight for it is not zero. svmhtk/acoustic/machines/packing.py lays out the arrays.

cdef enum:
    CHUNK = 60  # support vectors: a multiple of every ROWS, and within bundling's 64-bit masks

cdef enum KernelType:
    LINEAR, POLYNOMIAL, RBF, SIGMOID

cdef struct Machine:
    KernelType kernel
    bint single  # float32 arithmetic (RBF only), else float64
    int degree, dimension, outputs, vector_count, bundle_count
    int triples  # leading groups of three features that use Winograd's form
    const double* transform  # (dimension, 3): a feature becomes (x - [0]) * [1] + [2]
    const double* bias  # (outputs,)
    const char* vectors  # (groups, 1 + dimension, ROWS): the constant term, then z
    const int32_t* bundles  # (bundles, 4): chunk, number of terms, two outputs
    const uint16_t* offsets  # (terms,) in bytes, into the chunk's kernel values
    const char* weights  # (terms, 2)


cdef Machine unpack_machine(packed):
    cdef Machine machine
    machine.kernel = {
        "linear": LINEAR, "polynomial": POLYNOMIAL, "rbf": RBF, "sigmoid": SIGMOID
    }[packed.kernel]
    machine.single = packed.weights.itemsize == 4
    machine.degree = packed.degree
    machine.dimension = len(packed.transform)
    machine.outputs = len(packed.bias)
    machine.bundle_count = len(packed.bundles)
    machine.triples = packed.triples
    machine.vector_count = len(packed.vectors) * ROWS
    machine.transform = <const double*>address(packed.transform)
    machine.bias = <const double*>address(packed.bias)
    machine.vectors = address(packed.vectors)
    machine.bundles = <const int32_t*>address(packed.bundles)
    machine.offsets = <const uint16_t*>address(packed.offsets)
    machine.weights = address(packed.weights)
    return machine


cdef struct Tile:
    # Each row is WIDTH vectors: one quantity for all the tile's frames.
    int capacity  # frames
    int width  # vectors of each row in use
    vd* frames  # 1 + dimension rows: the constant term, then x
    vd* kernels  # CHUNK rows
    vd* margins  # outputs + 1 rows; the last takes the sums of padding
    vd* staging  # (dimension,) for LANES frames on their way in


cdef Scratch make_tile(const Machine* machine, Tile* tile):
    cdef size_t rows = (1 + machine.dimension) + CHUNK + (machine.outputs + 1)
    cdef Scratch room = Scratch(rows * WIDTH + machine.dimension)
    tile.capacity = WIDTH * LANES * (2 if machine.single else 1)
    tile.frames = room.vectors
    tile.kernels = tile.frames + WIDTH * (1 + machine.dimension)
    tile.margins = tile.kernels + WIDTH * CHUNK
    tile.staging = room.vectors + rows * WIDTH
    return room


cdef inline vec splat_at(const vec* _like, const char* table, Py_ssize_t index) noexcept nogil:
    if vec is vf:
        return splat_f((<const float*>table)[index])
    else:
        return splat_d((<const double*>table)[index])


cdef inline vec zero_like(const vec* _like) noexcept nogil:
    if vec is vf:
        return splat_f(0)
    else:
        return splat_d(0)


cdef inline void put(const Machine* machine, vd* row, int part, vd value) noexcept nogil:
    if machine.single:
        narrow(value, <float*>row + part * LANES)
    else:
        row[part] = value


cdef void load_frames(
    const Machine* machine, const double* frames, int count, Tile* tile
) noexcept nogil:
    """Transpose and transform, in float64. Spare lanes repeat the last frame."""
    cdef int part, first, feature, dimension = machine.dimension
    cdef const double* transform = machine.transform
    cdef vd* x = tile.staging
    cdef vd constant
    for part in range(tile.width * tile.capacity // (WIDTH * LANES)):
        first = min(part * LANES, count - 1)
        gather(frames + first * dimension, count - first, dimension, x)
        constant = splat_d(0)
        for feature in range(dimension):
            x[feature] -= transform[3 * feature]
            x[feature] = x[feature] * transform[3 * feature + 1] + transform[3 * feature + 2]
            put(machine, tile.frames + (1 + feature) * WIDTH, part, x[feature])
            if machine.kernel == RBF:
                constant -= 0.5 * x[feature] * x[feature]
        for feature in range(machine.triples):
            constant -= x[3 * feature] * x[3 * feature + 1]
        put(machine, tile.frames, part, constant)


cdef inline vd kernel_value(const Machine* machine, vd argument) noexcept nogil:
    cdef vd result = splat_d(1)
    cdef int degree = machine.degree
    if machine.kernel == RBF:
        return exp2_d(argument)
    if machine.kernel == SIGMOID:
        result = exp_d(-2.0 * abs_d(argument))
        result = (1.0 - result) / (1.0 + result)
        return if_above(argument, splat_d(0), result, -result)
    if machine.kernel == LINEAR:
        return argument
    while degree:
        if degree & 1:
            result *= argument
        argument *= argument
        degree >>= 1
    return result


cdef inline void evaluate_group(
    const Machine* machine, const char* group, const vec* x, vec* kernels, int columns
) noexcept nogil:
    """Both constant terms plus x.z, for ROWS support vectors, in ROWS x columns registers.

    Winograd (1968): (x0 + z1)(x1 + z0) = x0 z0 + x1 z1 + x0 x1 + z0 z1, and the last two
    products go into the constant terms. With a plain third feature, that makes two additions
    and two multiply-adds in place of three multiply-adds: a gain where both kinds run at once.
    """
    cdef vec sums[ROWS][COLUMNS]
    cdef vec z0, z1
    cdef Py_ssize_t _step, row, column, z = ROWS
    for row in range(ROWS):
        z0 = splat_at(x, group, row)
        for column in range(columns):
            sums[row][column] = x[column] + z0
    x += WIDTH
    for _step in range(machine.triples):
        prefetch(group + z * (4 if vec is vf else 8) + 2048)
        for row in range(ROWS):
            load_afresh(x)
            z0, z1 = splat_at(x, group, z + row), splat_at(x, group, z + ROWS + row)
            for column in range(columns):
                sums[row][column] += (x[column] + z1) * (x[WIDTH + column] + z0)
        for row in range(ROWS):
            z0 = splat_at(x, group, z + 2 * ROWS + row)
            for column in range(columns):
                sums[row][column] += x[2 * WIDTH + column] * z0
        x += 3 * WIDTH
        z += 3 * ROWS
    for _step in range(machine.dimension - 3 * machine.triples):
        for row in range(ROWS):
            z0 = splat_at(x, group, z + row)
            for column in range(columns):
                sums[row][column] += x[column] * z0
        x += WIDTH
        z += ROWS
    for row in range(ROWS):
        for column in range(columns):
            if vec is vf:
                kernels[row * WIDTH + column] = gained_exp2(sums[row][column])
            else:
                kernels[row * WIDTH + column] = sums[row][column]


cdef inline void add_bundle(
    const int32_t* bundle, const uint16_t* offsets, const char* weights,
    const vec* kernels, vec* margins, int width,
) noexcept nogil:
    """Add one chunk's share to two outputs."""
    cdef vec sums[2][WIDTH]
    cdef vec first, second, value
    cdef const vec* values
    cdef vec* out
    cdef Py_ssize_t term, member, column
    for column in range(3):  # about a bundle's worth, well ahead
        prefetch(weights + 1024 + 64 * column)
    prefetch(offsets + 256)
    for member in range(2):
        for column in range(width):
            sums[member][column] = zero_like(kernels)
    for term in range(bundle[1]):
        values = <const vec*>(<const char*>kernels + offsets[term])
        first = splat_at(kernels, weights, 2 * term)
        second = splat_at(kernels, weights, 2 * term + 1)
        for column in range(width):
            value = values[column]
            if vec is vf:
                keep_f(value)
            else:
                keep_d(value)
            sums[0][column] += value * first
            sums[1][column] += value * second
    for member in range(2):
        out = margins + <Py_ssize_t>bundle[2 + member] * WIDTH
        for column in range(width):
            out[column] += sums[member][column]


cdef inline void sum_chunks(
    const Machine* machine, const vec* x, vec* kernels, vec* margins, int width
) noexcept nogil:
    cdef Py_ssize_t scalar_bytes = 4 if vec is vf else 8
    cdef const char* group = machine.vectors
    cdef const int32_t* bundle = machine.bundles
    cdef const int32_t* bundles_end = bundle + 4 * <Py_ssize_t>machine.bundle_count
    cdef Py_ssize_t chunk, size, row, column, term = 0
    cdef vec* out
    cdef int split = width if width <= COLUMNS else (width + 1) // 2
    for row in range(machine.outputs + 1):
        for column in range(width):
            margins[row * WIDTH + column] = zero_like(x)
    for chunk in range((machine.vector_count + CHUNK - 1) // CHUNK):
        size = min(CHUNK, machine.vector_count - chunk * CHUNK)
        for row in range(size // ROWS):
            out = kernels + row * ROWS * WIDTH
            evaluate_group(machine, group, x, out, split)
            if split < width:
                evaluate_group(machine, group, x + split, out + split, width - split)
            group += (1 + machine.dimension) * ROWS * scalar_bytes
        if vec is vd:
            for row in range(size):
                for column in range(row * WIDTH, row * WIDTH + width):
                    kernels[column] = kernel_value(machine, kernels[column])
        while bundle < bundles_end and bundle[0] == chunk:
            add_bundle(
                bundle, machine.offsets + term, machine.weights + 2 * term * scalar_bytes,
                kernels, margins, width,
            )
            term += bundle[1]
            bundle += 4


cdef void sum_tile(
    const Machine* machine, const vec* x, vec* kernels, vec* margins, int width
) noexcept nogil:
    # A constant width keeps the sums in registers; few frames make narrower tiles.
    if width == 1:
        sum_chunks(machine, x, kernels, margins, 1)
    elif width == 2:
        sum_chunks(machine, x, kernels, margins, 2)
    elif width == 3:
        sum_chunks(machine, x, kernels, margins, 3)
    elif width == 4:
        sum_chunks(machine, x, kernels, margins, 4)
    elif width < WIDTH:
        sum_chunks(machine, x, kernels, margins, WIDTH - 1)
    else:
        sum_chunks(machine, x, kernels, margins, WIDTH)


cdef int next_tile_frames(const Tile* tile, Py_ssize_t left) noexcept nogil:
    """Share the ``left`` frames evenly among tiles, since a narrow tile costs more a frame."""
    cdef Py_ssize_t lanes = tile.capacity // WIDTH, vectors = (left + lanes - 1) // lanes
    cdef Py_ssize_t tiles = (vectors + WIDTH - 1) // WIDTH
    return min(left, (vectors + tiles - 1) // tiles * lanes)


cdef void evaluate_tile(
    const Machine* machine, const double* frames, int count, Tile* tile
) noexcept nogil:
    """Fill tile.margins for count <= tile.capacity frames.

    They lack their biases, and in float32 they are EXP2_GAIN times too large: see margin().
    """
    tile.width = (count * WIDTH + tile.capacity - 1) // tile.capacity
    load_frames(machine, frames, count, tile)
    if machine.single:
        sum_tile[vf](machine, <vf*>tile.frames, <vf*>tile.kernels, <vf*>tile.margins, tile.width)
    else:
        sum_tile[vd](machine, tile.frames, tile.kernels, tile.margins, tile.width)


cdef void measure_strength(
    const Machine* machine, const Tile* tile, int count, double* out
) noexcept nogil:
    """Find each frame's strength: the largest distance of any of its margins from the bias.

    It is nil where the kernel vanishes. A margin that has overflowed makes it NaN.
    """
    cdef Py_ssize_t output, column, frame, width = tile.width
    cdef vd[WIDTH] largest, total
    cdef vf* largest_f = <vf*>largest
    cdef vf* total_f = <vf*>total
    cdef const vd* row
    for column in range(WIDTH):
        largest[column] = total[column] = splat_d(0)  # all bits zero, in either precision
    for output in range(machine.outputs):
        row = tile.margins + output * WIDTH
        for column in range(WIDTH):
            if column >= width:
                break
            if machine.single:
                largest_f[column] = max_f(largest_f[column], abs_f((<const vf*>row)[column]))
                total_f[column] += (<const vf*>row)[column]
            else:
                largest[column] = max_d(largest[column], abs_d(row[column]))
                total[column] += row[column]
    for frame in range(count):
        if machine.single:
            out[frame] = (<float*>largest)[frame] / EXP2_GAIN + (<float*>total)[frame] * 0.0
        else:
            out[frame] = lanes(largest)[frame] + lanes(total)[frame] * 0.0


cdef struct Margins:
    # Those of LANES frames, read in place: copying them would cost as much as using them.
    const vd* first_row
    Py_ssize_t stride  # in vectors
    bint single
    double gain
    const double* bias


cdef Margins margins_in_tile(const Machine* machine, const Tile* tile, int frame) noexcept nogil:
    cdef const char* start = <const char*>tile.margins + frame * (4 if machine.single else 8)
    cdef double gain = 1 / EXP2_GAIN if machine.single else 1
    return Margins(<const vd*>start, WIDTH, machine.single, gain, machine.bias)


cdef inline vd margin(Margins margins, Py_ssize_t output) noexcept nogil:
    cdef const vd* row = margins.first_row + output * margins.stride
    cdef vd value = widen(<const float*>row) if margins.single else row[0]
    return value * margins.gain + margins.bias[output]
