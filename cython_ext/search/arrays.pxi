# Memory that can grow without the GIL, and selection within it.

cimport cython


@cython.final
cdef class Array:
    """Items of one size, which move when the array grows."""

    cdef char* items
    cdef Py_ssize_t item_size, count, capacity

    def __cinit__(self, Py_ssize_t item_size):
        self.item_size = item_size

    def __dealloc__(self):
        free(self.items)

    cdef inline bint reserve(self, Py_ssize_t wanted) noexcept nogil:
        """Make room for ``wanted`` items. False if memory has run out."""
        return wanted <= self.capacity or self.grow(wanted)

    cdef bint grow(self, Py_ssize_t wanted) noexcept nogil:
        cdef Py_ssize_t capacity = min(wanted + wanted // 2 + 64, 0x7FFFFFFF)  # for int32 indices
        cdef char* grown = NULL
        if wanted <= capacity:
            grown = <char*>realloc(self.items, capacity * self.item_size)
        if grown:
            self.items, self.capacity = grown, capacity
        return grown != NULL

    cdef void* append(self) except NULL nogil:
        """Add an item that is not yet set, and return its address."""
        if not self.reserve(self.count + 1):
            with gil:
                raise MemoryError()
        self.count += 1
        return self.items + (self.count - 1) * self.item_size

    cdef bytes to_bytes(self):
        return self.items[:self.count * self.item_size]


cdef void* zeroed(Py_ssize_t count, Py_ssize_t item_size) except NULL:
    cdef void* memory = calloc(count + 1, item_size)  # calloc(0) may give NULL
    if memory == NULL:
        raise MemoryError()
    return memory


cdef double ranked(double* values, Py_ssize_t count, Py_ssize_t rank) noexcept nogil:
    """The value that ``rank`` others would precede in falling order. ``values`` are reordered.

    This is Hoare's selection. Its passes have no branch on the values, which would be mispredicted.
    """
    cdef Py_ssize_t i, above, below
    cdef double pivot, value
    while True:
        pivot = values[count // 2]
        above = below = 0
        for i in range(count):
            above += values[i] > pivot
            below += values[i] < pivot
        if above <= rank < count - below:
            return pivot
        if rank < above:
            above = 0
            for i in range(count):
                value = values[i]
                values[above] = value
                above += value > pivot
            count = above
        else:
            rank -= count - below
            below = 0
            for i in range(count):
                value = values[i]
                values[below] = value
                below += value < pivot
            count = below
