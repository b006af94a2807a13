# The functions that score a kernel expansion: margins, coupling, or both in one pass.

GROUP_SIZE = ROWS
CHUNK_SIZE = CHUNK
ROW_BYTES = WIDTH * VECTOR_BYTES


def margins(packed_machine, const double[:, ::1] frames, double[:, ::1] out):
    """Fill out (frames, outputs)."""
    cdef Machine machine = unpack_machine(packed_machine)
    cdef Tile tile
    cdef Scratch _tile_room = make_tile(&machine, &tile)
    cdef Py_ssize_t first = 0, count, frame, output
    cdef vd value
    with nogil:
        while first < frames.shape[0]:
            count = next_tile_frames(&tile, frames.shape[0] - first)
            evaluate_tile(&machine, &frames[first, 0], count, &tile)
            for frame in range(count):
                for output in range(machine.outputs):
                    value = margin(margins_in_tile(&machine, &tile, frame - frame % LANES), output)
                    out[first + frame, output] = lanes(&value)[frame % LANES]
            first += count


def couple(packed_rule, const double[:, ::1] margins, double[:, ::1] out, double[::1] failed):
    """Fill out (frames, classes), and failed (frames,) with 1 where the solver's check failed."""
    cdef Rule rule
    cdef Scratch _rule_room = unpack_rule(packed_rule, &rule)
    cdef Py_ssize_t first = 0, count = margins.shape[0], pairs = margins.shape[1]
    cdef Scratch room = Scratch(pairs + pairs // LANES + 1)
    cdef Margins gathered = Margins(room.vectors, 1, False, 1, lanes(room.vectors + pairs))
    with nogil:
        fill(room.vectors + pairs, pairs // LANES + 1, 0)  # the biases
        while first < count:
            gather(&margins[first, 0], count - first, pairs, room.vectors)
            couple_lanes(&rule, gathered, count - first, &out[first, 0], &failed[first])
            first += LANES


def score(
    packed_machine, packed_rule, const double[:, ::1] frames, double[:, ::1] out,
    double[::1] strengths, double[::1] failed,
):
    """``margins`` and ``couple`` in one pass, so that the margins never leave the cache.

    Also fills strengths (frames,), which measure_strength describes.
    """
    cdef Machine machine = unpack_machine(packed_machine)
    cdef Tile tile
    cdef Rule rule
    cdef Scratch _tile_room = make_tile(&machine, &tile)
    cdef Scratch _rule_room = unpack_rule(packed_rule, &rule)
    cdef Py_ssize_t first = 0, count, frame
    with nogil:
        while first < frames.shape[0]:
            count = next_tile_frames(&tile, frames.shape[0] - first)
            evaluate_tile(&machine, &frames[first, 0], count, &tile)
            measure_strength(&machine, &tile, count, &strengths[first])
            frame = 0
            while frame < count:
                couple_lanes(
                    &rule, margins_in_tile(&machine, &tile, frame), count - frame,
                    &out[first + frame, 0], &failed[first + frame],
                )
                frame += LANES
            first += count


cdef void couple_lanes(
    Rule* rule, Margins margins, Py_ssize_t count, double* out, double* failed
) noexcept nogil:
    cdef vd flags = apply_rule(rule, margins)
    scatter(rule.scores, count, rule.classes, out)
    scatter(&flags, count, 1, failed)
