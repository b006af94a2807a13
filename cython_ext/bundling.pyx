"""Pair up a machine's outputs, chunk by chunk, for margins.pxi.

A *run* is the terms of one output within one chunk of support vectors. Summing a run is
bound by loading kernel values, and similar outputs use much the same vectors. So runs go
in *bundles* of two that share each load, with a zero weight where only one needs it.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

cdef extern from * nogil:
    int popcount "__builtin_popcountll"(uint64_t bits)

cdef enum:
    SEARCH_WIDTH = 128  # candidates tried for a partner; bounds the cost with many classes

ctypedef fused real:
    float
    double


def bundle_runs(
    const int32_t[::1] chunks, const int32_t[::1] outputs, const int64_t[::1] firsts,
    uint64_t[::1] masks, const double[::1] term_weights, int spare_output,
    int32_t[:, ::1] bundles, uint8_t[::1] slots, real[:, ::1] weights,
):
    """Fill bundles, slots and weights; return how many bundles and terms there are.

    The first four arrays describe the runs, sorted by chunk and then longest first: a run's
    weights start at term_weights[first], and its mask marks their slots. Masks are consumed.
    A bundle is (chunk, number of terms, output, output).
    """
    cdef Py_ssize_t run, other, partner, slot, member, count = 0, terms = 0
    cdef int gain, best
    cdef uint64_t[2] used
    cdef int64_t[2] source
    with nogil:
        for run in range(masks.shape[0]):
            if not masks[run]:
                continue
            partner, best = -1, -65
            for other in range(run + 1, min(run + SEARCH_WIDTH, masks.shape[0])):
                if chunks[other] != chunks[run]:
                    break
                if masks[other]:
                    gain = 2 * popcount(masks[other] & masks[run]) - popcount(masks[other])
                    if gain > best:
                        partner, best = other, gain
            used[0], source[0], used[1], source[1] = masks[run], firsts[run], 0, 0
            bundles[count, 0], bundles[count, 2] = chunks[run], outputs[run]
            bundles[count, 3] = spare_output
            if partner >= 0:
                used[1], source[1] = masks[partner], firsts[partner]
                bundles[count, 3], masks[partner] = outputs[partner], 0
            bundles[count, 1] = popcount(used[0] | used[1])
            count += 1
            for slot in range(64):
                if (used[0] | used[1]) >> slot & 1:
                    slots[terms] = slot
                    for member in range(2):
                        weights[terms, member] = 0
                        if used[member] >> slot & 1:
                            weights[terms, member] = <real>term_weights[source[member]]
                            source[member] += 1
                    terms += 1
    return count, terms
