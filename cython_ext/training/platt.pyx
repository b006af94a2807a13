"""Platt's sigmoid (eq. 10), by the Newton method of Lin, Lin and Weng (2007).

Minimises the cross-entropy of P(positive | f) = 1 / (1 + exp(A f + B)) against the smoothed
targets (N+ + 1) / (N+ + 2) and 1 / (N- + 2). Stops when both derivatives are below 1e-5,
or when no step along the Newton direction helps.
"""

from libc.math cimport exp, fabs, log, log1p


cdef struct Fit:
    double slope, intercept, loss
    double by_slope, by_intercept  # the gradient
    double ss, si, ii  # the Hessian


cdef Fit evaluate(
    const double[::1] margins, const double[::1] signs, double high, double low,
    double slope, double intercept,
) noexcept nogil:
    cdef Fit fit = Fit(slope, intercept, 0, 0, 0, 1e-12, 0, 1e-12)
    cdef double f, t, e, p, target
    cdef Py_ssize_t n
    for n in range(margins.shape[0]):
        f, target = margins[n], high if signs[n] > 0 else low
        t = slope * f + intercept
        e = exp(-fabs(t))
        p = (e if t > 0 else 1) / (1 + e)
        fit.loss += (target if t > 0 else target - 1) * t + log1p(e)
        fit.by_slope += (target - p) * f
        fit.by_intercept += target - p
        fit.ss += p * (1 - p) * f * f
        fit.si += p * (1 - p) * f
        fit.ii += p * (1 - p)
    return fit


def fit_sigmoid(const double[::1] margins, const double[::1] signs):
    """Return A and B."""
    cdef double positives = 0, negatives, high, low, determinant, da, db, size
    cdef Fit fit, trial
    cdef Py_ssize_t n, _iteration
    with nogil:
        for n in range(signs.shape[0]):
            positives += signs[n] > 0
        negatives = signs.shape[0] - positives
        high, low = (positives + 1) / (positives + 2), 1 / (negatives + 2)
        fit = evaluate(margins, signs, high, low, 0, log((negatives + 1) / (positives + 1)))
        for _iteration in range(100):
            if max(fabs(fit.by_slope), fabs(fit.by_intercept)) < 1e-5:
                break
            determinant = fit.ss * fit.ii - fit.si * fit.si
            da = (fit.si * fit.by_intercept - fit.ii * fit.by_slope) / determinant
            db = (fit.si * fit.by_slope - fit.ss * fit.by_intercept) / determinant
            size = 1
            while size >= 1e-10:
                trial = evaluate(
                    margins, signs, high, low, fit.slope + size * da, fit.intercept + size * db
                )
                if trial.loss < fit.loss + 1e-4 * size * (
                    fit.by_slope * da + fit.by_intercept * db
                ):
                    break
                size /= 2
            if size < 1e-10:
                break
            fit = trial
    return fit.slope, fit.intercept
