# How the search asks for scores on demand. A capsule carries this from one module to the other.

cdef struct ColumnFiller:
    # Compute one column of the current block of scores.
    void (*fill)(void* scorer, int column) noexcept nogil
    void* scorer
