# From samples to features, LANES frames at a time. svmhtk/frontend/analysis.py makes the tables.

cimport cython

cdef enum Base:
    MELSPEC, FBANK, MFCC, PLP

cdef double LOG_ZERO = -1e10  # HTK's log energy of an all-zero frame


cdef inline vd floored_log(vd x) noexcept nogil:
    """ln max(x, 1)."""
    return if_above(x, splat_d(1), log_d(x), splat_d(0))


cdef inline void multiply(const double[:, ::1] matrix, const vd* values, vd* out) noexcept nogil:
    """Four rows are summed at once, so that no addition waits for the one before."""
    cdef Py_ssize_t group, row, column, last = matrix.shape[0] - 1
    cdef const double* rows[4]
    cdef vd totals[4]
    for group in range(last // 4 + 1):
        for row in range(4):
            rows[row], totals[row] = &matrix[min(4 * group + row, last), 0], splat_d(0)
        for column in range(matrix.shape[1]):
            for row in range(4):
                totals[row] += values[column] * rows[row][column]
        for row in range(4):
            out[min(4 * group + row, last)] = totals[row]


cdef vd predict_linearly(const vd* autocorrelation, int order, vd* predictor) noexcept nogil:
    """Durbin's recursion. Fill in the coefficients of A(z) from a_0 = 1, and return the error."""
    cdef vd error = autocorrelation[0], reflection, low, high
    cdef int n, k
    predictor[0] = splat_d(1)
    for n in range(1, order + 1):
        reflection = predictor[n] = splat_d(0)
        for k in range(n):
            reflection -= predictor[k] * autocorrelation[n - k]
        reflection /= error
        for k in range(n // 2 + 1):
            low, high = predictor[k], predictor[n - k]
            predictor[k], predictor[n - k] = low + reflection * high, high + reflection * low
        error *= 1.0 - reflection * reflection
    return error


cdef void cepstra_of(const vd* predictor, int count, vd* cepstra) noexcept nogil:
    """Those of 1 / A(z), from c_1: c_n = -a_n - sum_k (k / n) c_k a_(n-k), for 0 < k < n."""
    cdef int n, k
    cdef vd total
    for n in range(1, count + 1):
        total = splat_d(0)
        for k in range(1, n):
            total += <double>k * cepstra[k - 1] * predictor[n - k]
        cepstra[n - 1] = -predictor[n] - total / splat_d(n)


@cython.final
cdef class FeatureExtractor:
    """One analysis, which any number of threads may share."""

    cdef Base base
    cdef Py_ssize_t shift, channels, points, columns
    cdef bint removes_mean, raw_energy, uses_power
    cdef double pre_emphasis, compression
    cdef const double[::1] taper, rises, loudness
    cdef const double[:, ::1] roots, cosines, outputs
    cdef const int32_t[::1] places, edges

    def __cinit__(self, analysis):
        self.base = {"MELSPEC": MELSPEC, "FBANK": FBANK, "MFCC": MFCC, "PLP": PLP}[analysis.base]
        self.shift, self.taper = analysis.shift, analysis.taper
        self.removes_mean, self.raw_energy = analysis.removes_mean, analysis.raw_energy
        self.pre_emphasis, self.uses_power = analysis.pre_emphasis, analysis.uses_power
        self.roots, self.places = analysis.roots, analysis.places
        self.edges, self.rises = analysis.filters.edges, analysis.filters.rises
        self.points, self.channels = self.places.shape[0] // 2, self.edges.shape[0] - 2
        self.columns = analysis.columns
        if self.base >= MFCC:
            self.outputs = analysis.outputs
        if self.base == PLP:
            self.loudness, self.compression, self.cosines = analysis.perception

    def extract(self, const float[::1] samples, float[:, ::1] out, double[::1] log_energies):
        """Fill the first columns of each row of ``out``, and find each frame's log energy."""
        cdef Py_ssize_t frames = out.shape[0], first = 0, lane, column
        if (frames - 1) * self.shift + self.taper.shape[0] > samples.shape[0]:
            raise ValueError("too few samples")
        cdef Py_ssize_t most = 2 * self.channels + 2  # values that any later step has
        cdef Scratch room = Scratch(2 * self.points + 3 * most)
        cdef Complex* z = <Complex*>room.vectors
        cdef vd* values = room.vectors + 2 * self.points
        cdef const Root* roots = <const Root*>&self.roots[0, 0]
        cdef const float* windows[LANES]
        cdef vd energy
        cdef vd* features
        with nogil:
            while first < frames:
                for lane in range(LANES):  # spare lanes repeat the last frame
                    windows[lane] = &samples[min(first + lane, frames - 1) * self.shift]
                self.load(windows, <vd*>z, &energy)
                energy = if_above(energy, splat_d(0), log_d(energy), splat_d(LOG_ZERO))
                transform(z, self.points, roots)
                split_spectrum(z, self.points, roots, self.uses_power)
                self.filter(z, values)
                features = self.convert(values, values + most, values + 2 * most)
                for lane in range(min(LANES, frames - first)):
                    log_energies[first + lane] = lanes(&energy)[lane]
                    for column in range(self.columns):
                        out[first + lane, column] = <float>lanes(features + column)[lane]
                first += LANES

    cdef inline void load(self, const float** windows, vd* z, vd* total) noexcept nogil:
        """Pre-emphasise and taper the samples into the FFT's order, and total their energy."""
        cdef Py_ssize_t n, length = self.taper.shape[0]
        cdef const double* taper = &self.taper[0]
        cdef const int32_t* places = &self.places[0]
        cdef const float* rows[LANES]  # a copy, which the stores cannot be thought to change
        cdef vd mean = splat_d(0), energy = mean, pre_emphasis = splat_d(self.pre_emphasis)
        cdef vd sample, before
        for n in range(LANES):
            rows[n] = windows[n]
        if self.removes_mean:
            for n in range(length):
                mean += across(rows, n)
            mean /= splat_d(length)
        before = across(rows, 0) - mean  # pre-emphasis stays inside the frame
        for n in range(length):
            sample = across(rows, n) - mean
            energy += sample * sample
            z[places[n]] = (sample - pre_emphasis * before) * taper[n]
            before = sample
        for n in range(length, 2 * self.points):
            z[places[n]] = splat_d(0)
        if not self.raw_energy:
            energy = splat_d(0)
            for n in range(2 * self.points):
                energy += z[n] * z[n]
        total[0] = energy

    cdef inline void filter(self, const Complex* spectrum, vd* channels) noexcept nogil:
        """A bin between two centres rises into the upper channel, and falls from the lower."""
        cdef Py_ssize_t span, k
        cdef const double* rises = &self.rises[0]
        cdef vd rising, total
        for span in range(self.channels + 1):
            rising = total = splat_d(0)
            for k in range(self.edges[span], self.edges[span + 1]):
                rising += spectrum[k].re * rises[k]
                total += spectrum[k].re
            channels[span] = rising
            if span:
                channels[span - 1] += total - rising

    cdef inline vd* convert(self, vd* channels, vd* second, vd* third) noexcept nogil:
        """Return the values of the base kind, which lie in one of the three arrays."""
        cdef Py_ssize_t m, count
        cdef vd error
        if self.base == MELSPEC:
            return channels
        for m in range(self.channels):
            channels[m] = floored_log(channels[m])
        if self.base == FBANK:
            return channels
        if self.base == PLP:
            for m in range(self.channels):
                channels[m] += self.loudness[m]
                channels[m] = exp2_d(channels[m] * (self.compression * M_LOG2E))
            multiply(self.cosines, channels, second)
            error = predict_linearly(second, self.cosines.shape[0] - 1, third)
            count = self.outputs.shape[1] - 1
            cepstra_of(third, count, channels)
            channels[count] = log_d(error)
        multiply(self.outputs, channels, second)
        return second
