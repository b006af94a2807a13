"""Viterbi search by token passing over a network of HMMs and word ends.

A token is the best partial path into some state. Its history is a chain of records, each
written as the path leaves a word or, when asked, leaves a model or enters a state. One
mechanism thus yields all three levels. Records that no token reaches any more are collected, so
memory follows the live paths.

svmhtk/decoding/search_network.py lays out the arrays.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memcpy

cpdef enum Level:
    WORD = 0
    MODEL = 1
    STATE = 2

cpdef enum NodeType:  # besides these, a node's type is the number of its HMM
    NULL_NODE = -1
    WORD_END = -2

cdef struct Token:
    double score
    float language  # unscaled link scores since the last word end
    int32_t history  # the latest record, or -1

cdef struct Record:
    double score  # of the whole path so far
    float language
    int32_t previous
    int32_t node
    int32_t frame  # frames consumed
    int32_t level
    int32_t state  # at STATE level, HTK's number: 2 is the first emitting state

cdef struct Arrival:  # the usual two ways into a state, or -inf
    double stay
    double advance  # from the state before
    int32_t column
    bint irregular  # there are other arcs too, so the full list must be tried

cdef enum Shape:  # of an HMM's emitting states
    CHAIN, SKIPS_AHEAD, LOOPS_BACK

cdef Token DEAD = Token(-INFINITY, 0, -1)


cdef inline double step_chain(
    Token* tokens, const Arrival* arrivals, Py_ssize_t states, const double* scores,
    double threshold,
) noexcept nogil:
    """The commonest case of Search.step_any: no skips and no tracing. Returns the best score."""
    cdef double advance, stay, top = -INFINITY
    cdef Py_ssize_t state
    cdef const Token* source
    for state in range(states - 1, -1, -1):
        advance = tokens[state].score + arrivals[state].advance
        stay = tokens[state + 1].score + arrivals[state].stay
        # An index, because a branch on the scores could not be predicted.
        source = tokens + state + (stay > advance)
        tokens[state + 1].language, tokens[state + 1].history = source.language, source.history
        stay = max(advance, stay)
        if threshold > -INFINITY:  # the compiler hoists this test out of the loop
            stay = stay if stay > threshold else -INFINITY
        stay += scores[arrivals[state].column]
        tokens[state + 1].score, top = stay, max(top, stay)
    return top


cdef double ranked(double* values, Py_ssize_t count, Py_ssize_t rank) noexcept nogil:
    """The value that ``rank`` others would precede in falling order (Hoare's selection)."""
    cdef Py_ssize_t low = 0, high = count - 1, i, j
    cdef double pivot
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] > pivot:
                i += 1
            while values[j] < pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < rank:
            low = i
        if rank < i:
            high = j
    return values[rank]


