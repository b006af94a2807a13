# From the pairwise margins of LANES frames to one log score for each class, in float64.
# Equation numbers are those of Solera-Urena et al.; see docs/methods.md.
# Pairs run (0,1), (0,2) ... (k-2,k-1), and a positive margin favours the first class.

cdef enum RuleType:
    WU_EXACT, WU_LIBSVM, CHAIN, PRODUCT, MARGIN_SUM, SOFTMAX

cdef struct Rule:
    RuleType type
    int classes
    const double* slopes  # (pairs,) A of r_ij = 1 / (1 + exp(A f_ij + B))
    const double* intercepts  # (pairs,) B
    double scale  # of the margin sums
    double tolerance  # of the exact solver's check
    # Scratch
    int size  # classes + 1, rounded up to whole blocks
    int stride  # of the matrix; odd, so that rows fall in different cache sets
    vd* margins  # (pairs,) the input
    float* first  # (pairs, LANES) r_ij
    float* second  # (pairs, LANES) r_ji
    vd* matrix  # (size, stride)
    vd* diagonal  # (size,) Q_ii
    vd* work  # (size,)
    vd* scores  # (size,) the result


cdef Scratch unpack_rule(packed, Rule* rule):
    rule.type = {
        "exact": WU_EXACT, "libsvm": WU_LIBSVM, "chain": CHAIN, "product": PRODUCT,
        "sum": MARGIN_SUM, "softmax": SOFTMAX,
    }[packed.type]
    rule.classes = packed.classes
    rule.slopes = <const double*>address(packed.slopes)
    rule.intercepts = <const double*>address(packed.intercepts)
    rule.scale = packed.scale
    rule.tolerance = packed.tolerance
    rule.size = (rule.classes + BLOCK) // BLOCK * BLOCK
    rule.stride = rule.size | 1
    cdef size_t pairs = len(packed.slopes), halves = (pairs + 1) // 2
    cdef Scratch room = Scratch(pairs + 2 * halves + <size_t>rule.size * (rule.stride + 3))
    rule.margins = room.vectors
    rule.first = <float*>(rule.margins + pairs)
    rule.second = <float*>(rule.margins + pairs + halves)
    rule.diagonal = rule.margins + pairs + 2 * halves
    rule.work = rule.diagonal + rule.size
    rule.scores = rule.work + rule.size
    rule.matrix = rule.scores + rule.size
    return room


cdef inline void fill(vd* vectors, Py_ssize_t count, double value) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        vectors[i] = splat_d(value)


