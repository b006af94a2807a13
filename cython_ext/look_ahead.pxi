# Language-model look-ahead in a prefix tree (Ortmanns and Ney, Computer Speech and Language, 2000).
#
# The pronunciations are numbered so that those below any branch of the tree are consecutive. A
# token that enters a branch is *promised* the best log probability of any of them, and *pays* the
# true one when its word is known. If its history has no n-gram for any word of the branch, it pays
# the back-off weight at once and takes the shorter history. That is exact, and it lets tokens from
# many histories merge early. svmhtk/decoding/ngram_tables.py lays out the arrays.

cdef struct History:  # a state of the language model; 0 is the empty one, which has every word
    int32_t first_successor
    int32_t shorter
    float back_off

cdef struct Successor:  # those of one history are in order of position
    int32_t position  # of the pronunciation
    int32_t state  # after the word
    float log_probability

cdef struct Branch:
    int32_t first  # position
    int32_t end
    int32_t is_word  # the word at that position is now known

cdef struct Step:
    int32_t state
    float paid
    float promised

cdef struct CachedStep:
    int32_t state_plus_one  # so that zeroed memory is empty
    int32_t branch
    Step step

cdef enum:
    CACHED_STEPS = 1 << 16


@cython.final
cdef class LookAhead:
    cdef const History[::1] histories
    cdef const Successor[::1] successors
    cdef const Branch[::1] branches
    cdef CachedStep* cache

    def __cinit__(self, tables):
        self.histories, self.successors = tables.histories, tables.successors
        self.branches = tables.branches
        self.cache = <CachedStep*>zeroed(CACHED_STEPS, sizeof(CachedStep))

    def __dealloc__(self):
        free(self.cache)

    cdef inline Step step(self, int state, int branch) noexcept nogil:
        """What becomes of a token in ``state`` that enters ``branch``."""
        cdef CachedStep* cached = self.cache + (scattered(state, branch) & (CACHED_STEPS - 1))
        cdef Step step
        if cached.state_plus_one == state + 1 and cached.branch == branch:
            return cached.step
        step = self.compute(state, branch)
        cached[0] = CachedStep(state_plus_one=state + 1, branch=branch, step=step)
        return step

    cdef Step compute(self, int state, int number) noexcept nogil:
        cdef Branch branch = self.branches[number]
        cdef History history = self.histories[state]
        cdef Py_ssize_t end = self.histories[state + 1].first_successor
        cdef Py_ssize_t at = self.first_from(branch.first, history.first_successor, end)
        cdef bint has_ngram = at < end and self.successors[at].position < branch.end
        cdef float best = -INFINITY
        cdef Step shorter
        if has_ngram and branch.is_word:
            return Step(self.successors[at].state, self.successors[at].log_probability, 0)
        if state:
            shorter = self.step(history.shorter, number)
            shorter.paid += history.back_off
            if not has_ngram:
                return shorter
            best = shorter.paid + shorter.promised
        while at < end and self.successors[at].position < branch.end:
            best = max(best, self.successors[at].log_probability)
            at += 1
        return Step(state=state, paid=0, promised=best)

    cdef inline Py_ssize_t first_from(
        self, int position, Py_ssize_t low, Py_ssize_t high
    ) noexcept nogil:
        """The first successor in [low, high) at ``position`` or later, by bisection."""
        cdef Py_ssize_t middle
        while low < high:
            middle = (low + high) // 2
            if self.successors[middle].position < position:
                low = middle + 1
            else:
                high = middle
        return low
