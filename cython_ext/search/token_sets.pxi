# HVite's way to a lattice, the word-pair approximation: each state keeps its few best tokens
# whose last words differ. The first token of each set is the one that the plain search would have,
# and makes every pruning decision. This is for word networks, so the only state is 0.

cdef struct TokenSet:  # best first, up to the first dead token
    Token* tokens
    Py_ssize_t stride


cdef inline TokenSet set_in(Instance* instance, int slot) noexcept nogil:
    """The sets interleave, so that their first tokens lie as those of the plain search do."""
    return TokenSet(tokens=tokens_of(instance) + slot, stride=instance.slots)


cdef class TokenSetSearch(Search):
    cdef int width  # the most tokens in a set
    cdef Token* scratch  # for one HMM's new sets, and then merged and leaving
    cdef TokenSet merged, leaving
    cdef Py_ssize_t* stamps  # for each node: the last merge that took a token from it
    cdef Py_ssize_t stamp

    def __cinit__(self, network, settings):
        cdef Py_ssize_t slots = self.hmms.most_slots
        self.width = settings.tokens
        self.scratch = <Token*>zeroed((slots + 2) * self.width, sizeof(Token))
        self.merged = TokenSet(self.scratch + slots * self.width, 1)
        self.leaving = TokenSet(self.merged.tokens + self.width, 1)
        self.stamps = <Py_ssize_t*>zeroed(self.nodes.shape[0], sizeof(Py_ssize_t))

    def __dealloc__(self):
        free(self.scratch)
        free(self.stamps)

    cdef inline Token member(self, TokenSet tokens, int rank) noexcept nogil:
        return tokens.tokens[rank * tokens.stride] if rank < self.width else DEAD

    cdef inline void copy(self, TokenSet target, TokenSet source, double gain) noexcept nogil:
        cdef int rank
        for rank in range(self.width):
            target.tokens[rank * target.stride] = self.member(source, rank)
            target.tokens[rank * target.stride].score += gain
            if self.member(source, rank).score == -INFINITY:
                break

    cdef void merge(
        self, TokenSet kept, TokenSet added, double gain, float language
    ) noexcept nogil:
        """Merge two sets into ``kept``, which wins ties."""
        cdef int i = 0, j = 0, total = 0, word
        cdef Token token
        if not added.tokens[0].score + gain > self.threshold:
            return
        self.stamp += 1
        while total < self.width:
            token = self.member(added, j)
            if token.score + gain > self.member(kept, i).score:
                token = Token(token.score + gain, token.language + language, token.history)
                j += 1
            else:
                token = self.member(kept, i)
                i += 1
            if not token.score > self.threshold:
                self.merged.tokens[total] = DEAD
                break
            word = self.records.latest_node(token.history, WORD) + 1
            if self.stamps[word] != self.stamp:
                self.stamps[word], self.merged.tokens[total] = self.stamp, token
                total += 1
        self.copy(kept, self.merged, 0)

    cdef void gather(self, TokenSet kept, Instance* instance, int row) noexcept nogil:
        """Find the set that the arcs into one row of an HMM bring."""
        cdef int arc
        kept.tokens[0] = DEAD
        for arc in range(self.hmms.arc_starts[row], self.hmms.arc_starts[row + 1]):
            self.merge(
                kept, set_in(instance, self.hmms.arc_sources[arc]), self.hmms.arc_scores[arc], 0
            )

    cdef inline TokenSet fresh(self, int slot) noexcept nogil:
        return TokenSet(self.scratch + <Py_ssize_t>slot * self.width, 1)

    cdef double step_models(self, const double* scores) noexcept nogil:
        cdef Active* active = <Active*>self.active.items
        cdef Py_ssize_t i
        cdef double best = -INFINITY
        for i in range(self.active.count):
            self.hmms.require_scores(active[i].instance.type)
            active[i].best = active[i].lookahead = self.step_sets(active[i].instance, scores)
            active[i].exit = self.hmms.exit_token(
                active[i].instance.type, tokens_of(active[i].instance)
            ).score
            best = max(best, active[i].best)
        return best

    cdef double step_sets(self, Instance* instance, const double* scores) noexcept nogil:
        """Move one HMM's sets a frame on, and return their best score."""
        cdef Token* firsts = tokens_of(instance)
        cdef int state, row, first_row = self.hmms.first_row(instance.type)
        cdef double score, top = -INFINITY
        for state in range(1, instance.slots):
            row = first_row + state - 1
            self.gather(self.fresh(state), instance, row)
            if self.trace_states and self.fresh(state).tokens.score > -INFINITY:
                if self.hmms.best_source(firsts, row, &score) != state:
                    self.records.note(
                        self.fresh(state).tokens, STATE, instance.node, self.frame, state + 1
                    )
        firsts[0] = DEAD
        for state in range(1, instance.slots):
            score = scores[self.hmms.rows[first_row + state - 1].column]
            self.copy(set_in(instance, state), self.fresh(state), score)
            top = max(top, firsts[state].score)
        return top

    cdef void leave(self, Instance* instance) noexcept nogil:
        cdef Token* first = self.leaving.tokens
        cdef int node = instance.node
        cdef double gain = 0
        first[0] = DEAD
        if instance.type >= 0:
            self.gather(
                self.leaving, instance, self.hmms.first_row(instance.type) + instance.slots - 1
            )
            gain = self.hmms.tee_score(instance.type)
        elif instance.type == WORD_END:
            gain = self.word_cost(node)
        self.merge(self.leaving, set_in(instance, 0), gain, 0)
        if first.score == -INFINITY:
            return
        if instance.type == WORD_END or self.is_null_word(node):
            if first.score < self.word_threshold:
                return
        if instance.type == WORD_END:
            self.fold_into_first()
            self.records.note_word(first, node, self.frame)
        elif instance.type >= 0 and self.trace_models:
            self.records.note(first, MODEL, node, self.frame, 0)
        if node == self.end_node:
            self.fold_into_first()
            self.result = first[0]
        self.follow_links_with_set(node)

    cdef void fold_into_first(self) noexcept nogil:
        """Record the rest of the leaving set as competitors of its first, which goes on alone."""
        cdef int rank
        for rank in range(1, self.width):
            if self.leaving.tokens[rank].score == -INFINITY:
                break
            self.records.note_competitor(self.leaving.tokens, self.leaving.tokens[rank])
        self.leaving.tokens[1] = DEAD

    cdef void follow_links_with_set(self, int node) noexcept nogil:
        cdef Py_ssize_t number
        cdef Link link
        cdef Instance* target
        cdef double gain
        for number in range(self.nodes[node].first_link, self.nodes[node + 1].first_link):
            link = self.links[number]
            gain = self.grammar_scale * link.score
            if not self.leaving.tokens.score + gain > self.threshold:
                continue
            target = self.instance_at(link.target, 0, 0)
            if target == NULL:
                return
            self.merge(set_in(target, 0), self.leaving, gain, <float>link.score)
            if target.type < 0 or self.hmms.is_tee(target.type):
                self.waiting.add(target)
