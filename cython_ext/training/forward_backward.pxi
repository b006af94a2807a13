# The forward-backward algorithm over a graph of HMM states, with a string of frames in each lane.
# svmhtk/training/low_rank/state_graph.py lays out the arrays.

from libc.math cimport log as natural_log

cdef struct Arcs:  # by the node at one end
    const int32_t* starts
    const int32_t* others  # the node at the other end
    const float* weights

# A path may jump to any node at this cost. That keeps every sum clear of zero and of denormals.
cdef float LEAK = 1e-10


cdef Arcs unpack_arcs(arcs) except *:
    return Arcs(
        <const int32_t*>address(arcs.starts),
        <const int32_t*>address(arcs.others),
        <const float*>address(arcs.weights),
    )


cdef inline vf along_arcs(Arcs arcs, Py_ssize_t node, const vf* values) noexcept nogil:
    cdef vf total = splat_f(0)
    cdef Py_ssize_t arc
    for arc in range(arcs.starts[node], arcs.starts[node + 1]):
        total += values[arcs.others[arc]] * arcs.weights[arc]
    return total


def state_posteriors(graph, float[:, ::1] likelihoods, double[::1] log_totals):
    """Replace the (classes, frames) likelihoods with posteriors, and fill in each string's ln sum.

    Frame t of string s is the column t * strings + s.
    """
    cdef const int32_t[::1] classes = graph.classes
    cdef const float[::1] first = graph.first_probabilities
    cdef Arcs into = unpack_arcs(graph.into), out_of = unpack_arcs(graph.out_of)
    cdef Py_ssize_t nodes = classes.shape[0], rows = likelihoods.shape[0]
    cdef Py_ssize_t strings = log_totals.shape[0], length = likelihoods.shape[1] // strings
    cdef Py_ssize_t stride = likelihoods.shape[1] // FLOATS, step = strings // FLOATS
    cdef Py_ssize_t part, t, node, row, lane
    cdef vf* matrix = as_vectors(likelihoods)
    cdef Scratch room = Scratch((length + 2) * nodes + 2 * rows + length)
    cdef vf* alphas = <vf*>room.vectors  # each frame's sum to its entry in totals
    cdef vf* betas = alphas + length * nodes
    cdef vf* later = betas + nodes
    cdef vf* emissions = later + nodes
    cdef vf* posteriors = emissions + rows
    cdef vf* totals = posteriors + rows
    cdef vf* alpha
    cdef vf gain, total, leaked, beta
    if strings % FLOATS or length * strings != likelihoods.shape[1]:
        raise ValueError("expected whole vectors of strings")

    with nogil:
        for part in range(step):
            gain = splat_f(0)
            for t in range(length):
                for row in range(rows):
                    emissions[row] = matrix[row * stride + t * step + part]
                alpha, total = alphas + t * nodes, splat_f(0)
                for node in range(nodes):
                    if t:
                        alpha[node] = along_arcs(into, node, alpha - nodes) * gain + LEAK
                    else:
                        alpha[node] = splat_f(first[node])
                    alpha[node] *= emissions[classes[node]]
                    total += alpha[node]
                totals[t], gain = total, splat_f(1) / total

            for lane in range(FLOATS):
                log_totals[part * FLOATS + lane] = 0
                for t in range(length):
                    log_totals[part * FLOATS + lane] += natural_log((<float*>(totals + t))[lane])

            # later holds the next frame's beta times its emission, over that frame's total.
            leaked = splat_f(0)
            for t in range(length - 1, -1, -1):
                gain, total = splat_f(1) / totals[t], splat_f(0)
                for row in range(rows):
                    emissions[row] = matrix[row * stride + t * step + part] * gain
                    posteriors[row] = splat_f(0)
                for node in range(nodes):
                    beta = splat_f(1)
                    if t < length - 1:
                        beta = along_arcs(out_of, node, later) + leaked
                    posteriors[classes[node]] += alphas[t * nodes + node] * beta
                    betas[node] = beta * emissions[classes[node]]
                    total += betas[node]
                for row in range(rows):
                    matrix[row * stride + t * step + part] = posteriors[row] * gain
                betas, later, leaked = later, betas, total * LEAK
