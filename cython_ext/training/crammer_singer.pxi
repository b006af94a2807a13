# The multi-class SVM of Crammer and Singer (2001), by exact steps on one sample at a time.
#
# Maximise beta sum_n tau_n[y_n] - sum_nl K_nl tau_n.tau_l / 2, where tau_n <= 1_{y_n} and each
# tau_n sums to 0. The gradient downhill is F_n = sum_l K_nl tau_l - beta 1_{y_n}. A sample's
# violation is its largest F, less its smallest F among the weights that can rise.
#
# Finding the worst sample would cost more than a step. So the samples are swept in turn, and
# those step whose violation is above a bar, which falls with each sweep's worst violation.
# The search stops after a sweep in which no violation is above the tolerance.
# Each sweep has a new order, since a fixed one is far slower when samples are much alike.

from libc.stdint cimport uint64_t

cdef double BAR_SHARE = 0.25  # of the last sweep's worst violation


cdef class CrammerSinger:
    """Call ``run`` until it is done. The caller's ``weights`` and ``gradients`` hold the result."""

    cdef Rows rows
    cdef Scratch rows_room, room
    cdef object cache
    cdef const Py_ssize_t[::1] labels
    cdef double[:, ::1] weights, gradients
    cdef double* shares
    cdef Py_ssize_t* order
    cdef uint64_t random
    cdef double tolerance, bar, worst
    cdef Py_ssize_t trained, next
    cdef readonly double violation  # the worst of the last whole sweep

    def __cinit__(
        self, frames, chosen, const Py_ssize_t[::1] labels, Py_ssize_t trained, bint linear,
        double gamma, double tolerance, cache, double[:, ::1] weights, double[:, ::1] gradients,
    ):
        """The samples are rows ``chosen`` of ``frames``. All but the first ``trained`` are
        held out. ``weights`` is (samples, classes) zeros, and ``gradients`` is F, transposed.
        """
        self.rows.linear, self.rows.scale = linear, -gamma * M_LOG2E
        self.rows_room, self.cache = make_rows(&self.rows, frames, chosen, cache), cache
        self.labels, self.trained = labels, trained
        self.weights, self.gradients = weights, gradients
        self.room = Scratch((weights.shape[1] + trained) // LANES + 1)
        self.shares = lanes(self.room.vectors)
        self.order = <Py_ssize_t*>(self.shares + weights.shape[1])
        cdef Py_ssize_t sample
        for sample in range(trained):
            self.order[sample] = sample
        self.shuffle()
        self.tolerance = self.bar = tolerance
        self.violation = INFINITY

    def run(self, Py_ssize_t visits):
        """Visit up to ``visits`` samples, and return whether the optimum is reached."""
        cdef Py_ssize_t _visit, sample
        cdef double violation
        with nogil:
            for _visit in range(visits):
                sample = self.order[self.next]
                violation = self.violation_of(sample)
                self.worst = max(self.worst, violation)
                if violation > self.bar:
                    self.step(sample)
                self.next += 1
                if self.next == self.trained:
                    self.violation, self.worst, self.next = self.worst, 0, 0
                    self.bar = max(self.tolerance, BAR_SHARE * self.violation)
                    if self.violation <= self.tolerance:
                        break
                    self.shuffle()
        return self.violation <= self.tolerance

    cdef void shuffle(self) noexcept nogil:
        cdef Py_ssize_t place, other
        for place in range(1, self.trained):
            self.random = self.random * 6364136223846793005ULL + 1  # Knuth's MMIX multiplier
            other = (self.random >> 32) * (place + 1) >> 32
            self.order[place], self.order[other] = self.order[other], self.order[place]

    cdef double violation_of(self, Py_ssize_t sample) noexcept nogil:
        cdef double highest = -INFINITY, lowest = INFINITY, gradient
        cdef Py_ssize_t column
        for column in range(self.weights.shape[1]):
            gradient = self.gradients[column, sample]
            highest = max(highest, gradient)
            if self.weights[sample, column] < (column == self.labels[sample]):
                lowest = min(lowest, gradient)
        return highest - lowest

    cdef const float* row_of(self, Py_ssize_t sample) noexcept nogil:
        """A miss also computes the row of the next sample that looks set to step."""
        cdef Py_ssize_t place, other, second = sample
        if self.rows.slot_of[sample] < 0:
            for place in range(self.next + 1, min(self.next + 64, self.trained)):
                other = self.order[place]
                if self.rows.slot_of[other] < 0 and self.violation_of(other) > self.bar:
                    second = other
                    break
            compute_rows(&self.rows, sample, second)
        return cached_row(&self.rows, sample)

    cdef void step(self, Py_ssize_t sample) noexcept nogil:
        """1_y - tau lies on the simplex, so its optimum is a projection on that."""
        cdef Py_ssize_t column, other, classes = self.weights.shape[1]
        cdef double curvature = max(self_kernel(&self.rows, sample), LEAST_CURVATURE)
        cdef double weight, change
        cdef double* gradients
        cdef const float* row = self.row_of(sample)
        for column in range(classes):
            weight = (column == self.labels[sample]) - self.weights[sample, column]
            self.shares[column] = weight + self.gradients[column, sample] / curvature
        project_on_simplex(self.shares, classes)
        for column in range(classes):
            weight = (column == self.labels[sample]) - self.shares[column]
            change = weight - self.weights[sample, column]
            if change:
                self.weights[sample, column], gradients = weight, &self.gradients[column, 0]
                for other in range(self.rows.count):
                    gradients[other] += change * row[other]


cdef void project_on_simplex(double* values, Py_ssize_t count) noexcept nogil:
    """Michelot (1986): raise a level until the parts of the values above it sum to 1."""
    cdef Py_ssize_t n, above, before = count + 1
    cdef double top = values[0], level = -1, total
    for n in range(count):
        top = max(top, values[n])
    for n in range(count):
        values[n] -= top
    while True:
        total, above = 0, 0
        for n in range(count):
            if values[n] > level:
                total, above = total + values[n], above + 1
        if above >= before:
            break
        level, before = (total - 1) / above, above
    for n in range(count):
        values[n] = max(0, values[n] - level)
