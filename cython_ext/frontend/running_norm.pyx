"""Energy normalisation, and that of the cepstral mean from the past alone.

docs/methods.md has the formulas.
"""

from libc.math cimport INFINITY, exp

cdef double DECIBEL = 0.23025850929940458  # in natural logs of energy
cdef double PEAK_FALL = 1 * DECIBEL  # in a second
cdef double FLOOR_RISE = 3 * DECIBEL
cdef double LEAST_RANGE = 20 * DECIBEL  # from the floor to the peak, so that steady noise is quiet
cdef double NO_WEIGHT = 40 * DECIBEL, FULL_WEIGHT = 30 * DECIBEL  # below the peak
cdef double MEMORY_SECONDS = 20, PRIOR_SECONDS = 0.6


cdef class RunningNorm:
    """The state of one recording. Its result does not depend on how the frames are cut up."""

    cdef double step, peak, floor, count, prior_count
    cdef double[::1] sums
    cdef const double[::1] prior

    def __cinit__(self, double step, prior, sums, bint has_prior):
        """``step`` is in seconds, and ``sums`` has a zero for each column of the ``prior`` mean."""
        self.step, self.prior, self.sums = step, prior, sums
        self.peak, self.floor = -INFINITY, INFINITY
        self.prior_count = PRIOR_SECONDS / step if has_prior else 1e-9

    def apply(self, float[:, ::1] frames, double[::1] log_energies):
        """Centre the first columns of the next frames, and take the peak from their energies."""
        cdef Py_ssize_t frame, column
        cdef double energy, below, kept, weight, forgetting = exp(-self.step / MEMORY_SECONDS)
        with nogil:
            for frame in range(frames.shape[0]):
                energy = log_energies[frame]
                kept, below = 1, INFINITY
                if energy > 0:  # digital silence says nothing of the level or of the channel
                    # What was heard before a louder sound counts less, by the ratio of amplitudes.
                    kept = forgetting * exp(min(0, self.peak - energy) / 2)
                    self.peak = max(energy, self.peak - PEAK_FALL * self.step)
                    self.floor = min(energy, self.floor + FLOOR_RISE * self.step)
                    below = max(self.peak, self.floor + LEAST_RANGE) - energy
                weight = min(1, max(0, (NO_WEIGHT - below) / (NO_WEIGHT - FULL_WEIGHT)))
                self.count = kept * self.count + weight
                for column in range(self.sums.shape[0]):
                    self.sums[column] = kept * self.sums[column] + weight * frames[frame, column]
                    frames[frame, column] -= <float>(
                        (self.sums[column] + self.prior_count * self.prior[column])
                        / (self.count + self.prior_count)
                    )
                log_energies[frame] = -below


def store_energies(
    float[:, ::1] frames, const double[::1] log_energies, bint finds_peak, double floor,
    double scale,
):
    """ENORMALISE: end each frame with 1 + scale max(energy - peak, floor). The peak may be 0."""
    cdef Py_ssize_t frame
    cdef double peak = 0
    if finds_peak:
        peak = -INFINITY
        for frame in range(frames.shape[0]):
            peak = max(peak, log_energies[frame])
    for frame in range(frames.shape[0]):
        frames[frame, frames.shape[1] - 1] = 1 + scale * max(log_energies[frame] - peak, floor)
