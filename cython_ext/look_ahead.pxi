# Language-model look-ahead in a prefix tree (Ortmanns and Ney, Computer Speech and Language, 2000).
#
# The pronunciations are numbered so that those below any branch of the tree are consecutive. A
# token that enters a branch is *promised* the best log probability of any of them, and *pays* the
# true one when its word is known. If its history has no n-gram for any word of the branch, it pays
# the back-off weight at once and takes the shorter history. That is exact, and it lets tokens from
# many histories merge early.
#
# A word's last phone has a model for each *choice* of what may follow: a few of the *openings*,
# which are the tree's first branches. There a token is promised the best next word of its choice.
# svmhtk/decoding/ngram_tables.py lays out the arrays.

cdef struct History:  # a state of the language model; 0 is the empty one, which has every word
    int32_t first_successor
    int32_t shorter
    float back_off
    float best  # log probability of any word

cdef struct Successor:  # those of one history are in order of position
    int32_t position  # of the pronunciation
    int32_t state  # after the word
    float log_probability

cdef struct Branch:
    int32_t first  # position
    int32_t end
    int32_t is_word  # the word at that position is now known
    float best  # unigram of those positions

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
    CACHED_ROWS = 1 << 12


@cython.final
cdef class LookAhead:
    cdef const History[::1] histories
    cdef const Successor[::1] successors
    cdef const Branch[::1] branches
    cdef const int32_t[::1] openings, choice_starts, choices
    cdef CachedStep* cache
    cdef float* rows
    cdef int32_t* row_states  # each plus one
    cdef Py_ssize_t row_length

    def __cinit__(self, ngrams, tree):
        self.histories, self.successors = ngrams.histories, ngrams.successors
        self.branches, self.openings = tree.branches, tree.openings
        self.choice_starts, self.choices = tree.choice_starts, tree.choices
        self.row_length = tree.openings.max() + 2
        self.rows = <float*>zeroed(CACHED_ROWS * self.row_length, sizeof(float))
        self.row_states = <int32_t*>zeroed(CACHED_ROWS, sizeof(int32_t))
        self.cache = <CachedStep*>zeroed(CACHED_STEPS, sizeof(CachedStep))

    def __dealloc__(self):
        free(self.cache)
        free(self.rows)
        free(self.row_states)

    cdef inline CachedStep* slot(self, int state, int branch) noexcept nogil:
        return self.cache + (scattered(state, branch) & (CACHED_STEPS - 1))

    cdef inline Step step(self, int state, int branch) noexcept nogil:
        """What becomes of a token in ``state`` that enters ``branch``."""
        cdef CachedStep* cached = self.slot(state, branch)
        cdef Step step
        if state == 0 and not self.branches[branch].is_word:
            return Step(state=0, paid=0, promised=self.branches[branch].best)
        if cached.state_plus_one == state + 1 and cached.branch == branch:
            return cached.step
        step = self.compute(state, branch)
        cached[0] = CachedStep(state_plus_one=state + 1, branch=branch, step=step)
        return step

    cdef inline Step choose(self, int state, int number) noexcept nogil:
        """What is promised to a token that will go on with one of some openings."""
        cdef const float* row = self.row(state)
        cdef float best = -INFINITY
        cdef Py_ssize_t choice
        for choice in range(self.choice_starts[number], self.choice_starts[number + 1]):
            best = max(best, row[self.choices[choice]])
        return Step(state=state, paid=0, promised=best)

    cdef inline const float* row(self, int state) noexcept nogil:
        """The best log probability of each opening, and then of all. Another call may spoil it."""
        cdef Py_ssize_t slot = scattered(state, 0) & (CACHED_ROWS - 1)
        if self.row_states[slot] != state + 1:
            self.fill_row(state, self.rows + slot * self.row_length)
            self.row_states[slot] = state + 1
        return self.rows + slot * self.row_length

    cdef void fill_row(self, int state, float* row) noexcept nogil:
        cdef History history = self.histories[state]
        cdef const float* shorter = self.row(history.shorter) if state else NULL
        cdef Py_ssize_t at, opening
        for opening in range(self.row_length):
            row[opening] = shorter[opening] + history.back_off if state else -INFINITY
        for at in range(history.first_successor, self.histories[state + 1].first_successor):
            opening = self.openings[self.successors[at].position]
            row[opening] = max(row[opening], self.successors[at].log_probability)
        row[self.row_length - 1] = history.best

    cdef Step compute(self, int state, int number) noexcept nogil:
        cdef Branch branch = self.branches[number]
        cdef History history = self.histories[state]
        cdef Py_ssize_t end = self.histories[state + 1].first_successor
        cdef Py_ssize_t at = branch.first  # in state 0, which has every position
        if state:
            at = self.first_from(branch.first, history.first_successor, end)
        cdef bint has_ngram = at < end and self.successors[at].position < branch.end
        cdef float best = -INFINITY
        cdef Step shorter
        if has_ngram and branch.is_word:
            state = self.successors[at].state
            best = self.histories[state].best if state else 0  # only the sentence's end leads to 0
            return Step(state=state, paid=self.successors[at].log_probability, promised=best)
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
        cdef Py_ssize_t half, count = high - low
        while count > 1:  # with no branch on the positions, which could not be predicted
            half = count // 2
            prefetch(&self.successors[low + half // 2])
            prefetch(&self.successors[low + half + half // 2])
            low += half * (self.successors[low + half - 1].position < position)
            count -= half
        return low + (count == 1 and self.successors[low].position < position)
