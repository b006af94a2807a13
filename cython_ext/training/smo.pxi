# One two-class SVM, by SMO with second-order selection (Fan, Chen and Lin, 2005).
#
# With w_n = y_n alpha_n: maximise y.w - w'Kw / 2, where sum w = 0 and 0 <= y_n w_n <= C_n.
# The gradient is g = y - Kw. A step moves weight from sample j to sample i. The search stops
# when max g over the weights that can rise, less min g over those that can fall, is within
# the tolerance, as in LIBSVM. A sample with C_n = 0 is held out: it never moves, but its
# gradient is kept up, so its margin costs nothing more.
#
# Weights are float64 and the gradient float32. Its rounding errors add up like a random walk,
# to about 1e-4 in a million steps, which is well inside the tolerance.

cdef float LEAST_CURVATURE = 1e-12  # for twin samples


cdef struct Best:
    # A running maximum and its place, lane by lane. Places are negated: see winner.
    vf value
    vf place


cdef inline void offer(Best* best, vf value, vf place) noexcept nogil:
    best.place = if_above_f(value, best.value, place, best.place)
    best.value = max_f(best.value, value)


cdef inline Py_ssize_t winner(const Best* best, float* top) noexcept nogil:
    """Of two searches. Ties go to the first sample, so that the vector width settles nothing."""
    top[0] = largest_lane(max_f(best[0].value, best[1].value))
    cdef vf level = splat_f(top[0]), nowhere = splat_f(-INFINITY)
    cdef vf even = if_above_f(level, best[0].value, nowhere, best[0].place)
    cdef vf odd = if_above_f(level, best[1].value, nowhere, best[1].place)
    return <Py_ssize_t>-largest_lane(max_f(even, odd))


