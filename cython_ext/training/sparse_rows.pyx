"""Parse LIBSVM's lines: some plain numbers, and then ``index:value`` pairs.

Every line of a ``text`` ends in a newline, at which each step stops.
"""

cimport cython
from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memchr

cdef enum:
    MOST_DIGITS = 15  # whose whole numbers are all exact in float64

cdef double[MOST_DIGITS + 1] POWERS_OF_TEN = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
]


cdef inline bint is_digit(char character) noexcept:
    return c"0" <= character <= c"9"


cdef inline bint is_blank(char character) noexcept:
    return character == c" " or character == c"\t"


cdef inline bint ends_line(const char* at) noexcept:
    return at[0] == c"\n" or (at[0] == c"\r" and at[1] == c"\n")


cdef inline const char* after_blanks(const char* at) noexcept:
    while is_blank(at[0]):
        at += 1
    return at


cdef inline const char* after_digits(const char* at, uint64_t* total) noexcept:
    """Append the digits to ``total``, which may wrap around."""
    while is_digit(at[0]):
        total[0] = 10 * total[0] + (at[0] - c"0")
        at += 1
    return at


cdef inline const char* after_number(const char* start, double* value) except? NULL:
    """Read a finite number and the blanks after it, or return NULL. It is correctly rounded.

    A short decimal is one exact division (Clinger, 1990). Python reads any other.
    """
    cdef uint64_t whole = 0
    cdef const char* first = start + (start[0] == c"-" or start[0] == c"+")
    cdef const char* point = after_digits(first, &whole)
    cdef const char* end = after_digits(point + 1, &whole) if point[0] == c"." else point
    cdef Py_ssize_t decimals = max(end - point - 1, 0), digits = (point - first) + decimals
    if digits == 0:
        return NULL
    if digits <= MOST_DIGITS and end[0] != c"e" and end[0] != c"E":
        value[0] = <double><int64_t>whole / POWERS_OF_TEN[decimals] * (1 - 2 * (start[0] == c"-"))
    else:
        value[0] = PyOS_string_to_double(start, <char**>&end, NULL)
    if isfinite(value[0]) and (is_blank(end[0]) or ends_line(end)):
        return after_blanks(end)
    return NULL


cdef Py_ssize_t parse_line(
    const char* at, double* leading, Py_ssize_t coefficients, double* vector, uint64_t width,
    bint* uses_index_zero,
) except -2:
    """Return the number of pairs, or -1 if the line is wrong or not plainly written."""
    cdef Py_ssize_t n, pairs = 0
    cdef uint64_t index, least = 0
    cdef const char* colon
    at = after_blanks(at)
    for n in range(coefficients):
        at = after_number(at, leading + n)
        if at == NULL:
            return -1
    while not ends_line(at):
        index = 0
        colon = after_digits(at, &index)
        if colon[0] != c":" or not 0 < colon - at <= MOST_DIGITS or not least <= index < width:
            return -1
        at = after_number(colon + 1, vector + index)
        if at == NULL:
            return -1
        uses_index_zero[0] |= index == 0
        least, pairs = index + 1, pairs + 1
    return pairs


def measure(bytes text, uint64_t most_index):
    """Return the number of lines, and the highest last index of any that is within the limit."""
    cdef const char* start = text
    cdef const char* stop = start + len(text)
    cdef const char* end
    cdef const char* at
    cdef Py_ssize_t lines = 0
    cdef uint64_t index, highest = 0
    while start < stop:
        at = end = <const char*>memchr(start, c"\n", stop - start)
        while at > start and at[0] != c":":
            at -= 1
        while at > start and is_digit(at[-1]):
            at -= 1
        index = 0
        if after_digits(at, &index)[0] == c":" and index <= most_index:
            highest = max(highest, index)
        start, lines = end + 1, lines + 1
    return lines, highest


@cython.boundscheck(False)  # a line may have no coefficients
def parse(bytes text, double[:, ::1] leading, double[:, ::1] vectors, int64_t[::1] lengths):
    """Fill a row of each array for each line. Tell whether any has the index 0."""
    cdef const char* start = text
    cdef const char* stop = start + len(text)
    cdef Py_ssize_t line
    cdef bint uses_index_zero = False
    for line in range(lengths.shape[0]):
        lengths[line] = parse_line(
            start, &leading[line, 0], leading.shape[1], &vectors[line, 0], vectors.shape[1],
            &uses_index_zero,
        )
        start = <const char*>memchr(start, c"\n", stop - start) + 1
    return uses_index_zero
