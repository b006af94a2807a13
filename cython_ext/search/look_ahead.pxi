# Language-model look-ahead in a prefix tree (Ortmanns and Ney, Computer Speech and Language, 2000).
#
# The pronunciations are numbered so that those below any branch of the tree are consecutive. A
# token that enters a branch is *promised* the best log probability of any of them, and *pays* the
# true one when its word is known. If its history has no n-gram for any word of the branch, it pays
# the back-off weight at once and takes the shorter history. That is exact, and it lets tokens from
# many histories merge early.
#
# The branches of one fork are tried together, frame after frame. So their steps for one history
# are worked out together, as a *fan*, and kept for a while.
#
# A word's last phone has a model for each *choice* of what may follow: a few of the root's
# branches. There a token is promised the best next word of its choice.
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

cdef struct Branch:  # those of one fork are consecutive, and in order of position
    int32_t first  # position
    int32_t end
    int32_t is_word  # the word at that position is now known
    int32_t siblings  # how many branches its fork has

cdef struct Step:  # what becomes of a token that enters a branch
    int32_t state
    float paid
    float promised

cdef struct KnownFan:
    int32_t state_plus_one  # so that zeroed memory is empty
    int32_t fork  # the number of its first branch
    int32_t first_step

cdef enum:
    ROOT = 0  # the fork
    KNOWN_FANS = 1 << 15
    KEPT_STEPS = 1 << 17


@cython.final
cdef class LookAhead:
    cdef const History[::1] histories
    cdef const Successor[::1] successors
    cdef const Branch[::1] branches
    cdef const int32_t[::1] choice_starts, choices
    cdef KnownFan* known
    cdef Array steps  # of Step
    cdef bint out_of_memory

    def __cinit__(self, ngrams, tree):
        self.histories, self.successors = ngrams.histories, ngrams.successors
        self.branches = tree.branches
        self.choice_starts, self.choices = tree.choice_starts, tree.choices
        self.known = <KnownFan*>zeroed(KNOWN_FANS, sizeof(KnownFan))
        self.steps = Array(sizeof(Step))
        if not self.steps.reserve(KEPT_STEPS + tree.branches["siblings"].max()):
            raise MemoryError()

    def __dealloc__(self):
        free(self.known)

    cdef inline void forget_if_full(self) noexcept nogil:
        """Make room for new fans. Call it only when none is in use."""
        if self.steps.count > KEPT_STEPS:
            self.steps.count = 0
            memset(self.known, 0, KNOWN_FANS * sizeof(KnownFan))

    cdef inline Step* step_at(self, Py_ssize_t index) noexcept nogil:
        """The steps may move whenever a fan is made."""
        return <Step*>self.steps.items + index

    cdef inline KnownFan* slot(self, int state, int fork) noexcept nogil:
        return self.known + (scattered(state, fork) & (KNOWN_FANS - 1))

    cdef inline Py_ssize_t fan(self, int state, int fork) noexcept nogil:
        """The index of the step along a fork's first branch. The others follow it."""
        cdef KnownFan* known = self.slot(state, fork)
        if known.state_plus_one != state + 1 or known.fork != fork:
            known[0] = KnownFan(state + 1, fork, self.make_fan(state, fork))
        return known.first_step

    cdef inline float best_choice(self, int state, const Step* root, int choice) noexcept nogil:
        """What is promised to a token that will go on along one of some branches of the root."""
        cdef Py_ssize_t at, first = self.choice_starts[choice], end = self.choice_starts[choice + 1]
        cdef float best = -INFINITY
        if first == end:  # any word may come
            return self.histories[state].best
        for at in range(first, end):
            best = max(best, root[self.choices[at]].paid + root[self.choices[at]].promised)
        return best

    cdef Py_ssize_t make_fan(self, int state, int fork) noexcept nogil:
        """Back off on every branch, and then put right those for which the history has n-grams."""
        cdef History history = self.histories[state]
        cdef Py_ssize_t i, count = self.branches[fork].siblings
        cdef Py_ssize_t shorter = self.fan(history.shorter, fork) if state else 0
        cdef Py_ssize_t first = self.steps.count
        if not self.steps.reserve(first + count):
            self.out_of_memory = True
            return 0
        self.steps.count += count
        cdef Step* steps = self.step_at(first)
        for i in range(count):
            steps[i] = self.step_at(shorter + i)[0] if state else Step(0, 0, -INFINITY)
            steps[i].paid += history.back_off
        self.apply_ngrams(state, &self.branches[fork], steps)
        return first

    cdef inline void apply_ngrams(
        self, int state, const Branch* branch, Step* step
    ) noexcept nogil:
        """Walk a history's successors and a fork's branches together, as both are in order."""
        cdef Py_ssize_t end = self.histories[state + 1].first_successor
        cdef Py_ssize_t at = branch.first  # in state 0, which has every position
        cdef int end_position = branch[branch.siblings - 1].end, after
        cdef float best
        if state:
            at = self.first_from(branch.first, self.histories[state].first_successor, end)
        while at < end and self.successors[at].position < end_position:
            while branch.end <= self.successors[at].position:
                branch, step = branch + 1, step + 1
            if branch.is_word:
                after = self.successors[at].state
                best = self.histories[after].best if after else 0  # 0 follows the sentence's end
                step[0] = Step(state=after, paid=self.successors[at].log_probability, promised=best)
                at += 1
                continue
            best = step.paid + step.promised
            while at < end and self.successors[at].position < branch.end:
                best = max(best, self.successors[at].log_probability)
                at += 1
            step[0] = Step(state=state, paid=0, promised=best)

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