cdef class Smo:
    """``start``, call ``run`` until it is done, then ``finish``. A new start keeps the cache.

    float32 numbers the samples, so there may be at most 2^24.
    """

    cdef Rows rows
    cdef object keep_alive
    cdef const double[::1] signs, costs
    cdef double* weights
    cdef float* gradient
    cdef float* diagonal
    cdef float* places  # -n
    cdef float* rise_bar  # 0 where the weight can rise, else -inf
    cdef float* fall_bar  # 0 where it can fall, else -inf
    cdef Py_ssize_t riser  # the steepest sample that can rise
    cdef float steepest  # its gradient

    def __cinit__(
        self, frames, chosen, const double[::1] signs, bint linear, double gamma, cache
    ):
        """The samples are rows ``chosen`` of ``frames``, each with a sign of 1 or -1."""
        self.rows.linear, self.rows.scale, self.signs = linear, -gamma * M_LOG2E, signs
        cdef Scratch rows_room = make_rows(&self.rows, frames, chosen, cache)
        cdef Py_ssize_t n, padded = self.rows.padded
        cdef Scratch room = Scratch(7 * padded // FLOAT_LANES)
        self.keep_alive = (rows_room, room, cache)
        self.weights = lanes(room.vectors)
        self.gradient = <float*>(self.weights + padded)
        self.diagonal = self.gradient + padded
        self.places = self.diagonal + padded
        self.rise_bar = self.places + padded
        self.fall_bar = self.rise_bar + padded
        for n in range(padded):
            self.diagonal[n], self.places[n], self.gradient[n] = self_kernel(&self.rows, n), -n, 0
            self.rise_bar[n] = self.fall_bar[n] = -INFINITY

    def start(self, const double[::1] costs):
        cdef Py_ssize_t n
        self.costs, self.riser, self.steepest = costs, 0, -INFINITY
        for n in range(self.rows.count):
            self.gradient[n] = self.signs[n]
            self.set_weight(n, 0)
            if self.gradient[n] + self.rise_bar[n] > self.steepest:
                self.riser, self.steepest = n, self.gradient[n]

    def run(self, Py_ssize_t steps, double tolerance):
        """Take up to ``steps`` steps. True once the optimum is reached."""
        cdef bint done = False
        with nogil:
            while steps and not done:
                done = not self.step(tolerance)
                steps -= 1
        return done

    def finish(self, double[::1] weights, double[::1] margins):
        """Fill in each sample's weight and margin. Return the bias and the dual objective."""
        cdef Py_ssize_t n, free = 0
        cdef double bias = 0, objective = 0, low = -INFINITY, high = INFINITY
        cdef bint is_free
        for n in range(self.rows.count):
            low = max(low, self.gradient[n] + self.rise_bar[n])
            high = min(high, self.gradient[n] - self.fall_bar[n])
            is_free = self.rise_bar[n] + self.fall_bar[n] == 0
            bias += is_free * self.gradient[n]
            free += is_free
            objective += self.weights[n] * (self.signs[n] + self.gradient[n]) / 2
        bias = bias / free if free else (low + high) / 2
        for n in range(self.rows.count):
            weights[n] = self.weights[n]
            margins[n] = self.signs[n] - self.gradient[n] + bias
        return bias, objective

    cdef inline double ceiling(self, Py_ssize_t n) noexcept nogil:
        return self.costs[n] if self.signs[n] > 0 else 0

    cdef inline double floor(self, Py_ssize_t n) noexcept nogil:
        return self.ceiling(n) - self.costs[n]

    cdef inline void set_weight(self, Py_ssize_t n, double weight) noexcept nogil:
        self.weights[n] = weight
        self.rise_bar[n] = 0 if weight < self.ceiling(n) else -INFINITY
        self.fall_bar[n] = 0 if weight > self.floor(n) else -INFINITY

    cdef bint step(self, double tolerance) noexcept nogil:
        """False if there is nothing left to gain."""
        cdef Py_ssize_t i = self.riser
        cdef const float* row_i = self.row(i, 1)
        cdef Py_ssize_t j = self.choose_faller(row_i, tolerance)
        if j < 0:
            return False
        cdef double curvature = <double>self.diagonal[i] + self.diagonal[j] - 2.0 * row_i[j]
        cdef double up = self.ceiling(i) - self.weights[i], down = self.weights[j] - self.floor(j)
        cdef double slope = <double>self.steepest - self.gradient[j]
        cdef double move = min(up, down, slope / max(curvature, LEAST_CURVATURE))
        self.set_weight(i, self.ceiling(i) if move == up else self.weights[i] + move)
        self.set_weight(j, self.floor(j) if move == down else self.weights[j] - move)
        self.move_gradient(row_i, self.row(j, -1), move)
        return True

    cdef inline const float* row(self, Py_ssize_t sample, float direction) noexcept nogil:
        if self.rows.slot_of[sample] < 0:
            compute_rows(&self.rows, sample, self.likely_next(sample, direction))
        return cached_row(&self.rows, sample)

    cdef Py_ssize_t likely_next(self, Py_ssize_t sample, float direction) noexcept nogil:
        """The steepest other sample, rising (1) or falling (-1), whose row is not in the cache."""
        cdef const vf* bar = <const vf*>(self.rise_bar if direction > 0 else self.fall_bar)
        cdef const vf* cached_bar = <const vf*>self.rows.cached_bar
        cdef const vf* gradient = <const vf*>self.gradient
        cdef const vf* places = <const vf*>self.places
        cdef Best[2] best  # two in turn, so that neither waits for itself
        cdef Py_ssize_t pair, side, v
        cdef float top
        self.rows.cached_bar[sample] = -INFINITY
        best[0] = best[1] = Best(splat_f(-INFINITY), splat_f(0))
        for pair in range(self.rows.padded // (2 * FLOAT_LANES)):
            for side in range(2):
                v = 2 * pair + side
                offer(best + side, direction * gradient[v] + (bar[v] + cached_bar[v]), places[v])
        v = winner(best, &top)
        return v if top > -INFINITY else sample

    cdef Py_ssize_t choose_faller(self, const float* row, double tolerance) noexcept nogil:
        """The partner that gains most, slope^2 / curvature, or -1 at the optimum."""
        cdef const vf* gradient = <const vf*>self.gradient
        cdef const vf* diagonal = <const vf*>self.diagonal
        cdef const vf* places = <const vf*>self.places
        cdef const vf* bar = <const vf*>self.fall_bar
        cdef Best[2] best
        cdef vf slope, curvature, zero = splat_f(0), widest = zero, two = splat_f(2)
        cdef vf least = splat_f(LEAST_CURVATURE)
        cdef float gain, steepest = self.steepest, own = self.diagonal[self.riser]
        cdef Py_ssize_t pair, side, v
        best[0] = best[1] = Best(zero, zero)
        for pair in range(self.rows.padded // (2 * FLOAT_LANES)):
            for side in range(2):
                v = 2 * pair + side
                slope = max_f(zero, steepest - gradient[v] + bar[v])
                curvature = max_f(least, own + diagonal[v] - two * (<const vf*>row)[v])
                offer(best + side, slope * slope / curvature, places[v])
                widest = max_f(widest, slope)
        v = winner(best, &gain)
        return v if gain > 0 and largest_lane(widest) >= tolerance else -1

    cdef void move_gradient(
        self, const float* row_i, const float* row_j, float move
    ) noexcept nogil:
        """Also finds the next riser."""
        cdef vf* gradient = <vf*>self.gradient
        cdef const vf* places = <const vf*>self.places
        cdef const vf* bar = <const vf*>self.rise_bar
        cdef Best[2] best
        cdef Py_ssize_t pair, side, v
        best[0] = best[1] = Best(splat_f(-INFINITY), splat_f(0))
        for pair in range(self.rows.padded // (2 * FLOAT_LANES)):
            for side in range(2):
                v = 2 * pair + side
                gradient[v] -= move * ((<const vf*>row_i)[v] - (<const vf*>row_j)[v])
                offer(best + side, gradient[v] + bar[v], places[v])
        self.riser = winner(best, &self.steepest)
