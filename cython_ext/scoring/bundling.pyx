"""Pair up a machine's outputs, chunk by chunk, for margins.pxi.

A *run* is the terms of one output within one chunk of support vectors. Summing a run is
bound by loading kernel values, and similar outputs use much the same vectors. So runs go
in *bundles* of two that share each load, with a zero weight where only one needs it.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint64_t

cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(uint64_t bits)

cdef enum:
    SEARCH_WIDTH = 128  # candidates tried for a partner; bounds the cost with many classes

ctypedef fused real:
    float
    double


cdef inline int popcount(uint64_t bits) noexcept nogil:
    # Baseline x86-64 has no instruction for this, and the compiler's own is a slow call.
    bits -= (bits >> 1) & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + ((bits >> 2) & 0x3333333333333333ULL)
    return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56


def find_runs(
    const int64_t[::1] starts, const int32_t[::1] members, int chunk_size, int64_t[:, ::1] runs
):
    """Fill rows of (chunk, output, first term, length, mask of slots); return how many."""
    cdef Py_ssize_t output, term, count = 0
    cdef int base = 0, previous
    with nogil:
        for output in range(starts.shape[0] - 1):
            previous = -1
            for term in range(starts[output], starts[output + 1]):
                if members[term] <= previous:
                    raise ValueError("expected each output's support vectors in rising order")
                if previous < 0 or members[term] >= base + chunk_size:
                    base = members[term] // chunk_size * chunk_size
                    runs[count, 0], runs[count, 1] = base // chunk_size, output
                    runs[count, 2], runs[count, 3], runs[count, 4] = term, 0, 0
                    count += 1
                previous = members[term]
                runs[count - 1, 3] += 1
                runs[count - 1, 4] |= <int64_t>1 << (previous - base)
    return count


def bundle_runs(
    int64_t[:, ::1] runs, const double[::1] term_weights, int spare_output, int row_bytes,
    int32_t[:, ::1] bundles, uint16_t[::1] offsets, real[:, ::1] weights,
):
    """Fill bundles, offsets and the zeroed weights; return how many bundles and terms there are.

    The runs come sorted by chunk and then longest first, and are consumed.
    A bundle is (chunk, number of terms, output, output).
    """
    cdef Py_ssize_t run, other, partner, member, source, count = 0, terms = 0
    cdef Py_ssize_t[64] places
    cdef int gain, best
    cdef uint64_t used
    with nogil:
        for run in range(runs.shape[0]):
            if not runs[run, 4]:
                continue
            partner, best = run, -65
            for other in range(run + 1, min(run + SEARCH_WIDTH, runs.shape[0])):
                # The gain is the shared terms less the unshared, so at most the run's length.
                if runs[other, 0] != runs[run, 0] or runs[other, 3] <= best:
                    break
                gain = 2 * popcount(runs[other, 4] & runs[run, 4]) - runs[other, 3]
                if gain > best and runs[other, 4]:
                    partner, best = other, gain
            used = runs[run, 4] | runs[partner, 4]
            bundles[count, 0], bundles[count, 1] = runs[run, 0], popcount(used)
            bundles[count, 2] = runs[run, 1]
            bundles[count, 3] = spare_output if partner == run else runs[partner, 1]
            count += 1
            while used:
                places[lowest_bit(used)], offsets[terms] = terms, lowest_bit(used) * row_bytes
                terms += 1
                used &= used - 1
            for member in range(2):
                other = partner if member else run
                used, source, runs[other, 4] = runs[other, 4], runs[other, 2], 0
                while used:
                    weights[places[lowest_bit(used)], member] = <real>term_weights[source]
                    source += 1
                    used &= used - 1
    return count, terms
