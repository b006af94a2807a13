"""Parse LIBSVM's lines: some plain numbers, and then ``index:value`` pairs."""

cimport cython
from cpython.conversion cimport PyOS_string_to_double
from libc.math cimport isfinite
from libc.stdint cimport int32_t, int64_t, uint64_t

cdef enum:
    MOST_DIGITS = 15  # whose whole numbers are all exact in float64

cdef double[MOST_DIGITS + 1] POWERS_OF_TEN = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
]


cdef inline bint is_digit(char character) noexcept:
    return c"0" <= character <= c"9"


cdef inline bint is_blank(char character) noexcept:
    return character == c" " or character == c"\t"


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
    if isfinite(value[0]) and (is_blank(end[0]) or end[0] == 0):
        return after_blanks(end)
    return NULL


cdef bint parse_line(
    const char* at, double* leading, Py_ssize_t coefficients, int32_t* indices, double* values,
    Py_ssize_t pairs, uint64_t most_index,
) except -1:
    cdef Py_ssize_t n
    cdef uint64_t index
    cdef const char* colon
    at = after_blanks(at)
    for n in range(coefficients):
        at = after_number(at, leading + n)
        if at == NULL:
            return False
    for n in range(pairs):
        index = 0
        colon = after_digits(at, &index)
        indices[n] = <int32_t>index
        if colon[0] != c":" or not 0 < colon - at <= MOST_DIGITS or index > most_index:
            return False
        at = after_number(colon + 1, values + n)
        if at == NULL or (n and indices[n] <= indices[n - 1]):
            return False
    return at[0] == 0


@cython.boundscheck(False)  # a line may have no coefficients, or no pairs
def parse(
    list lines, const int64_t[::1] starts, uint64_t most_index, double[:, ::1] leading,
    int32_t[::1] indices, double[::1] values,
):
    """Fill the arrays, in which line n has the pairs from starts[n] to starts[n + 1].

    Return the numbers of the lines that are wrong, or not plainly written.
    """
    cdef Py_ssize_t number
    cdef bytes line
    refused = []
    for number in range(len(lines)):
        line = (<str>lines[number]).encode("ascii", "replace")
        if not parse_line(
            line, &leading[number, 0], leading.shape[1], &indices[starts[number]],
            &values[starts[number]], starts[number + 1] - starts[number], most_index,
        ):
            refused.append(number)
    return refused


def scatter(
    const int64_t[::1] starts, const int32_t[::1] indices, const double[::1] values,
    double[:, ::1] vectors,
):
    """Put each line's values in the columns of their indices."""
    cdef Py_ssize_t number, pair
    for number in range(vectors.shape[0]):
        for pair in range(starts[number], starts[number + 1]):
            vectors[number, indices[pair]] = values[pair]
