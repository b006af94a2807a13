# One two-class SVM, by SMO with second-order selection (Fan, Chen and Lin, 2005).
#
# With w_n = y_n alpha_n: maximise y.w - w'Kw / 2, where sum w = 0 and 0 <= y_n w_n <= C_n.
# The gradient is g = y - Kw. A step moves weight from sample j to sample i. The search stops
# when max g over the weights that can rise, less min g over those that can fall, is within
# the tolerance, as in LIBSVM. A sample with C_n = 0 is held out: it never moves, but its
# gradient is kept up, so its margin costs nothing more.

from libc.math cimport INFINITY

cdef double LEAST_CURVATURE = 1e-12  # for twin samples


cdef struct Best:
    # A running maximum and its place, lane by lane.
    vd value
    vd place


cdef inline void offer(Best* best, vd value, vd place) noexcept nogil:
    best.place = if_above(value, best.value, place, best.place)
    best.value = max_d(best.value, value)


cdef inline Py_ssize_t winner(Best even, Best odd, double* value) noexcept nogil:
    """Ties go to the lowest place, so that the vector width does not settle them."""
    cdef vd[2] values = [even.value, odd.value]
    cdef vd[2] places = [even.place, odd.place]
    cdef Py_ssize_t lane
    cdef double place = 0
    value[0] = -INFINITY
    for lane in range(2 * LANES):
        if lanes(values)[lane] > value[0] or (
            lanes(values)[lane] == value[0] and lanes(places)[lane] < place
        ):
            value[0], place = lanes(values)[lane], lanes(places)[lane]
    return <Py_ssize_t>place


cdef inline vd first_places() noexcept nogil:
    cdef vd places
    cdef int lane
    for lane in range(LANES):
        lanes(&places)[lane] = lane
    return places


cdef class Smo:
    """``start``, call ``run`` until it is done, then ``finish``. A new start keeps the cache."""

    cdef Rows rows
    cdef object keep_alive
    cdef const double[::1] signs, costs
    cdef double* weights
    cdef double* gradient
    cdef double* diagonal
    cdef double* rise_bar  # 0 where the weight can rise, else -inf
    cdef double* fall_bar  # 0 where it can fall, else -inf
    cdef Py_ssize_t riser  # the steepest sample that can rise
    cdef double steepest  # its gradient

    def __cinit__(
        self, frames, chosen, const double[::1] signs, bint linear, double gamma, cache
    ):
        """The samples are rows ``chosen`` of ``frames``, each with a sign of 1 or -1."""
        self.rows.linear, self.rows.scale, self.signs = linear, -gamma * M_LOG2E, signs
        cdef Scratch rows_room = make_rows(&self.rows, frames, chosen, cache)
        cdef Py_ssize_t n, padded = self.rows.padded
        cdef Scratch room = Scratch(5 * padded // LANES)
        self.keep_alive = (rows_room, room, cache)
        self.weights = lanes(room.vectors)
        self.gradient = self.weights + padded
        self.diagonal = self.gradient + padded
        self.rise_bar = self.diagonal + padded
        self.fall_bar = self.rise_bar + padded
        for n in range(padded):
            self.diagonal[n] = self_kernel(&self.rows, n)
            self.gradient[n] = 0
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
        for n in range(self.rows.count):
            low = max(low, self.gradient[n] + self.rise_bar[n])
            high = min(high, self.gradient[n] - self.fall_bar[n])
            if self.rise_bar[n] == 0 and self.fall_bar[n] == 0:
                bias += self.gradient[n]
                free += 1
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
        cdef const float* row_i = kernel_row(&self.rows, i)
        cdef Py_ssize_t j = self.choose_faller(row_i, tolerance)
        if j < 0:
            return False
        cdef double curvature = self.diagonal[i] + self.diagonal[j] - 2.0 * row_i[j]
        cdef double up = self.ceiling(i) - self.weights[i], down = self.weights[j] - self.floor(j)
        cdef double move = min(
            up, down, (self.steepest - self.gradient[j]) / max(curvature, LEAST_CURVATURE)
        )
        self.set_weight(i, self.ceiling(i) if move == up else self.weights[i] + move)
        self.set_weight(j, self.floor(j) if move == down else self.weights[j] - move)
        self.move_gradient(row_i, kernel_row(&self.rows, j), move)
        return True

    cdef Py_ssize_t choose_faller(self, const float* row, double tolerance) noexcept nogil:
        """The partner that gains most, slope^2 / curvature, or -1 at the optimum."""
        cdef const vd* gradient = <const vd*>self.gradient
        cdef const vd* diagonal = <const vd*>self.diagonal
        cdef const vd* bar = <const vd*>self.fall_bar
        cdef Best[2] best  # two in turn, so that neither waits for itself
        cdef vd slope, curvature, zero = splat_d(0), place = first_places()
        cdef vd widest = zero, least = splat_d(LEAST_CURVATURE)
        cdef double gain, steepest = self.steepest, own = self.diagonal[self.riser]
        cdef Py_ssize_t pair, side, v
        best[0] = best[1] = Best(zero, zero)
        for pair in range(self.rows.padded // (2 * LANES)):
            for side in range(2):
                v = 2 * pair + side
                slope = max_d(zero, steepest - gradient[v] + bar[v])
                curvature = max_d(least, own + diagonal[v] - 2.0 * widen(row + v * LANES))
                offer(best + side, slope * slope / curvature, place)
                widest = max_d(widest, slope)
                place += <double>LANES
        winner(Best(widest, zero), Best(zero, zero), &gain)
        return winner(best[0], best[1], &gain) if gain >= tolerance else -1

    cdef void move_gradient(
        self, const float* row_i, const float* row_j, double move
    ) noexcept nogil:
        """Also finds the next riser."""
        cdef vd* gradient = <vd*>self.gradient
        cdef const vd* bar = <const vd*>self.rise_bar
        cdef Best[2] best
        cdef vd place = first_places()
        cdef Py_ssize_t pair, side, v
        best[0] = best[1] = Best(splat_d(-INFINITY), splat_d(0))
        for pair in range(self.rows.padded // (2 * LANES)):
            for side in range(2):
                v = 2 * pair + side
                gradient[v] -= move * (widen(row_i + v * LANES) - widen(row_j + v * LANES))
                offer(best + side, gradient[v] + bar[v], place)
                place += <double>LANES
        self.riser = winner(best[0], best[1], &self.steepest)
