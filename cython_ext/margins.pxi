# Margins of a tile of frames: f_o(x) = bias_o + sum_v weight_ov K(x, z_v).
#
# The support vectors are walked in chunks, so that the tile and one chunk's kernel values
# stay in the L1 cache. Each kernel value is computed once, and then serves every output
# whose weight for it is not zero. svmhtk/machines/packing.py lays out the arrays.

cdef enum KernelType:
    LINEAR, POLYNOMIAL, RBF, SIGMOID

cdef struct Machine:
    KernelType kernel
    bint single  # float32 arithmetic (RBF only), else float64
    int degree, dimension, outputs, chunks, chunk_size, vector_count
    double norm_weight  # of |x|^2 in the kernel's argument
    const double* centre  # (dimension,) subtracted from each frame
    const double* bias  # (outputs,)
    const char* vectors  # (groups, 1 + dimension, ROWS): constant term, then factors of x
    const int32_t* chunk_ends  # (chunks,) into the bundles
    const int32_t* bundles  # (bundles, 1 + BUNDLE): number of terms, then the outputs
    const uint16_t* offsets  # (terms, BUNDLE) bytes into the chunk's kernel values
    const char* weights  # (terms, BUNDLE)


cdef Machine unpack_machine(packed):
    cdef Machine machine
    machine.kernel = {
        "linear": LINEAR, "polynomial": POLYNOMIAL, "rbf": RBF, "sigmoid": SIGMOID
    }[packed.kernel]
    machine.single = packed.weights.itemsize == 4
    machine.degree = packed.degree
    machine.dimension = len(packed.centre)
    machine.outputs = len(packed.bias)
    machine.chunks = len(packed.chunk_ends)
    machine.chunk_size = packed.chunk_size
    machine.vector_count = len(packed.vectors) * ROWS
    machine.norm_weight = packed.norm_weight
    machine.centre = <const double*>address(packed.centre)
    machine.bias = <const double*>address(packed.bias)
    machine.vectors = address(packed.vectors)
    machine.chunk_ends = <const int32_t*>address(packed.chunk_ends)
    machine.bundles = <const int32_t*>address(packed.bundles)
    machine.offsets = <const uint16_t*>address(packed.offsets)
    machine.weights = address(packed.weights)
    return machine


cdef struct Tile:
    # Each row is WIDTH vectors: one quantity for all the tile's frames.
    int capacity  # frames
    vd* frames  # 1 + dimension rows: the |x|^2 term, then x
    vd* kernels  # chunk_size rows
    vd* margins  # outputs + 1 rows; the last takes the sums of padding


cdef Scratch make_tile(const Machine* machine, Tile* tile):
    cdef Scratch room = Scratch(
        <size_t>WIDTH * (2 + machine.dimension + machine.chunk_size + machine.outputs)
    )
    tile.capacity = WIDTH * LANES * (2 if machine.single else 1)
    tile.frames = room.vectors
    tile.kernels = tile.frames + WIDTH * (1 + machine.dimension)
    tile.margins = tile.kernels + WIDTH * machine.chunk_size
    return room


cdef inline vec splat_at(const vec* _like, const char* table, Py_ssize_t index) noexcept nogil:
    if vec is vf:
        return splat_f((<const float*>table)[index])
    else:
        return splat_d((<const double*>table)[index])


cdef void load_frames(
    const Machine* machine, const double* frames, int count, Tile* tile
) noexcept nogil:
    """Centre in float64, then transpose. Spare lanes repeat the last frame."""
    cdef int lane, row
    cdef double value, norm
    cdef const double* frame
    for lane in range(tile.capacity):
        frame = frames + min(lane, count - 1) * machine.dimension
        norm = 0
        for row in range(machine.dimension, -1, -1):
            if row:
                value = frame[row - 1] - machine.centre[row - 1]
                norm += value * value
            else:
                value = norm * machine.norm_weight
            if machine.single:
                (<float*>tile.frames)[row * tile.capacity + lane] = <float>value
            else:
                (<double*>tile.frames)[row * tile.capacity + lane] = value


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
    const Machine* machine, const char* group, const vec* x, vec* kernels, int width
) noexcept nogil:
    """Kernel values of ROWS support vectors, summed in ROWS x width registers."""
    cdef vec sums[ROWS][WIDTH]
    cdef vec z
    cdef Py_ssize_t row, column, feature
    for row in range(ROWS):
        z = splat_at(x, group, row)
        for column in range(width):
            sums[row][column] = x[column] + z
    for feature in range(1, machine.dimension + 1):
        for row in range(ROWS):
            z = splat_at(x, group, feature * ROWS + row)
            for column in range(width):
                sums[row][column] += x[feature * WIDTH + column] * z
    for row in range(ROWS):
        for column in range(width):
            if vec is vf:
                kernels[row * WIDTH + column] = exp2_f(sums[row][column])
            else:
                kernels[row * WIDTH + column] = sums[row][column]


