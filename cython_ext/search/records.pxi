# The histories of tokens. Each is a chain of records, written as the path leaves a word or, when
# asked, leaves a model or enters a state. One mechanism thus yields all three levels.
#
# For a lattice, a token that loses a merge is kept in a COMPETITOR record of the winner. A record
# always follows those that it refers to. Records that no token needs are collected, so memory
# follows the live paths.

cpdef enum RecordKind:
    WORD = 0
    MODEL = 1
    STATE = 2
    NAME = 3  # of the word that the next WORD record will end
    COMPETITOR = 4

cdef struct Record:
    double score  # of the whole path so far. COMPETITOR: the winner's score less the loser's
    float language  # COMPETITOR: the loser's less the winner's
    int32_t previous
    int32_t loser  # COMPETITOR: the loser's history
    int32_t node
    int32_t frame  # frames consumed
    int16_t kind
    int16_t state  # STATE: HTK's number, in which 2 is the first emitting state

cdef union Mark:  # of a record, during a collection
    float loss  # the least by which a path through it trails a live token
    int32_t place  # once it has been moved

cdef enum:
    LEAST_BETWEEN_COLLECTIONS = 1 << 16


@cython.final
cdef class Records:
    cdef Array array  # of Record
    cdef Array marks  # of Mark; the first is for the history -1
    cdef Py_ssize_t survivors  # of the last collection
    cdef bint out_of_memory

    def __cinit__(self):
        self.array, self.marks = Array(sizeof(Record)), Array(sizeof(Mark))

    cdef inline Record* at(self, Py_ssize_t index) noexcept nogil:
        return <Record*>self.array.items + index

    cdef inline void add(self, Token* token, Record record) noexcept nogil:
        if not self.array.reserve(self.array.count + 1):
            self.out_of_memory = True
            return
        self.at(self.array.count)[0] = record
        token.history = self.array.count
        self.array.count += 1

    cdef inline void note(
        self, Token* token, RecordKind kind, int node, int frame, int state
    ) noexcept nogil:
        self.add(
            token,
            Record(
                score=token.score, language=token.language, previous=token.history, loser=-1,
                node=node, frame=frame, kind=kind, state=state,
            ),
        )

    cdef inline void note_word(self, Token* token, int node, int frame) noexcept nogil:
        self.note(token, WORD, node, frame, 0)
        token.language = 0

    cdef inline void note_competitor(self, Token* winner, Token loser) noexcept nogil:
        if loser.history == winner.history:
            return
        self.add(
            winner,
            Record(
                score=winner.score - loser.score, language=loser.language - winner.language,
                previous=winner.history, loser=loser.history, node=-1, frame=0, state=0,
                kind=COMPETITOR,
            ),
        )

    cdef inline int latest_node(self, int history, RecordKind kind) noexcept nogil:
        """The node of the latest record of one kind in a history, or -1."""
        while history >= 0 and self.at(history).kind != kind:
            history = self.at(history).previous
        return self.at(history).node if history >= 0 else -1

    cdef inline int latest_name(self, int history) noexcept nogil:
        return self.latest_node(history, NAME)

    cdef list chain(self, int history):
        """The WORD, MODEL and STATE records of a history, in order."""
        cdef Record* r
        found = []
        while history >= 0:
            r = self.at(history)
            if r.kind != NAME and r.kind != COMPETITOR:
                found.append((r.kind, r.node, r.state, r.frame, r.score, r.language))
            history = r.previous
        return found[::-1]

    # A collection is start_collection, keep for all tokens, compact, and renumber for all tokens.

    cdef inline bint are_due_for_collection(self) noexcept nogil:
        # Growing with the survivors keeps the collections' total cost linear.
        return self.array.count > 2 * self.survivors + LEAST_BETWEEN_COLLECTIONS

    cdef inline Mark* mark(self, Py_ssize_t history) noexcept nogil:
        return <Mark*>self.marks.items + history + 1

    cdef bint start_collection(self) noexcept nogil:
        cdef Py_ssize_t i
        if not self.marks.reserve(self.array.count + 1):
            self.out_of_memory = True
            return False
        for i in range(-1, self.array.count):
            self.mark(i).loss = INFINITY
        return True

    cdef inline void keep(self, Token* tokens, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(count):
            if tokens[i].score == -INFINITY:
                tokens[i].history = -1
            self.mark(tokens[i].history).loss = 0

    cdef void compact(self, double lattice_beam) noexcept nogil:
        """Keep the paths that are within ``lattice_beam`` of the token that they lead to."""
        cdef Py_ssize_t i, kept = 0
        cdef Record* record
        cdef float loss
        for i in range(self.array.count - 1, -1, -1):
            loss = self.mark(i).loss
            if loss == INFINITY:
                continue
            record = self.at(i)
            self.mark(record.previous).loss = min(self.mark(record.previous).loss, loss)
            if record.kind != COMPETITOR:
                continue
            if loss + record.score <= lattice_beam:
                loss += <float>record.score
                self.mark(record.loser).loss = min(self.mark(record.loser).loss, loss)
            else:
                record.loser = record.previous  # no competitor is left

        self.mark(-1).place = -1
        for i in range(self.array.count):
            if self.mark(i).loss == INFINITY:
                continue
            record = self.at(i)
            record.previous = self.mark(record.previous).place
            record.loser = self.mark(record.loser).place
            if record.kind == COMPETITOR and record.loser == record.previous:
                self.mark(i).place = record.previous
            else:
                self.at(kept)[0] = record[0]
                self.mark(i).place = kept
                kept += 1
        self.array.count = self.survivors = kept

    cdef inline void renumber(self, Token* tokens, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(count):
            tokens[i].history = self.mark(tokens[i].history).place
