# From the margins of LANES frames to one log score for each class, in float64.
# Equation numbers are those of Solera-Urena et al.; see docs/methods.md.
# Pairs run (0,1), (0,2) ... (k-2,k-1), and a positive margin favours the first class.
# The OWN_ rules are for machines with one output for each class.

cdef double LOG2_CLAMP_ODDS = -23.25349652  # log2(1e-7 / (1 - 1e-7))

cdef enum RuleType:
    WU_EXACT, WU_LIBSVM, CHAIN, PRODUCT, MARGIN_SUM, SOFTMAX
    OWN_MARGIN, OWN_SOFTMAX, OWN_SIGMOID

cdef struct Rule:
    RuleType type
    int classes
    const double* slopes  # (outputs,) A of r_ij = 1 / (1 + exp(A f_ij + B))
    const double* intercepts  # (outputs,) B
    double scale  # of the margin sums
    double tolerance  # of the exact solver's check
    # Scratch
    int size  # classes + 1, rounded up to whole blocks
    int stride  # of the matrix; odd, so that rows fall in different cache sets
    float* smaller  # (pairs, LANES): r_ij where that is below one half, else -r_ji
    vd* matrix  # (size, stride)
    vd* diagonal  # (size,) Q_ii
    vd* work  # (size,)
    vd* scores  # (size,) the result


cdef Scratch unpack_rule(packed, Rule* rule):
    rule.type = {
        "exact": WU_EXACT, "libsvm": WU_LIBSVM, "chain": CHAIN, "product": PRODUCT,
        "sum": MARGIN_SUM, "softmax": SOFTMAX,
        "own sum": OWN_MARGIN, "own softmax": OWN_SOFTMAX, "own sigmoid": OWN_SIGMOID,
    }[packed.type]
    rule.classes = packed.classes
    rule.slopes = <const double*>address(packed.slopes)
    rule.intercepts = <const double*>address(packed.intercepts)
    rule.scale = packed.scale
    rule.tolerance = packed.tolerance
    rule.size = (rule.classes + BLOCK) // BLOCK * BLOCK
    rule.stride = rule.size | 1
    cdef size_t halves = (len(packed.slopes) + 1) // 2
    cdef Scratch room = Scratch(halves + <size_t>rule.size * (rule.stride + 3))
    rule.smaller = <float*>room.vectors
    rule.diagonal = room.vectors + halves
    rule.work = rule.diagonal + rule.size
    rule.scores = rule.work + rule.size
    rule.matrix = rule.scores + rule.size
    return room


cdef inline void fill(vd* vectors, Py_ssize_t count, double value) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        vectors[i] = splat_d(value)