cdef class Search:
    """One utterance: construct, ``feed`` blocks of scores, then ``finish``."""

    cdef const int32_t[::1] node_types, first_tokens, link_starts, link_targets
    cdef const int32_t[::1] hmm_starts, state_columns, arc_starts, arc_sources
    cdef const double[::1] arc_scores, tee_scores, link_scores, word_scores
    cdef double grammar_scale, penalty, pronunciation_scale, beam, threshold
    cdef double word_beam, word_threshold
    cdef Py_ssize_t most_models
    cdef int nodes, end_node, frame, token_count, record_count, capacity
    cdef bint trace_models, trace_states
    # For each node its entry token, and for an HMM then those of its states.
    cdef Token* tokens
    cdef Token* snapshot  # of one HMM's tokens
    cdef Shape* shapes  # for each HMM
    cdef Arrival* arrivals  # for each row of the HMM tables
    cdef bint* alive  # for each node: whether any of its states holds a token
    cdef double* tops  # for each node its best score, and then room to rank those
    cdef Record* records
    cdef Token result

    def __cinit__(self, network, settings):
        self.node_types, self.first_tokens = network.node_types, network.first_tokens
        self.link_starts, self.link_targets = network.link_starts, network.link_targets
        self.link_scores, self.word_scores = network.link_scores, network.word_scores
        hmms = network.hmms
        self.hmm_starts, self.state_columns = hmms.starts, hmms.columns
        self.arc_starts, self.arc_sources = hmms.arc_starts, hmms.arc_sources
        self.arc_scores, self.tee_scores = hmms.arc_scores, hmms.tee_scores
        self.grammar_scale, self.penalty = settings.grammar_scale, settings.penalty
        self.pronunciation_scale, self.beam = settings.pronunciation_scale, settings.beam
        self.word_beam, self.most_models = settings.word_beam, settings.most_models
        self.trace_models, self.trace_states = settings.detailed, settings.trace_states
        self.nodes, self.end_node = self.node_types.shape[0], network.end
        self.token_count = self.first_tokens[self.nodes]

        self.tokens = <Token*>malloc(self.token_count * sizeof(Token))
        cdef size_t rows = self.state_columns.shape[0] + 1  # malloc(0) may give NULL
        self.snapshot = <Token*>malloc(rows * sizeof(Token))
        self.shapes = <Shape*>calloc(self.hmm_starts.shape[0], sizeof(Shape))
        self.alive = <bint*>calloc(self.nodes, sizeof(bint))
        self.arrivals = <Arrival*>malloc(rows * sizeof(Arrival))
        if not (self.tokens and self.snapshot and self.shapes and self.alive and self.arrivals):
            raise MemoryError()
        self.tops = <double*>malloc(2 * self.nodes * sizeof(double))
        if not (self.tops and self.make_room()):
            raise MemoryError()
        self.summarise_arcs()
        cdef int i
        for i in range(self.token_count):
            self.tokens[i] = DEAD
        self.tokens[self.first_tokens[<int>network.start]] = Token(0, 0, -1)
        self.threshold = self.word_threshold = -INFINITY
        self.cross_links()

    def __dealloc__(self):
        free(self.tokens)
        free(self.snapshot)
        free(self.shapes)
        free(self.alive)
        free(self.arrivals)
        free(self.tops)
        free(self.records)

    def feed(self, const double[:, ::1] scores):
        """Consume (frames, columns) log scores."""
        cdef Py_ssize_t t
        with nogil:
            for t in range(scores.shape[0]):
                if not self.advance(&scores[t, 0]):
                    raise MemoryError()

    def finish(self):
        """Return the best complete path as (its score, its records in order), or None.

        Each record is (level, node, state, frame, score, language).
        """
        if self.result.score == -INFINITY:
            return None
        path = []
        cdef Record* r
        cdef int32_t index = self.result.history
        while index >= 0:
            r = self.records + index
            path.append((r.level, r.node, r.state, r.frame, r.score, r.language))
            index = r.previous
        path.reverse()
        return self.result.score, path

    cdef bint advance(self, const double* scores) noexcept nogil:
        """Consume one frame. False if memory has run out."""
        if not self.make_room():
            return False
        self.threshold = self.step_models(scores) - self.beam
        if self.most_models:
            self.cap_models()
        if self.word_beam < INFINITY:
            self.word_threshold = self.best_word_end() - self.word_beam
        self.frame += 1
        self.cross_links()
        return True

    cdef void cap_models(self) noexcept nogil:
        """Keep the best ``most_models``, and any that tie with the last of them."""
        cdef Py_ssize_t node, i, count = 0
        cdef double* ranking = self.tops + self.nodes
        for node in range(self.nodes):
            if self.alive[node]:
                ranking[count] = self.tops[node]
                count += 1
        if count <= self.most_models:
            return
        cdef double least = ranked(ranking, count, self.most_models - 1)
        for node in range(self.nodes):
            if self.alive[node] and self.tops[node] < least:
                self.alive[node] = False
                for i in range(self.first_tokens[node], self.first_tokens[node + 1]):
                    self.tokens[i] = DEAD

    cdef inline double word_end_score(self, int node) noexcept nogil:
        return self.penalty + self.pronunciation_scale * self.word_scores[node]

    cdef double best_word_end(self) noexcept nogil:
        """The best score with which a token will leave a word in this frame."""
        cdef int node, after
        cdef double score, best = -INFINITY
        for node in range(self.nodes):
            if not self.alive[node]:
                continue
            score = self.leave_model(
                self.tokens + self.first_tokens[node], node, self.node_types[node]
            ).score
            after = self.link_targets[self.link_starts[node]]  # an HMM has just one link
            while self.node_types[after] >= 0 and score > -INFINITY:
                score += self.tee_scores[self.node_types[after]]
                after = self.link_targets[self.link_starts[after]]
            best = max(best, score + self.word_end_score(after))
        return best

    cdef inline void note(self, Token* token, int level, int node, int state) noexcept nogil:
        self.records[self.record_count] = Record(
            token.score, token.language, token.history, node, self.frame, level, state
        )
        token.history = self.record_count
        self.record_count += 1

    cdef void summarise_arcs(self) noexcept:
        cdef int hmm, row, arc, state
        for hmm in range(self.hmm_starts.shape[0] - 1):
            for row in range(self.hmm_starts[hmm], self.hmm_starts[hmm + 1]):
                state = row - self.hmm_starts[hmm] + 1
                self.arrivals[row] = Arrival(-INFINITY, -INFINITY, self.state_columns[row], False)
                for arc in range(self.arc_starts[row], self.arc_starts[row + 1]):
                    if self.arc_sources[arc] == state:
                        self.arrivals[row].stay = self.arc_scores[arc]
                    elif self.arc_sources[arc] == state - 1:
                        self.arrivals[row].advance = self.arc_scores[arc]
                    else:
                        self.arrivals[row].irregular = True
                        if self.arc_sources[arc] > state:
                            self.shapes[hmm] = LOOPS_BACK
                        elif self.shapes[hmm] == CHAIN and row + 1 < self.hmm_starts[hmm + 1]:
                            self.shapes[hmm] = SKIPS_AHEAD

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

    cdef double step_any(
        self, Token* tokens, int node, int hmm, const double* scores
    ) noexcept nogil:
        """Move one HMM's tokens a frame on, and return their best score."""
        cdef int state, source, first_row = self.hmm_starts[hmm]
        cdef int states = self.hmm_starts[hmm + 1] - first_row - 1
        cdef double score, top = -INFINITY
        cdef const Token* before = tokens
        if self.shapes[hmm] == LOOPS_BACK:
            before = <Token*>memcpy(self.snapshot, tokens, (states + 1) * sizeof(Token))
        for state in range(states, 0, -1):  # last first, so that it can be done in place
            source = self.best_source(before, first_row + state - 1, &score)
            # As in HVite, the last frame's beam is applied before the emission.
            if score > self.threshold:
                tokens[state] = Token(score, before[source].language, before[source].history)
                if self.trace_states and source != state:
                    self.note(tokens + state, STATE, node, state + 1)
                tokens[state].score += scores[self.state_columns[first_row + state - 1]]
                top = max(top, tokens[state].score)
            else:
                tokens[state] = DEAD
        return top

    cdef double step_models(self, const double* scores) noexcept nogil:
        """Move every token one frame on inside its HMM, and return the best score."""
        cdef int node, hmm, row
        cdef double top, best = -INFINITY
        cdef Token* tokens
        for node in range(self.nodes):
            hmm = self.node_types[node]
            tokens = self.tokens + self.first_tokens[node]
            if hmm < 0 or not (self.alive[node] or tokens[0].score > -INFINITY):
                continue
            if self.shapes[hmm] == CHAIN and not self.trace_states:
                row = self.hmm_starts[hmm]
                top = step_chain(
                    tokens, self.arrivals + row, self.hmm_starts[hmm + 1] - row - 1, scores,
                    self.threshold,
                )
            else:
                top = self.step_any(tokens, node, hmm, scores)
            tokens[0] = DEAD
            self.alive[node], self.tops[node] = top > -INFINITY, top
            best = max(best, top)
        return best

    cdef inline Token leave_model(self, const Token* tokens, int node, int hmm) noexcept nogil:
        """The best token out of an HMM: from its states, or straight through a tee."""
        cdef int row = self.hmm_starts[hmm + 1] - 1, source = row - self.hmm_starts[hmm]
        cdef double searched, score = tokens[source].score + self.arrivals[row].advance
        if self.arrivals[row].irregular and self.alive[node]:
            source = self.best_source(tokens, row, &searched)
            score = searched
        if tokens[0].score + self.tee_scores[hmm] > score:
            source, score = 0, tokens[0].score + self.tee_scores[hmm]
        return Token(score, tokens[source].language, tokens[source].history)

    cdef void cross_links(self) noexcept nogil:
        """Pass tokens between nodes, which takes no time. The nodes' order allows one sweep."""
        cdef Py_ssize_t node, hmm, link
        cdef double score, threshold = self.threshold
        cdef Token token
        cdef Token* tokens
        cdef Token* target
        self.result = DEAD
        for node in range(self.nodes):
            hmm = self.node_types[node]
            tokens = self.tokens + self.first_tokens[node]
            if hmm >= 0:
                token = self.leave_model(tokens, node, hmm)
            else:
                token = tokens[0]
                tokens[0] = DEAD
                if hmm == WORD_END:
                    token.score += self.word_end_score(node)
                    if token.score < self.word_threshold:
                        continue
            if not token.score > threshold:
                continue
            if hmm == WORD_END:
                self.note(&token, WORD, node, 0)
                token.language = 0
            elif hmm >= 0 and self.trace_models:
                self.note(&token, MODEL, node, 0)
            if node == self.end_node:
                self.result = token
            for link in range(self.link_starts[node], self.link_starts[node + 1]):
                target = self.tokens + self.first_tokens[self.link_targets[link]]
                score = token.score + self.grammar_scale * self.link_scores[link]
                if score > target.score and score > threshold:
                    target[0] = Token(
                        score, token.language + <float>self.link_scores[link], token.history
                    )

    cdef bint make_room(self) noexcept nogil:
        """Make sure that one more frame's records fit. False if memory has run out."""
        cdef Py_ssize_t wanted, per_frame = self.token_count + 2 * self.nodes
        cdef Record* grown
        if self.record_count + per_frame <= self.capacity:
            return True
        if self.record_count and not self.collect():
            return False
        # Growing with the survivors keeps the collections' total cost linear.
        wanted = 2 * <Py_ssize_t>self.record_count + 4 * per_frame + 16384
        if wanted > self.capacity:
            grown = <Record*>realloc(self.records, wanted * sizeof(Record))
            if grown == NULL:
                return False
            self.records, self.capacity = grown, min(wanted, 0x7FFFFFFF)
        return self.record_count + per_frame <= self.capacity

    cdef bint collect(self) noexcept nogil:
        """Drop the records that no token leads to. A record always follows its predecessor."""
        cdef int32_t* places = <int32_t*>malloc(self.record_count * sizeof(int32_t))
        cdef int32_t i, index, kept = 0
        if places == NULL:
            return False
        for i in range(self.record_count):
            places[i] = -1
        for i in range(self.token_count):
            index = self.tokens[i].history
            while index >= 0 and places[index] < 0:
                places[index] = 0
                index = self.records[index].previous
        for i in range(self.record_count):
            if places[i] == 0:
                self.records[kept] = self.records[i]
                if self.records[kept].previous >= 0:
                    self.records[kept].previous = places[self.records[kept].previous]
                places[i] = kept
                kept += 1
        for i in range(self.token_count):
            if self.tokens[i].history >= 0:
                self.tokens[i].history = places[self.tokens[i].history]
        self.record_count = kept
        free(places)
        return True


include "token_sets.pxi"
