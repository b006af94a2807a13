# The spectra of real windows, in float64, with a frame in each lane.
#
# A window of N samples is taken as N / 2 complex numbers, z_n = x_2n + i x_(2n+1). Their transform
# is split into the window's own. No lane ever meets another, so there is nothing to shuffle.

cdef struct Complex:
    vd re
    vd im

cdef struct Root:  # of unity: root j is exp(-2 pi i j / N)
    double re
    double im


cdef inline Complex turned(Complex z, Root w) noexcept nogil:
    return Complex(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re)


cdef inline Complex plus(Complex a, Complex b) noexcept nogil:
    return Complex(a.re + b.re, a.im + b.im)


cdef inline Complex minus(Complex a, Complex b) noexcept nogil:
    return Complex(a.re - b.re, a.im - b.im)


cdef inline void butterfly(
    Complex* z, Py_ssize_t step, Complex b, Complex c, Complex d
) noexcept nogil:
    """Join four transforms at one frequency. The last three have been turned already."""
    cdef Complex even_sum = plus(z[0], b), even_gap = minus(z[0], b)
    cdef Complex odd_sum = plus(c, d), odd_gap = Complex(c.im - d.im, d.re - c.re)  # -i (c - d)
    z[0], z[step] = plus(even_sum, odd_sum), plus(even_gap, odd_gap)
    z[2 * step], z[3 * step] = minus(even_sum, odd_sum), minus(even_gap, odd_gap)


cdef void transform(Complex* z, Py_ssize_t count, const Root* roots) noexcept nogil:
    """Cooley and Tukey's FFT in place, by radix 4, of points that are in bit-reversed order."""
    cdef Py_ssize_t step = 1, k, spacing
    cdef Complex* at
    cdef Root once, twice, thrice
    if count & 0x2AAAAAAA:  # an odd power of two needs one pass of radix 2
        for k in range(count // 2):
            at = z + 2 * k
            at[0], at[1] = plus(at[0], at[1]), minus(at[0], at[1])
        step = 2
    while step < count:
        at, spacing = z, count // (2 * step)
        while at < z + count:
            butterfly(at, step, at[step], at[2 * step], at[3 * step])
            at += 4 * step
        for k in range(1, step):
            once, twice, thrice = roots[k * spacing], roots[2 * k * spacing], roots[3 * k * spacing]
            at = z + k
            while at < z + count:
                butterfly(
                    at, step, turned(at[step], twice), turned(at[2 * step], once),
                    turned(at[3 * step], thrice),
                )
                at += 4 * step
        step *= 4


cdef inline vd strength(Complex doubled, bint squared) noexcept nogil:
    cdef vd power = 0.25 * (doubled.re * doubled.re + doubled.im * doubled.im)
    return power if squared else sqrt_d(power)


cdef void split_spectrum(
    Complex* z, Py_ssize_t count, const Root* roots, bint squared
) noexcept nogil:
    """Replace z[k].re with |X_k| or its square, for 0 < k < count.

    With E = Z_k + conj Z_(count-k) and O = -i (Z_k - conj Z_(count-k)), 2 X_k = E + w^k O, and
    the bin opposite has the magnitude of E - w^k O.
    """
    cdef Py_ssize_t k
    cdef Complex even, odd
    for k in range(1, count // 2 + 1):
        even = Complex(z[k].re + z[count - k].re, z[k].im - z[count - k].im)
        odd = turned(Complex(z[k].im + z[count - k].im, z[count - k].re - z[k].re), roots[k])
        z[k].re = strength(plus(even, odd), squared)
        z[count - k].re = strength(minus(even, odd), squared)
