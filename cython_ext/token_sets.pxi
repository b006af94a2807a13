# Lattice generation, by HVite's word-pair approximation: each state keeps its few best tokens
# whose last words differ. The plain search runs in step and makes every pruning decision, so the
# first token of each set is the plain search's own.

cdef struct Arc:  # one way to reach a word end. Those of one word end are consecutive, best first.
    double score  # of the whole path so far
    float language
    int32_t previous  # the first arc of the word end before, or -1
    int32_t first  # of this word end
    int32_t node
    int32_t frame


cdef class LatticeSearch(Search):
    """``width`` is the most tokens in a set. Their histories are first arcs."""

    cdef int width
    cdef Token* sets  # one for each of the plain search's tokens, best first
    cdef int* sizes
    cdef Token* fresh  # for one HMM's new sets, and then merged, leaving and results
    cdef int* fresh_sizes
    cdef Token* merged
    cdef Token* leaving
    cdef int result_size
    cdef Token* results
    cdef Py_ssize_t* stamps  # for each node: the last merge that took a token from it
    cdef Py_ssize_t stamp, arc_count, arc_capacity
    cdef Arc* arcs

    def __cinit__(self, network, settings):
        self.width = settings.tokens
        cdef size_t rows = 1, size = self.width * sizeof(Token)
        cdef int hmm
        for hmm in range(self.hmm_starts.shape[0] - 1):
            rows = max(rows, <size_t>(self.hmm_starts[hmm + 1] - self.hmm_starts[hmm]))
        self.sets = <Token*>calloc(self.token_count, size)
        self.sizes = <int*>calloc(self.token_count, sizeof(int))
        self.fresh = <Token*>calloc(rows + 3, size)
        self.fresh_sizes = <int*>calloc(rows, sizeof(int))
        self.stamps = <Py_ssize_t*>calloc(self.nodes + 1, sizeof(Py_ssize_t))
        if not (self.sets and self.sizes and self.fresh and self.fresh_sizes and self.stamps):
            raise MemoryError()
        self.merged = self.fresh + rows * self.width
        self.leaving, self.results = self.merged + self.width, self.merged + 2 * self.width
        if not self.make_room_for_arcs():
            raise MemoryError()
        cdef int start = self.first_tokens[<int>network.start]
        self.set_at(start)[0], self.sizes[start] = Token(0, 0, -1), 1
        self.cross_links_with_sets()

    def __dealloc__(self):
        free(self.sets)
        free(self.sizes)
        free(self.fresh)
        free(self.fresh_sizes)
        free(self.stamps)
        free(self.arcs)

    def word_ends(self):
        """Return those on complete paths, in order of time, and last the end of the network.

        Each is (node, frame, arcs), and an arc is (the word end before or -1, score, language).
        """
        cdef Py_ssize_t i
        cdef Arc* arc
        for i in range(self.token_count):
            self.sizes[i] = 0
        if not self.collect_arcs():
            raise MemoryError()
        ends, numbers = [], {-1: -1}
        for i in range(self.arc_count):
            arc = self.arcs + i
            if arc.first == i:
                numbers[i] = len(ends)
                ends.append((arc.node, arc.frame, []))
            ends[len(ends) - 1][2].append((numbers[arc.previous], arc.score, arc.language))
        last = [
            (numbers[self.results[i].history], self.results[i].score, self.results[i].language)
            for i in range(self.result_size)
        ]
        return [*ends, (-1, self.frame, last)]

    cdef bint advance(self, const double* scores) noexcept nogil:
        cdef double threshold = self.threshold
        if not (Search.advance(self, scores) and self.make_room_for_arcs()):
            return False
        self.step_sets(scores, threshold)
        self.cross_links_with_sets()
        return True

    cdef inline Token* set_at(self, Py_ssize_t token) noexcept nogil:
        return self.sets + token * self.width

    cdef int merge(
        self, Token* kept, int size, const Token* added, int count, double gain, float language,
        double threshold,
    ) noexcept nogil:
        """Merge two sets into ``kept``, which wins ties, and return its size."""
        cdef int i = 0, j = 0, total = 0, word
        cdef Token token
        if not count or not added[0].score + gain > threshold:
            return size
        self.stamp += 1
        while total < self.width:
            if j < count and (i == size or added[j].score + gain > kept[i].score):
                token = Token(added[j].score + gain, added[j].language + language, added[j].history)
                j += 1
            elif i < size:
                token = kept[i]
                i += 1
            else:
                break
            if not token.score > threshold:
                break
            word = self.arcs[token.history].node if token.history >= 0 else self.nodes
            if self.stamps[word] != self.stamp:
                self.stamps[word], self.merged[total] = self.stamp, token
                total += 1
        memcpy(kept, self.merged, total * sizeof(Token))
        return total

    cdef int gather(self, Token* kept, int entry, int row, double threshold) noexcept nogil:
        """The set that the arcs into one row of an HMM bring."""
        cdef int arc, source, size = 0
        for arc in range(self.arc_starts[row], self.arc_starts[row + 1]):
            source = entry + self.arc_sources[arc]
            size = self.merge(
                kept, size, self.set_at(source), self.sizes[source], self.arc_scores[arc], 0,
                threshold,
            )
        return size

    cdef void step_sets(self, const double* scores, double threshold) noexcept nogil:
        cdef int node, hmm, entry, row, states, state, i
        cdef Token* tokens
        for node in range(self.nodes):
            hmm, entry = self.node_types[node], self.first_tokens[node]
            if hmm < 0:
                continue
            row, states = self.hmm_starts[hmm], self.first_tokens[node + 1] - entry - 1
            for state in range(states):
                self.fresh_sizes[state] = 0
                if self.alive[node]:
                    tokens = self.fresh + state * self.width
                    self.fresh_sizes[state] = self.gather(tokens, entry, row + state, threshold)
            self.sizes[entry] = 0
            for state in range(states):
                tokens = self.set_at(entry + 1 + state)
                self.sizes[entry + 1 + state] = self.fresh_sizes[state]
                for i in range(self.fresh_sizes[state]):
                    tokens[i] = self.fresh[state * self.width + i]
                    tokens[i].score += scores[self.state_columns[row + state]]

    cdef void cross_links_with_sets(self) noexcept nogil:
        cdef int node, hmm, entry, size, link, target
        cdef double gain
        self.result_size = 0
        for node in range(self.nodes):
            hmm, entry = self.node_types[node], self.first_tokens[node]
            size, gain = 0, 0
            if hmm >= 0:
                if self.alive[node]:
                    size = self.gather(
                        self.leaving, entry, self.hmm_starts[hmm + 1] - 1, self.threshold
                    )
                gain = self.tee_scores[hmm]
            elif hmm == WORD_END:
                gain = self.word_end_score(node)
            size = self.merge(
                self.leaving, size, self.set_at(entry), self.sizes[entry], gain, 0, self.threshold
            )
            if hmm < 0:
                self.sizes[entry] = 0
            if not size or (hmm == WORD_END and self.leaving[0].score < self.word_threshold):
                continue
            if hmm == WORD_END:
                self.note_arcs(node, size)
                size = 1
            if node == self.end_node:
                memcpy(self.results, self.leaving, size * sizeof(Token))
                self.result_size = size
            for link in range(self.link_starts[node], self.link_starts[node + 1]):
                target = self.first_tokens[self.link_targets[link]]
                self.sizes[target] = self.merge(
                    self.set_at(target), self.sizes[target], self.leaving, size,
                    self.grammar_scale * self.link_scores[link], <float>self.link_scores[link],
                    self.threshold,
                )

    cdef void note_arcs(self, int node, int size) noexcept nogil:
        """Record the leaving set. Its best token alone goes on."""
        cdef int32_t i, first = self.arc_count
        cdef Token token
        for i in range(size):
            token = self.leaving[i]
            self.arcs[first + i] = Arc(
                token.score, token.language, token.history, first, node, self.frame
            )
        self.arc_count += size
        self.leaving[0].language, self.leaving[0].history = 0, first

    cdef bint make_room_for_arcs(self) noexcept nogil:
        cdef Py_ssize_t wanted, per_frame = <Py_ssize_t>self.nodes * self.width
        cdef Arc* grown
        if self.arc_count + per_frame <= self.arc_capacity:
            return True
        if self.arc_count and not self.collect_arcs():
            return False
        wanted = 2 * self.arc_count + 2 * per_frame + 16384
        if wanted > self.arc_capacity:
            grown = <Arc*>realloc(self.arcs, wanted * sizeof(Arc))
            if grown == NULL:
                return False
            self.arcs, self.arc_capacity = grown, min(wanted, 0x7FFFFFFF)
        return self.arc_count + per_frame <= self.arc_capacity

    cdef bint collect_arcs(self) noexcept nogil:
        """Drop the word ends that no token leads to."""
        cdef int32_t* places = <int32_t*>calloc(self.arc_count + 1, sizeof(int32_t))
        cdef int32_t* place = places + 1  # so that a history of -1 has one too
        cdef int32_t i, j, kept = 0
        cdef Arc arc
        if places == NULL:
            return False
        for i in range(self.token_count):
            for j in range(self.sizes[i]):
                place[self.set_at(i)[j].history] = 1
        for j in range(self.result_size):
            place[self.results[j].history] = 1
        for i in range(self.arc_count - 1, -1, -1):
            if place[self.arcs[i].first]:
                place[i] = place[self.arcs[i].previous] = 1
        place[-1] = -1
        for i in range(self.arc_count):
            if place[i]:
                arc, place[i] = self.arcs[i], kept
                arc.first, arc.previous = place[arc.first], place[arc.previous]
                self.arcs[kept] = arc
                kept += 1
        for i in range(self.token_count):
            for j in range(self.sizes[i]):
                self.set_at(i)[j].history = place[self.set_at(i)[j].history]
        for j in range(self.result_size):
            self.results[j].history = place[self.results[j].history]
        self.arc_count = kept
        free(places)
        return True
