# Moves inside one HMM. Its tokens are the entry's and then one for each emitting state.

cdef struct Row:  # the usual two ways into a state or the exit, or -inf
    double stay
    double advance  # from the state before
    int32_t column
    bint irregular  # there are other arcs too, so the full list must be tried

cdef enum Shape:  # of an HMM's emitting states. Only the last of a chain leads to the exit.
    CHAIN, SKIPS_AHEAD, LOOPS_BACK

cdef struct Hmm:
    double tee  # from the entry straight to the exit, or -inf
    int32_t first_row
    int32_t states
    Shape shape
    int32_t scored_block  # the latest block in which its columns were asked for


cdef inline double step_chain(
    const Row* rows, Py_ssize_t states, Token* tokens, const double* scores, double threshold
) noexcept nogil:
    """The commonest case of Search.step_any: no skips or tracing. Returns the best score."""
    cdef double advance, stay, top = -INFINITY
    cdef Py_ssize_t state
    for state in range(states - 1, -1, -1):
        advance = tokens[state].score + rows[state].advance
        stay = tokens[state + 1].score + rows[state].stay
        # An index, because a branch on the scores could not be predicted.
        copy_past(tokens + state + 1, tokens + state + (stay > advance))
        stay = max(advance, stay)
        if threshold > -INFINITY:  # the compiler hoists this test out of the loop
            stay = stay if stay > threshold else -INFINITY
        stay += scores[rows[state].column]
        tokens[state + 1].score, top = stay, max(top, stay)
    return top


cdef inline void copy_past(Token* token, const Token* source) noexcept nogil:
    """Copy all of a token but its score, in one move."""
    memmove(&token.language, &source.language, sizeof(Token) - sizeof(double))


@cython.final
cdef class Hmms:
    """The tables of svmhtk/decoding/hmm_tables.py, summarised for the commonest shapes."""

    cdef const int32_t[::1] arc_starts, arc_sources
    cdef const double[::1] arc_scores
    cdef Hmm* hmms
    cdef Row* rows
    cdef Token* snapshot  # of one HMM's tokens
    cdef int most_slots, block
    cdef ColumnFiller* filler
    cdef int32_t* scored_blocks  # for each column, the latest block in which it was asked for

    def __cinit__(self, tables):
        cdef const int32_t[::1] starts = tables.starts, columns = tables.columns
        cdef const double[::1] tee_scores = tables.tee_scores
        cdef int hmm, row
        self.arc_starts, self.arc_sources = tables.arc_starts, tables.arc_sources
        self.arc_scores = tables.arc_scores
        self.hmms = <Hmm*>zeroed(tee_scores.shape[0], sizeof(Hmm))
        self.rows = <Row*>zeroed(columns.shape[0], sizeof(Row))
        self.scored_blocks = <int32_t*>zeroed(tables.columns.max(initial=0) + 1, sizeof(int32_t))
        self.most_slots = 1
        for row in range(columns.shape[0]):
            self.rows[row] = Row(-INFINITY, -INFINITY, columns[row], False)
        for hmm in range(tee_scores.shape[0]):
            self.hmms[hmm] = Hmm(
                tee=tee_scores[hmm],
                first_row=starts[hmm],
                states=starts[hmm + 1] - starts[hmm] - 1,
                shape=CHAIN,
                scored_block=0,
            )
            self.summarise_arcs(self.hmms + hmm)
            self.most_slots = max(self.most_slots, self.slots(hmm))
        self.snapshot = <Token*>zeroed(self.most_slots, sizeof(Token))

    def __dealloc__(self):
        free(self.hmms)
        free(self.rows)
        free(self.snapshot)
        free(self.scored_blocks)

    cdef void summarise_arcs(self, Hmm* hmm) noexcept:
        cdef int row, arc, state
        for state in range(1, hmm.states + 2):
            row = hmm.first_row + state - 1
            for arc in range(self.arc_starts[row], self.arc_starts[row + 1]):
                if self.arc_sources[arc] == state:
                    self.rows[row].stay = self.arc_scores[arc]
                elif self.arc_sources[arc] == state - 1:
                    self.rows[row].advance = self.arc_scores[arc]
                else:
                    self.rows[row].irregular = True
                    if self.arc_sources[arc] > state:
                        hmm.shape = LOOPS_BACK
                    elif hmm.shape == CHAIN:
                        hmm.shape = SKIPS_AHEAD

    cdef start_block(self, filler):
        self.block += 1
        self.filler = NULL
        if filler is not None:
            self.filler = <ColumnFiller*>PyCapsule_GetPointer(filler, "ColumnFiller")

    cdef inline void require_scores(self, int number) noexcept nogil:
        """Have an HMM's columns of this block computed, if they come on demand."""
        cdef Hmm* hmm = self.hmms + number
        cdef int row
        if self.filler and hmm.scored_block != self.block:
            hmm.scored_block = self.block
            for row in range(hmm.first_row, hmm.first_row + hmm.states):
                self.require_column(self.rows[row].column)

    cdef inline void require_column(self, int column) noexcept nogil:
        if self.filler and self.scored_blocks[column] != self.block:
            self.scored_blocks[column] = self.block
            self.filler.fill(self.filler.scorer, column)

    cdef inline int first_row(self, int hmm) noexcept nogil:
        return self.hmms[hmm].first_row

    cdef inline int slots(self, int hmm) noexcept nogil:
        return self.hmms[hmm].states + 1

    cdef inline double tee_score(self, int hmm) noexcept nogil:
        return self.hmms[hmm].tee

    cdef inline bint is_tee(self, int hmm) noexcept nogil:
        return self.hmms[hmm].tee > -INFINITY

    cdef inline const Token* unchanging(self, int hmm, const Token* tokens) noexcept nogil:
        """The tokens, copied if moving them in place from last to first would spoil a source."""
        if self.hmms[hmm].shape != LOOPS_BACK:
            return tokens
        return <Token*>memcpy(self.snapshot, tokens, self.slots(hmm) * sizeof(Token))

    cdef inline double lookahead(
        self, int hmm, const Token* tokens, const double* scores
    ) noexcept nogil:
        """The best score that an HMM's tokens will have if their emissions stay as they are."""
        cdef const Row* rows = self.rows + self.hmms[hmm].first_row
        cdef double top = -INFINITY
        cdef Py_ssize_t state
        for state in range(self.hmms[hmm].states):
            top = max(top, tokens[state + 1].score + FORESEEN_FRAMES * scores[rows[state].column])
        return top

    cdef inline int best_source(self, const Token* tokens, int row, double* top) noexcept nogil:
        """Try all the arcs into one state. Ties go to the lowest source."""
        cdef int arc, best = 0
        cdef double score
        top[0] = -INFINITY
        for arc in range(self.arc_starts[row], self.arc_starts[row + 1]):
            score = tokens[self.arc_sources[arc]].score + self.arc_scores[arc]
            if score > top[0]:
                best, top[0] = self.arc_sources[arc], score
        return best

    cdef inline Token exit_token(self, int number, const Token* tokens) noexcept nogil:
        """The best token out of an HMM: from its states, or straight through a tee."""
        cdef const Hmm* hmm = self.hmms + number
        cdef int source = hmm.states, row = hmm.first_row + hmm.states
        cdef double searched, score = tokens[source].score + self.rows[row].advance
        if self.rows[row].irregular:
            source = self.best_source(tokens, row, &searched)
            score = searched
        if tokens[0].score + hmm.tee > score:
            source, score = 0, tokens[0].score + hmm.tee
        return Token(score, tokens[source].language, tokens[source].history)