cdef inline Py_ssize_t pair_number(Py_ssize_t i, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
    """For i < j."""
    return i * (2 * k - i - 1) // 2 + j - i - 1


cdef void apply_sigmoids(Rule* rule, Margins margins) noexcept nogil:
    """Eq. 13, clamped to [1e-7, 1 - 1e-7] as in LIBSVM.

    Only the smaller of r_ij and r_ji is kept, computed as its own sigmoid. So float32 holds
    seven digits of both, where 1 - r would have none left.
    """
    cdef Py_ssize_t pair, pairs = rule.classes * (rule.classes - 1) // 2
    cdef vf* smaller = <vf*>rule.smaller
    cdef const double* slopes = rule.slopes
    cdef const double* intercepts = rule.intercepts
    cdef vf t, e, zero = splat_f(0), gain = splat_f(<float>EXP2_GAIN)
    smaller[(pairs - 1) // 2] = zero  # an odd number of pairs leaves half a vector over
    for pair in range(pairs):
        narrow(
            margin(margins, pair) * slopes[pair] + intercepts[pair], <float*>smaller + pair * LANES
        )
    for pair in range((pairs + 1) // 2):
        t = smaller[pair]
        # With e = exp(-|t|), r = e / (1 + e). The clamp comes first, off the division's path.
        e = gained_exp2(max_f(splat_f(<float>LOG2_CLAMP_ODDS), abs_f(t) * splat_f(<float>-M_LOG2E)))
        smaller[pair] = if_above_f(t, zero, e, -e) / (gain + e)


cdef inline void both_sides(
    const float* smaller, Py_ssize_t pair, vd* r_ij, vd* r_ji
) noexcept nogil:
    cdef vd r = widen(smaller + pair * LANES)
    r_ij[0] = if_above(r, splat_d(0), r, 1.0 + r)
    r_ji[0] = 1.0 - r_ij[0]  # in float64 this leaves nine digits


cdef void sum_diagonal(Rule* rule) noexcept nogil:
    """Q_ii = sum_j r_ji^2."""
    cdef Py_ssize_t i, j, pair = 0, k = rule.classes
    cdef vd r_ij, r_ji, total, other  # two sums in turn, so that neither waits for itself
    cdef vd* diagonal = rule.diagonal
    cdef const float* smaller = rule.smaller
    fill(diagonal, k, 0)
    for i in range(k):
        total, other = diagonal[i], splat_d(0)
        for j in range(i + 1, k):
            both_sides(smaller, pair, &r_ij, &r_ji)
            total, other = other, total + r_ji * r_ji
            diagonal[j] += r_ij * r_ij
            pair += 1
        diagonal[i] = total + other


cdef void fill_row(Rule* rule, Py_ssize_t i, double offset) noexcept nogil:
    """Row i of Q + offset, up to the diagonal. Q_ij = -r_ij r_ji."""
    cdef Py_ssize_t j, pair = i - 1, k = rule.classes
    cdef vd* row = rule.matrix + i * rule.stride
    cdef const float* smaller = rule.smaller
    cdef vd r
    for j in range(i):
        r = widen(smaller + pair * LANES)
        row[j] = (r * r + offset) - abs_d(r)
        pair += k - j - 2
    row[i] = rule.diagonal[i] + offset


cdef vd multiply_q(const Rule* rule, const vd* p, vd* product) noexcept nogil:
    """Set product = Qp, straight from the r_ij, and return p'Qp."""
    cdef Py_ssize_t i, j, pair = 0, k = rule.classes
    cdef vd r_ij, r_ji, p_i, imbalance, total, other, objective = splat_d(0)
    cdef const float* smaller = rule.smaller
    fill(product, k, 0)
    for i in range(k):
        total, other, p_i = product[i], splat_d(0), p[i]
        for j in range(i + 1, k):
            both_sides(smaller, pair, &r_ij, &r_ji)
            imbalance = r_ji * p_i - r_ij * p[j]
            total, other = other, total + r_ji * imbalance
            product[j] -= r_ij * imbalance
            pair += 1
        product[i] = total + other
        objective += p_i * product[i]
    return objective


cdef inline void factorise_block(
    vd* rows, const vd* above, Py_ssize_t left, Py_ssize_t stride, bint on_diagonal
) noexcept nogil:
    """One block of a Cholesky factor, in place. The diagonal is left inverted.

    The block starts at column ``left`` of ``rows``; ``above`` is row ``left``.
    """
    cdef vd sums[BLOCK][BLOCK]
    cdef Py_ssize_t inner, a, b
    for a in range(BLOCK):
        for b in range(BLOCK):
            sums[a][b] = splat_d(0) if on_diagonal and a < b else rows[a * stride + left + b]
    for inner in range(left):
        for a in range(BLOCK):
            for b in range(BLOCK):
                sums[a][b] -= rows[a * stride + inner] * above[b * stride + inner]
    for b in range(BLOCK):
        for a in range(b if on_diagonal else 0, BLOCK):
            for inner in range(b):
                sums[a][b] -= sums[a][inner] * (
                    sums[b][inner] if on_diagonal else above[b * stride + left + inner]
                )
            if on_diagonal and a == b:
                sums[a][b] = splat_d(1) / sqrt_d(sums[a][b])
            else:
                sums[a][b] *= sums[b][b] if on_diagonal else above[b * stride + left + b]
    for a in range(BLOCK):
        for b in range(a + 1 if on_diagonal else BLOCK):
            rows[a * stride + left + b] = sums[a][b]


cdef void factorise(Rule* rule) noexcept nogil:
    """Set matrix to L, where L L' = Q + 11'. Rows are made just in time, to stay in L1.

    The right-hand side rides along as row k, which thus becomes the y of L y = 1.
    As y'y < 1, a diagonal of 2 keeps that row and the padding positive definite.
    """
    cdef Py_ssize_t i, block, left, k = rule.classes, stride = rule.stride
    cdef vd* matrix = rule.matrix
    cdef vd* rows
    for block in range(rule.size // BLOCK):
        for i in range(block * BLOCK, (block + 1) * BLOCK):
            if i < k:
                fill_row(rule, i, 1)
            else:
                fill(matrix + i * stride, i, 1 if i == k else 0)
                matrix[i * stride + i] = splat_d(2)
        rows = matrix + block * BLOCK * stride
        for left in range(block):
            factorise_block(rows, matrix + left * BLOCK * stride, left * BLOCK, stride, False)
        factorise_block(rows, rows, block * BLOCK, stride, True)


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
    sum_diagonal(rule)
    factorise(rule)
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
    sum_diagonal(rule)
    for t in range(k):
        fill_row(rule, t, 0)
    fill(p, k, 1.0 / k)
    if k == 2:
        both_sides(rule.smaller, 0, p, p + 1)
        running = zero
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


cdef void couple_by_chain(Rule* rule, Margins margins) noexcept nogil:
    """Eq. 14 with every class paired to the vote winner w: p_i / p_w = r_iw / r_wi."""
    cdef Py_ssize_t i, j, lane, winner, pair = 0, k = rule.classes
    cdef vd* votes = rule.work
    cdef vd won, r_ij, r_ji
    cdef double odds
    fill(votes, k, 0)
    for i in range(k):
        for j in range(i + 1, k):
            won = if_above(margin(margins, pair), splat_d(0), splat_d(1), splat_d(0))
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
                pair = pair_number(min(i, winner), max(i, winner), k)
                both_sides(rule.smaller, pair, &r_ij, &r_ji)
                odds = lanes(&r_ij)[lane] / lanes(&r_ji)[lane]
                lanes(rule.scores + i)[lane] = odds if i < winner else 1 / odds
    for i in range(k):
        rule.scores[i] = log_d(rule.scores[i])


cdef void couple_by_product(Rule* rule) noexcept nogil:
    """Eq. 16, in logs."""
    cdef vd r_ij, r_ji
    cdef Py_ssize_t i, j, pair = 0
    fill(rule.scores, rule.classes, 0)
    for i in range(rule.classes):
        for j in range(i + 1, rule.classes):
            both_sides(rule.smaller, pair, &r_ij, &r_ji)
            rule.scores[i] += log_d(r_ij)
            rule.scores[j] += log_d(r_ji)
            pair += 1


cdef void sum_margins(Rule* rule, Margins margins) noexcept nogil:
    """Eqs. 17 to 19: scale times sum_j f_ij, where f_ji = -f_ij."""
    cdef Py_ssize_t i, j, pair = 0
    cdef vd f, total
    fill(rule.scores, rule.classes, 0)
    for i in range(rule.classes):
        total = rule.scores[i]
        for j in range(i + 1, rule.classes):
            f = margin(margins, pair)
            total += f
            rule.scores[j] -= f
            pair += 1
        rule.scores[i] = total * rule.scale


cdef void use_own_outputs(Rule* rule, Margins margins) noexcept nogil:
    """Eq. 12's scaled output, or the log of eq. 11's sigmoid: -ln(1 + exp(A f + B))."""
    cdef Py_ssize_t i
    cdef vd t
    for i in range(rule.classes):
        if rule.type == OWN_SIGMOID:
            t = margin(margins, i) * rule.slopes[i] + rule.intercepts[i]
            rule.scores[i] = -max_d(splat_d(0), t) - log_d(1.0 + exp_d(-abs_d(t)))
        else:
            rule.scores[i] = margin(margins, i) * rule.scale


cdef vd apply_rule(Rule* rule, Margins margins) noexcept nogil:
    """Fill rule.scores. Returns 1 in the lanes that need another solver."""
    cdef vd failed = splat_d(0)
    if rule.type == MARGIN_SUM or rule.type == SOFTMAX:
        sum_margins(rule, margins)
    elif rule.type in (OWN_MARGIN, OWN_SOFTMAX, OWN_SIGMOID):
        use_own_outputs(rule, margins)
    else:
        apply_sigmoids(rule, margins)
    if rule.type == WU_EXACT:
        failed = solve_exactly(rule)
    elif rule.type == WU_LIBSVM:
        iterate_like_libsvm(rule)
    elif rule.type == CHAIN:
        couple_by_chain(rule, margins)
    elif rule.type == PRODUCT:
        couple_by_product(rule)
    if rule.type not in (MARGIN_SUM, OWN_MARGIN, WU_EXACT):
        normalise_logs(rule.scores, rule.classes)
    return failed