cdef inline void add_bundle(
    const int32_t* bundle, const uint16_t* offsets, const char* weights,
    const vec* kernels, vec* margins, int width,
) noexcept nogil:
    """Add one chunk's share to BUNDLE outputs."""
    cdef vec sums[BUNDLE][WIDTH]
    cdef vec weight
    cdef const vec* values
    cdef Py_ssize_t term, member, column
    for member in range(BUNDLE):
        weight = splat_at(kernels, weights, member)
        values = <const vec*>(<const char*>kernels + offsets[member])
        for column in range(width):
            sums[member][column] = values[column] * weight
    for term in range(1, bundle[0]):
        for member in range(BUNDLE):
            weight = splat_at(kernels, weights, term * BUNDLE + member)
            values = <const vec*>(<const char*>kernels + offsets[term * BUNDLE + member])
            for column in range(width):
                sums[member][column] += values[column] * weight
    for member in range(BUNDLE):
        for column in range(width):
            margins[<Py_ssize_t>bundle[1 + member] * WIDTH + column] += sums[member][column]


cdef inline void sum_chunks(
    const Machine* machine, const vec* x, vec* kernels, vec* margins, int width
) noexcept nogil:
    cdef Py_ssize_t scalar_bytes = 4 if vec is vf else 8
    cdef const char* group = machine.vectors
    cdef const int32_t* bundle = machine.bundles
    cdef Py_ssize_t chunk, size, row, column, term = 0
    for row in range(machine.outputs + 1):
        for column in range(width):
            if vec is vf:
                margins[row * WIDTH + column] = splat_f(0)
            else:
                margins[row * WIDTH + column] = splat_d(0)
    for chunk in range(machine.chunks):
        size = min(machine.chunk_size, machine.vector_count - chunk * machine.chunk_size)
        for row in range(size // ROWS):
            evaluate_group(machine, group, x, kernels + row * ROWS * WIDTH, width)
            group += (1 + machine.dimension) * ROWS * scalar_bytes
        if vec is vd:
            for row in range(size):
                for column in range(row * WIDTH, row * WIDTH + width):
                    kernels[column] = kernel_value(machine, kernels[column])
        while bundle < machine.bundles + machine.chunk_ends[chunk] * (1 + BUNDLE):
            add_bundle(
                bundle, machine.offsets + term, machine.weights + term * scalar_bytes,
                kernels, margins, width,
            )
            term += bundle[0] * BUNDLE
            bundle += 1 + BUNDLE


cdef void sum_tile(
    const Machine* machine, const vec* x, vec* kernels, vec* margins, int width
) noexcept nogil:
    # A constant width keeps the sums in registers; an utterance's last tile is narrower.
    if width == 1:
        sum_chunks(machine, x, kernels, margins, 1)
    elif width == 2:
        sum_chunks(machine, x, kernels, margins, 2)
    elif width == 3:
        sum_chunks(machine, x, kernels, margins, 3)
    else:
        sum_chunks(machine, x, kernels, margins, WIDTH)


cdef void evaluate_tile(
    const Machine* machine, const double* frames, int count, Tile* tile
) noexcept nogil:
    """Fill tile.margins, less the biases, for count <= tile.capacity frames."""
    cdef int width = (count * WIDTH + tile.capacity - 1) // tile.capacity
    load_frames(machine, frames, count, tile)
    if machine.single:
        sum_tile[vf](machine, <vf*>tile.frames, <vf*>tile.kernels, <vf*>tile.margins, width)
    else:
        sum_tile[vd](machine, tile.frames, tile.kernels, tile.margins, width)


cdef vd take_margins(const Machine* machine, const Tile* tile, int first, vd* out) noexcept nogil:
    """Copy out the margins of LANES frames, starting at the tile's frame ``first``.

    Returns their largest distance from the biases, which is nil where the kernel vanishes.
    """
    cdef Py_ssize_t output
    cdef vd value, reach = splat_d(0), poison = splat_d(0)
    for output in range(machine.outputs):
        if machine.single:
            value = widen(<const float*>(tile.margins + output * WIDTH) + first)
        else:
            value = tile.margins[output * WIDTH + first // LANES]
        reach = max_d(reach, abs_d(value))
        poison += value - value  # NaN once any margin overflows
        out[output] = value + machine.bias[output]
    return reach + poison
