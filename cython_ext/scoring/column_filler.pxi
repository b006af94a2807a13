# How the search asks for scores on demand. A capsule carries this from one module to the other.

cdef struct ColumnFiller:
    # Compute one column of the current block of scores. Any beyond the scorer's states are left.
    void (*fill)(void* scorer, int column) noexcept nogil
    void* scorer