cdef void apply_sigmoids(Rule* rule) noexcept nogil:
    """Eq. 13, clamped to [1e-7, 1 - 1e-7] as in LIBSVM.

    Float32 keeps seven digits of both r_ij and r_ji, because the smaller of the two is
    computed as its own sigmoid and never as 1 - r.
    """
    cdef Py_ssize_t pair, pairs = rule.classes * (rule.classes - 1) // 2
    cdef vf* first = <vf*>rule.first
    cdef vf* second = <vf*>rule.second
    cdef const vd* margins = rule.margins
    cdef const double* slopes = rule.slopes
    cdef const double* intercepts = rule.intercepts
    cdef vf t, small, zero = splat_f(0), one = splat_f(1), gain = splat_f(<float>EXP2_GAIN)
    first[(pairs - 1) // 2] = zero  # an odd number of pairs leaves half a vector over
    for pair in range(pairs):
        narrow(margins[pair] * slopes[pair] + intercepts[pair], <float*>first + pair * LANES)
    for pair in range((pairs + 1) // 2):
        t = first[pair]
        small = gained_exp2(max_f(-t, t) * splat_f(<float>-M_LOG2E))
        small = max_f(splat_f(1e-7), small / (gain + small))
        first[pair] = if_above_f(t, zero, small, one - small)
        second[pair] = if_above_f(t, zero, one - small, small)


cdef void build_q(Rule* rule, double offset) noexcept nogil:
    """The lower triangle of Q + offset, where Q_ii = sum_j r_ji^2 and Q_ij = -r_ij r_ji."""
    cdef Py_ssize_t i, j, pair = 0, stride = rule.stride, k = rule.classes
    cdef vd total, r_ij, r_ji
    cdef vd* matrix = rule.matrix
    cdef vd* diagonal = rule.diagonal
    cdef const float* first = rule.first
    cdef const float* second = rule.second
    fill(diagonal, k, 0)
    for i in range(k):
        total = diagonal[i]
        for j in range(i + 1, k):
            r_ij, r_ji = widen(first + pair * LANES), widen(second + pair * LANES)
            total += r_ji * r_ji
            diagonal[j] += r_ij * r_ij
            matrix[j * stride + i] = offset - r_ij * r_ji
            pair += 1
        diagonal[i] = total
        matrix[i * stride + i] = total + offset


cdef vd multiply_q(const Rule* rule, const vd* p, vd* product) noexcept nogil:
    """Set product = Qp, straight from the r_ij, and return p'Qp."""
    cdef Py_ssize_t i, j, pair = 0, k = rule.classes
    cdef vd r_ij, r_ji, p_i, imbalance, total, objective = splat_d(0)
    cdef const float* first = rule.first
    cdef const float* second = rule.second
    fill(product, k, 0)
    for i in range(k):
        total, p_i = product[i], p[i]
        for j in range(i + 1, k):
            r_ij, r_ji = widen(first + pair * LANES), widen(second + pair * LANES)
            imbalance = r_ji * p_i - r_ij * p[j]
            total += r_ji * imbalance
            product[j] -= r_ij * imbalance
            pair += 1
        product[i] = total
        objective += p[i] * total
    return objective


cdef void factorise(vd* matrix, Py_ssize_t size, Py_ssize_t stride) noexcept nogil:
    """Cholesky in place, a block of registers at a time. The diagonal is left inverted."""
    cdef vd sums[BLOCK][BLOCK]
    cdef vd* rows
    cdef vd* above
    cdef Py_ssize_t block_row, block_column, left, inner, a, b
    for block_row in range(size // BLOCK):
        rows = matrix + block_row * BLOCK * stride
        for block_column in range(block_row + 1):
            left = block_column * BLOCK
            above = matrix + left * stride
            for a in range(BLOCK):
                for b in range(BLOCK):
                    if block_column < block_row or b <= a:
                        sums[a][b] = rows[a * stride + left + b]
                    else:
                        sums[a][b] = splat_d(0)
            for inner in range(left):
                for a in range(BLOCK):
                    for b in range(BLOCK):
                        sums[a][b] -= rows[a * stride + inner] * above[b * stride + inner]
            for b in range(BLOCK):
                for a in range(BLOCK):
                    if block_column == block_row and a < b:
                        continue
                    for inner in range(b):
                        sums[a][b] -= sums[a][inner] * above[b * stride + left + inner]
                    if block_column == block_row and a == b:
                        sums[a][b] = splat_d(1) / sqrt_d(sums[a][b])
                    else:
                        sums[a][b] *= above[b * stride + left + b]
                    rows[a * stride + left + b] = sums[a][b]


cdef vd solve_exactly(Rule* rule) noexcept nogil:
    """Eq. 15: minimise p'Qp on the simplex. Returns 1 in the lanes that fail the check.

    Wu, Lin and Weng (2004) show that p >= 0 holds by itself, so p is proportional to
    (Q + 11')^-1 1. At the optimum every (Qp)_i equals p'Qp, which is the check.
    """
    cdef Py_ssize_t i, j, k = rule.classes, stride = rule.stride
    cdef vd* matrix = rule.matrix
    cdef vd* p = rule.scores
    cdef vd* y = matrix + k * stride
    cdef vd solved, objective, allowed
    cdef vd total = splat_d(0), failed = splat_d(0), one = splat_d(1)
    build_q(rule, 1)
    # The right-hand side rides along as row k, so factorising also solves L y = 1.
    # As y'y < 1, a diagonal of 2 keeps that row and the padding positive definite.
    for i in range(k, rule.size):
        fill(matrix + i * stride, i, 1 if i == k else 0)
        matrix[i * stride + i] = splat_d(2)
    factorise(matrix, rule.size, stride)
    for i in range(k - 1, -1, -1):
        solved = y[i] * matrix[i * stride + i]
        p[i], total = solved, total + solved
        for j in range(i):
            y[j] -= solved * matrix[i * stride + j]
    total = splat_d(1) / total
    for i in range(k):
        p[i] *= total
    objective = multiply_q(rule, p, rule.work)
    for i in range(k):
        # Relative to Q_ii p_i, so that small posteriors are judged in logs too.
        allowed = rule.tolerance * (rule.diagonal[i] * p[i] + 1e-8)
        failed = if_above(allowed, abs_d(rule.work[i] - objective), failed, one)
        failed = if_above(p[i], splat_d(0), failed, one)
        p[i] = -max_d(splat_d(0), -log_d(p[i]))
    return failed


cdef void iterate_like_libsvm(Rule* rule) noexcept nogil:
    """Eq. 15 by LIBSVM's sweeps from p = 1/k, until max |(Qp)_t - p'Qp| < 0.005/k."""
    cdef Py_ssize_t _sweep, t, j, k = rule.classes, stride = rule.stride
    cdef vd* p = rule.scores
    cdef vd* qp = rule.work
    cdef vd objective, error, step, shrink, running = splat_d(1), zero = splat_d(0)
    cdef double any_running
    build_q(rule, 0)
    fill(p, k, 1.0 / k)
    if k == 2:
        p[0], p[1], running = widen(rule.first), widen(rule.second), zero
    for _sweep in range(max(100, k)):
        objective, error, any_running = multiply_q(rule, p, qp), zero, 0
        for t in range(k):
            error = max_d(error, abs_d(qp[t] - objective))
        running = if_above(splat_d(0.005 / k), error, zero, running)
        for t in range(LANES):
            any_running += lanes(&running)[t]
        if not any_running:
            break
        for t in range(k):
            # A lane that has stopped takes steps of zero, which leave it exactly as it is.
            step = running * (objective - qp[t]) / rule.diagonal[t]
            shrink = splat_d(1) / (1.0 + step)
            p[t] += step
            objective += step * (step * rule.diagonal[t] + 2.0 * qp[t])
            objective *= shrink * shrink
            for j in range(k):
                qp[j] = (qp[j] + step * rule.matrix[max(t, j) * stride + min(t, j)]) * shrink
                p[j] *= shrink
    for t in range(k):
        p[t] = log_d(p[t])


cdef void couple_by_chain(Rule* rule) noexcept nogil:
    """Eq. 14 with every class paired to the vote winner w: p_i / p_w = r_iw / r_wi."""
    cdef Py_ssize_t i, j, lane, winner, pair = 0, k = rule.classes
    cdef vd* votes = rule.work
    cdef vd won
    cdef double odds
    fill(votes, k, 0)
    for i in range(k):
        for j in range(i + 1, k):
            won = if_above(rule.margins[pair], splat_d(0), splat_d(1), splat_d(0))
            votes[i] += won
            votes[j] += 1.0 - won
            pair += 1
    fill(rule.scores, k, 1)
    for lane in range(LANES):
        winner = 0
        for i in range(1, k):
            if lanes(votes + i)[lane] > lanes(votes + winner)[lane]:
                winner = i
        for i in range(k):
            if i != winner:
                j = min(i, winner)
                pair = j * (2 * k - j - 1) // 2 + max(i, winner) - j - 1
                odds = <double>rule.first[pair * LANES + lane] / rule.second[pair * LANES + lane]
                lanes(rule.scores + i)[lane] = odds if i < winner else 1 / odds
    for i in range(k):
        rule.scores[i] = log_d(rule.scores[i])


cdef void couple_by_product(Rule* rule) noexcept nogil:
    """Eq. 16, in logs."""
    cdef Py_ssize_t i, j, pair = 0
    fill(rule.scores, rule.classes, 0)
    for i in range(rule.classes):
        for j in range(i + 1, rule.classes):
            rule.scores[i] += log_d(widen(rule.first + pair * LANES))
            rule.scores[j] += log_d(widen(rule.second + pair * LANES))
            pair += 1


cdef void sum_margins(Rule* rule) noexcept nogil:
    """Eqs. 17 to 19: scale times sum_j f_ij, where f_ji = -f_ij."""
    cdef Py_ssize_t i, j, pair = 0
    cdef vd total
    fill(rule.scores, rule.classes, 0)
    for i in range(rule.classes):
        total = rule.scores[i]
        for j in range(i + 1, rule.classes):
            total += rule.margins[pair]
            rule.scores[j] -= rule.margins[pair]
            pair += 1
        rule.scores[i] = total * rule.scale


cdef vd apply_rule(Rule* rule) noexcept nogil:
    """Fill rule.scores from rule.margins. Returns 1 in the lanes that need another solver."""
    cdef vd failed = splat_d(0)
    if rule.type == MARGIN_SUM or rule.type == SOFTMAX:
        sum_margins(rule)
    else:
        apply_sigmoids(rule)
    if rule.type == WU_EXACT:
        failed = solve_exactly(rule)
    elif rule.type == WU_LIBSVM:
        iterate_like_libsvm(rule)
    elif rule.type == CHAIN:
        couple_by_chain(rule)
    elif rule.type == PRODUCT:
        couple_by_product(rule)
    if rule.type != MARGIN_SUM and rule.type != WU_EXACT:
        normalise_logs(rule.scores, rule.classes)
    return failed
