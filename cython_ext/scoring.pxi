# The entry points of the vector kernels. Each simd_*.pyx compiles this for one instruction set.

include "vector.pxi"
include "margins.pxi"
include "coupling.pxi"
include "gaussians.pxi"

GROUP_SIZE = ROWS
CHUNK_SIZE = CHUNK
ROW_BYTES = WIDTH * VECTOR_BYTES


def margins(packed_machine, const double[:, ::1] frames, double[:, ::1] out, double[::1] reach):
    """Fill out (frames, outputs), and reach (frames,) as take_margins describes it."""
    _run(packed_machine, None, frames, out, reach, None)


def score(
    packed_machine, packed_rule, const double[:, ::1] frames, double[:, ::1] out,
    double[::1] reach, double[::1] failed,
):
    """``margins`` and ``couple`` in one pass, so that the margins never leave the cache."""
    _run(packed_machine, packed_rule, frames, out, reach, failed)


def couple(packed_rule, const double[:, ::1] margins, double[:, ::1] out, double[::1] failed):
    """Fill out (frames, classes), and failed (frames,) with 1 where the solver's check failed."""
    cdef Rule rule
    cdef Scratch _room = unpack_rule(packed_rule, &rule)
    cdef Py_ssize_t first = 0, count = margins.shape[0]
    cdef vd flags
    with nogil:
        while first < count:
            gather(&margins[first, 0], count - first, margins.shape[1], rule.margins)
            flags = apply_rule(&rule)
            scatter(rule.scores, count - first, rule.classes, &out[first, 0])
            scatter(&flags, count - first, 1, &failed[first])
            first += LANES


cdef _run(
    packed_machine, packed_rule, const double[:, ::1] frames, double[:, ::1] out,
    double[::1] reach, double[::1] failed,
):
    cdef Machine machine = unpack_machine(packed_machine)
    cdef Tile tile
    cdef Rule rule
    cdef bint coupled = packed_rule is not None
    cdef Scratch _tile_room = make_tile(&machine, &tile)
    cdef Scratch room = unpack_rule(packed_rule, &rule) if coupled else Scratch(machine.outputs)
    cdef vd* taken = rule.margins if coupled else room.vectors
    cdef Py_ssize_t first = 0, left, tile_start = 0, tile_end = 0
    cdef vd vector
    with nogil:
        while first < frames.shape[0]:
            left = frames.shape[0] - first
            if first == tile_end:
                tile_start, tile_end = first, first + next_tile_frames(&tile, left)
                evaluate_tile(&machine, &frames[first, 0], tile_end - first, &tile)
            vector = take_margins(&machine, &tile, first - tile_start, taken)
            scatter(&vector, left, 1, &reach[first])
            if coupled:
                vector = apply_rule(&rule)
                scatter(&vector, left, 1, &failed[first])
            scatter(rule.scores if coupled else taken, left, out.shape[1], &out[first, 0])
            first += LANES
