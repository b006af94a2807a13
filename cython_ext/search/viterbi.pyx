"""Viterbi search by token passing, whose work follows the live tokens.

A token is the best partial path into some state. Tokens live in *instances*: an instance is one
node of the network under one language-model state, and exists only while it holds a token. A word
network has no language model, so its only state is 0.

Each frame has four steps:

1. ``step_models`` moves the tokens inside every HMM instance, and adds the emissions.
2. ``prune_models`` applies the beam and the cap, and finds the best word end.
3. ``leave_models`` passes on the tokens that leave an HMM.
4. ``sweep`` passes tokens through the nodes that take no time, in the order of the nodes.

Under an n-gram the beam and the cap go by an instance's *look-ahead score*, in which the present
emission counts a few times more. A path whose state has ceased to fit then makes way early, and no
token enters a model that would be dropped next (Nolden, Schlueter and Ney, Interspeech 2011).

With no beam and no cap the result is exact. svmhtk/decoding/search_network.py lays out the arrays.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memcpy, memmove, memset

include "../scoring/column_filler.pxi"

cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(unsigned long long bits)
    void prefetch "__builtin_prefetch"(const void* address)

cpdef enum NodeType:  # besides these, a node's type is the number of its HMM
    NULL_NODE = -1
    WORD_END = -2  # adds the word's costs, and ends it
    # A prefix tree knows a word before its last phone, so it does those two things apart.
    WORD_NAME = -3
    WORD_BOUNDARY = -4
    PAUSE_END = -5  # ends a pause, which has no costs

cdef struct Node:
    int32_t type
    int32_t first_link
    int32_t fork  # of the prefix tree, whose branches its links are; or as below

cpdef enum Passage:  # what a token does at a link's target
    CROSS = 0  # it goes straight on, since no other can meet it there
    WAIT = 1  # for the sweep
    STAY = 2  # until a later frame, since the target is an HMM with no tee

cdef struct Link:
    double score
    int32_t target
    int32_t branch  # of the prefix tree, whose look-ahead replaces the score; or as below
    int32_t column  # in a prefix tree, that of the next state to emit; or -1
    int32_t passage

cpdef enum:
    NO_BRANCH = -1
    FIRST_CHOICE = -2  # choice n is the branch FIRST_CHOICE - n
    NULL_WORD = -3  # the fork of a word network's own null node, where the word-end beam applies

cdef struct Token:
    double score
    float language  # unscaled log probability since the last word end
    int32_t history  # the latest record, or -1

cdef struct Entrant:  # a token on its way into an HMM
    Token token
    int32_t source
    int32_t node
    int32_t state
    float promised

# A token pays only this share of its look-ahead until its word is known. Paid in full, it would
# have a rare long word pruned beside short ones, which pay for the same frames later.
cdef double LOOK_AHEAD_SHARE = 0.8

cdef Token DEAD = Token(-INFINITY, 0, -1)

cdef enum:
    DEEPEST_PASSAGE = 16  # nodes that a token may cross by recursion
    LINKS_AT_ONCE = 64  # the bits of a mask
    FORESEEN_FRAMES = 2  # in a look-ahead score

include "arrays.pxi"
include "hmm_steps.pxi"
include "instances.pxi"
include "look_ahead.pxi"
include "records.pxi"
include "lattice_arcs.pxi"

cdef struct Active:  # an HMM instance, and what pruning needs to know of it
    Instance* instance
    double best  # of its states' scores
    double lookahead  # under an n-gram; otherwise the same
    double exit  # the score of the token that leaves it


cdef class Search:
    """One utterance: construct, ``feed`` blocks of scores, and ask for the ``best_path``."""

    cdef const Node[::1] nodes
    cdef const Link[::1] links
    cdef const double[::1] word_scores
    cdef int end_node, frame
    cdef double grammar_scale, look_ahead_scale, penalty, pronunciation_scale, best_word_cost
    cdef double beam, word_beam, lattice_beam
    cdef Py_ssize_t most_models
    cdef bint trace_models, trace_states, has_ngrams, is_last_frame, out_of_memory
    # A token must beat these to stay in an HMM, to pass between nodes, and to end a word.
    cdef double threshold, link_threshold, word_threshold
    cdef double least_lookahead  # with which it may enter a model
    cdef const double* scores  # of the present frame

    cdef Hmms hmms
    cdef Instances instances
    cdef WaitingList waiting
    cdef LookAhead look_ahead
    cdef Records records
    cdef Array active  # of Active
    cdef Array ranking  # of double
    cdef Array leavers  # of Active
    cdef Array entrants  # of Entrant
    cdef Token result
    cdef readonly double steps  # of HMMs, summed over the frames

    def __cinit__(self, network, settings):
        self.nodes, self.links, self.word_scores = network.nodes, network.links, network.word_scores
        self.end_node = network.end
        self.grammar_scale, self.penalty = settings.grammar_scale, settings.penalty
        self.look_ahead_scale = LOOK_AHEAD_SHARE * self.grammar_scale
        self.pronunciation_scale = settings.pronunciation_scale
        self.beam, self.word_beam = settings.beam, settings.word_beam
        self.most_models, self.lattice_beam = settings.most_models, settings.lattice_beam
        self.trace_models, self.trace_states = settings.detailed, settings.trace_states
        self.has_ngrams = network.ngrams is not None
        # HVite takes the best word end before its costs, though it prunes each one after them.
        self.best_word_cost = 0
        if self.has_ngrams:
            best_pronunciation = (self.pronunciation_scale * network.word_scores).max()
            self.best_word_cost = self.penalty + best_pronunciation
        self.threshold = self.link_threshold = self.word_threshold = -INFINITY
        self.least_lookahead = -INFINITY
        self.result = DEAD

        cdef int node_count = self.nodes.shape[0] - 1
        self.hmms = Hmms(network.hmms)
        self.instances = Instances(
            buckets=4096 if self.has_ngrams else node_count,
            most_slots=self.hmms.most_slots,
            width=settings.tokens,
        )
        self.waiting = WaitingList(node_count)
        self.records = Records()
        self.active, self.ranking = Array(sizeof(Active)), Array(sizeof(double))
        self.leavers, self.entrants = Array(sizeof(Active)), Array(sizeof(Entrant))
        if self.has_ngrams:
            self.look_ahead = LookAhead(network.ngrams, network.tree)

    def __init__(self, network, settings):
        cdef int state = network.ngrams.start_state if self.has_ngrams else 0
        self.arrive(Token(0, 0, -1), source=0, node=network.start, state=state, promised=0)
        self.sweep()
        self.require_memory()

    def feed(self, const double[:, ::1] scores, filler=None, bint ends=False):
        """Consume (frames, columns) log scores, with the last of which the utterance ``ends``.

        With a ``filler``, a column holds nothing until the search has asked that for it.
        """
        cdef Py_ssize_t t
        self.hmms.start_block(filler)
        with nogil:
            for t in range(scores.shape[0]):
                self.is_last_frame = ends and t == scores.shape[0] - 1
                self.advance(&scores[t, 0])
        self.require_memory()

    def best_path(self):
        """Return the best complete path as (score, records, language since the last word), or None.

        Each record is (kind, node, state, frame, score, language).
        """
        if self.result.score == -INFINITY:
            return None
        return self.result.score, self.records.chain(self.result.history), self.result.language

    def best_partial_path(self):
        """Return the path of the best token that is still in an HMM, as ``best_path`` does."""
        cdef Active* active = <Active*>self.active.items
        cdef Token best = DEAD
        cdef Py_ssize_t i, slot
        for i in range(self.active.count):
            for slot in range(1, active[i].instance.slots):
                if tokens_of(active[i].instance)[slot].score > best.score:
                    best = tokens_of(active[i].instance)[slot]
        return best.score, self.records.chain(best.history), best.language

    def lattice(self, double beam):
        """Return the word ends and arcs of the complete paths within ``beam`` of the best.

        They are the bytes of WordEnd and Arc structures, both latest first.
        """
        return LatticeArcs(self.records, beam).from_end(self.result, self.frame)

    cdef require_memory(self):
        if self.out_of_memory or self.records.out_of_memory:
            raise MemoryError()
        if self.has_ngrams and self.look_ahead.out_of_memory:
            raise MemoryError()

    cdef void advance(self, const double* scores) noexcept nogil:
        """Consume one frame."""
        if self.records.are_due_for_collection():
            self.collect_records()
        if self.has_ngrams:
            self.look_ahead.forget_if_full()
        self.scores = scores
        self.steps += self.active.count
        self.threshold = self.step_models(scores) - self.beam
        self.frame += 1
        self.result = DEAD
        self.prune_models()
        self.leave_models()
        self.sweep()

    cdef double step_models(self, const double* scores) noexcept nogil:
        """Move every token one frame on inside its HMM, and return the best score."""
        cdef Active* active = <Active*>self.active.items
        cdef Py_ssize_t i, count = self.active.count
        cdef const Hmm* hmms = self.hmms.hmms
        cdef const Row* all_rows = self.hmms.rows
        cdef bint has_ngrams = self.has_ngrams, trace_states = self.trace_states
        cdef Instance* instance
        cdef const Hmm* hmm
        cdef const Row* rows
        cdef Token* tokens
        cdef double top, best = -INFINITY, threshold = self.threshold
        for i in range(count):
            if has_ngrams and i + 12 < count:  # a tree's tables are far larger than the cache
                prefetch(active[i + 12].instance)
                prefetch(tokens_of(active[i + 12].instance) + 3)
                prefetch(hmms + active[i + 8].instance.type)
                prefetch(all_rows + hmms[active[i + 4].instance.type].first_row)
                prefetch(all_rows + hmms[active[i + 4].instance.type].first_row + 3)
            instance = active[i].instance
            hmm, tokens = hmms + instance.type, tokens_of(instance)
            self.hmms.require_scores(instance.type)
            if hmm.shape == CHAIN and not trace_states:
                rows = all_rows + hmm.first_row
                if hmm.states == 3:  # as a constant, it lets the compiler unroll the loop
                    top = step_chain(rows, 3, tokens, scores, threshold)
                else:
                    top = step_chain(rows, hmm.states, tokens, scores, threshold)
                tokens[0] = DEAD
                active[i].exit = tokens[hmm.states].score + rows[hmm.states].advance
            else:
                top = self.step_any(instance, scores)
                tokens[0] = DEAD
                active[i].exit = self.hmms.exit_token(instance.type, tokens).score
            active[i].best = active[i].lookahead = top
            if has_ngrams:
                active[i].lookahead = self.hmms.lookahead(instance.type, tokens, scores)
            best = max(best, top)
        return best

    cdef double step_any(self, Instance* instance, const double* scores) noexcept nogil:
        """Move the tokens of an HMM of any shape, and return their best score."""
        cdef Token* tokens = tokens_of(instance)
        cdef const Token* before = self.hmms.unchanging(instance.type, tokens)
        cdef int state, source, first_row = self.hmms.first_row(instance.type)
        cdef double score, top = -INFINITY
        for state in range(instance.slots - 1, 0, -1):  # last first, so it can be done in place
            source = self.hmms.best_source(before, first_row + state - 1, &score)
            # As in HVite, the last frame's beam is applied before the emission.
            if score > self.threshold:
                tokens[state] = Token(score, before[source].language, before[source].history)
                if self.trace_states and source != state:
                    self.records.note(tokens + state, STATE, instance.node, self.frame, state + 1)
                tokens[state].score += scores[self.hmms.rows[first_row + state - 1].column]
                top = max(top, tokens[state].score)
            else:
                tokens[state] = DEAD
        return top

    cdef void prune_models(self) noexcept nogil:
        """Drop the instances outside the beam or the cap, and set this frame's thresholds."""
        cdef Active* active = <Active*>self.active.items
        cdef Py_ssize_t i, kept = 0
        cdef double least = self.least_within_cap(), best_word_end = -INFINITY
        cdef double lift = 0  # the sum of the survivors' look-ahead scores less their scores
        cdef bint has_word_beam = self.word_beam < INFINITY
        if self.has_ngrams:
            for i in range(self.active.count):
                least = max(least, active[i].lookahead - self.beam)
        for i in range(self.active.count):
            if active[i].lookahead < least:
                self.instances.release(active[i].instance)
                continue
            if has_word_beam and active[i].exit + self.best_word_cost > best_word_end:
                best_word_end = max(best_word_end, self.score_at_word_end(active + i))
            if active[i].best > self.threshold:
                lift += active[i].lookahead - active[i].best
                active[kept] = active[i]
                kept += 1
            else:
                self.instances.release(active[i].instance)
        self.active.count = kept
        self.link_threshold, self.word_threshold = self.threshold, best_word_end - self.word_beam
        if not self.has_ngrams:
            return
        if not self.is_last_frame:
            # Between models a token has no emission, so it is taken to have an average one.
            self.least_lookahead = least
            self.link_threshold = max(self.threshold, least - lift / max(kept, 1))
        else:
            self.least_lookahead = -INFINITY
            self.word_threshold = -INFINITY  # the best word may not be able to end a sentence

    cdef double least_within_cap(self) noexcept nogil:
        """The look-ahead score of the last instance that the cap allows. Ties stay too."""
        cdef Active* active = <Active*>self.active.items
        cdef Py_ssize_t i, count = 0
        if not self.most_models or self.active.count <= self.most_models:
            return -INFINITY
        if not self.ranking.reserve(self.active.count):
            self.out_of_memory = True
            return -INFINITY
        cdef double* scores = <double*>self.ranking.items
        for i in range(self.active.count):
            scores[count] = active[i].lookahead
            count += active[i].best > self.threshold
        if count < self.most_models:
            return -INFINITY
        return ranked(scores, count, self.most_models - 1)

    cdef inline bint is_null_word(self, int node) noexcept nogil:
        return self.nodes[node].fork == NULL_WORD

    cdef inline double word_cost(self, int node) noexcept nogil:
        return self.penalty + self.pronunciation_scale * self.word_scores[node]

    cdef double score_at_word_end(self, const Active* active) noexcept nogil:
        """The score with which an HMM's exit ends a word in this frame, or -inf if it does not."""
        cdef double score = active.exit
        cdef int node = active.instance.node
        while True:  # a word's last HMMs have one link each
            node = self.links[self.nodes[node].first_link].target
            if self.nodes[node].type < 0:
                break
            score += self.hmms.tee_score(self.nodes[node].type)
            if score == -INFINITY:
                return score
        if self.nodes[node].type == WORD_END:
            return score + self.word_cost(node) if self.has_ngrams else score
        return score if self.nodes[node].type == WORD_BOUNDARY else -INFINITY

    cdef void leave_models(self) noexcept nogil:
        """Pass on each HMM's exit token. A tee waits, since a token may yet cross it."""
        cdef Active* active = <Active*>self.active.items
        cdef Py_ssize_t i, count = 0
        if not self.leavers.reserve(self.active.count):
            self.out_of_memory = True
            return
        cdef Active* leavers = <Active*>self.leavers.items
        cdef bint keeps_lattice = self.lattice_beam > 0 or self.instances.width > 1
        for i in range(self.active.count):
            leavers[count] = active[i]
            count += active[i].exit > self.link_threshold
        for i in range(count):
            if self.has_ngrams and i + 8 < count:
                prefetch(&self.nodes[leavers[i + 8].instance.node])
                self.prefetch_links(leavers[i + 5].instance)
                self.prefetch_fan(leavers[i + 2].instance)
            if self.hmms.is_tee(leavers[i].instance.type):
                self.waiting.add(leavers[i].instance)
            elif self.has_ngrams or keeps_lattice or not self.has_lost_already(leavers + i):
                self.leave(leavers[i].instance)

    cdef inline void prefetch_links(self, const Instance* instance) noexcept nogil:
        cdef Node node = self.nodes[instance.node]
        prefetch(&self.links[node.first_link])
        prefetch(&self.links[node.first_link] + 2)
        prefetch(self.look_ahead.slot(instance.state, node.fork))
        prefetch(&self.look_ahead.histories[instance.state])

    cdef inline void prefetch_fan(self, const Instance* instance) noexcept nogil:
        cdef int fork = self.nodes[instance.node].fork
        prefetch(self.look_ahead.step_at(self.look_ahead.slot(instance.state, fork).first_step))
        prefetch(&self.look_ahead.branches[max(fork, 0)])

    cdef inline bint has_lost_already(self, const Active* leaver) noexcept nogil:
        """Whether a token ends a word only to meet a better one, as most in a word loop do."""
        cdef const Link* link = self.only_link(leaver.instance.node)
        if link == NULL or self.nodes[link.target].type != WORD_END:
            return False
        cdef double score = leaver.exit + self.word_cost(link.target)
        link = self.only_link(link.target)
        cdef Instance* meeting
        while link:
            score += self.grammar_scale * link.score
            meeting = self.instances.find(link.target, 0)
            if meeting and score < tokens_of(meeting).score:
                return True
            if self.nodes[link.target].type != NULL_NODE:
                break
            link = self.only_link(link.target)
        return False

    cdef inline const Link* only_link(self, int node) noexcept nogil:
        cdef int first = self.nodes[node].first_link
        return &self.links[first] if self.nodes[node + 1].first_link == first + 1 else NULL

    cdef void sweep(self) noexcept nogil:
        """Empty the waiting list. A node that takes no time comes after all its predecessors."""
        cdef Instance* instance = self.waiting.take_first()
        while instance:
            self.leave(instance)
            if instance.type < 0:
                self.instances.release(instance)
            instance = self.waiting.take_first()
        self.admit_entrants()

    cdef void admit_entrants(self) noexcept nogil:
        """Put tokens into their HMMs. In a batch, the waits for memory can overlap."""
        cdef Entrant* entrants = <Entrant*>self.entrants.items
        cdef Entrant* new
        cdef Py_ssize_t i, count = self.entrants.count
        for i in range(count):
            if i + 12 < count:
                prefetch(self.instances.bucket(entrants[i + 12].node, entrants[i + 12].state))
                prefetch(&self.nodes[entrants[i + 12].node])
                prefetch(self.instances.bucket(entrants[i + 6].node, entrants[i + 6].state)[0])
                prefetch(self.hmms.hmms + self.nodes[entrants[i + 6].node].type)
            new = entrants + i
            self.arrive(new.token, new.source, new.node, new.state, new.promised)
        self.entrants.count = 0

    cdef void leave(self, Instance* instance) noexcept nogil:
        """Pass on the token that leaves an instance."""
        cdef Token token = tokens_of(instance)[0]
        if instance.type >= 0:
            token = self.hmms.exit_token(instance.type, tokens_of(instance))
        self.cross(token, instance.node, instance.state, instance.promised, 0)

    cdef void cross(
        self, Token token, int node, int state, float promised, int depth
    ) noexcept nogil:
        """Do what a node does to the token that leaves it, and follow its links."""
        cdef int node_type = self.nodes[node].type
        if node_type == WORD_END or node_type == WORD_NAME:
            token.score += self.word_cost(node)
        if node_type == WORD_END or node_type == WORD_BOUNDARY or self.is_null_word(node):
            if token.score < self.word_threshold:
                return
        if not token.score > self.link_threshold:
            return
        if node_type >= 0:
            if self.trace_models:
                self.records.note(&token, MODEL, node, self.frame, 0)
        elif node_type == WORD_NAME:
            self.records.note(&token, NAME, node, self.frame, 0)
        elif node_type == WORD_END:
            self.records.note_word(&token, node, self.frame)
        elif node_type != NULL_NODE:
            self.end_word_in_tree(&token, node, promised)
        if node == self.end_node:
            self.result = token
        if not self.has_ngrams:
            self.follow_links(token, node, depth)
        elif self.nodes[node].fork >= 0:
            self.follow_fork(token, node, state, promised, depth)
        else:
            self.follow_choices(token, node, state, promised, depth)

    cdef inline void end_word_in_tree(self, Token* token, int node, float promised) noexcept nogil:
        """Record a word or a pause, with a score that leaves out the next word's look-ahead."""
        cdef double score = token.score
        if self.nodes[node].type == WORD_BOUNDARY:
            node = self.records.latest_name(token.history)
        token.score -= self.look_ahead_scale * promised
        self.records.note_word(token, node, self.frame)
        token.score = score

    cdef inline void follow_links(self, Token token, int node, int depth) noexcept nogil:
        """Send a token along each link from a node of a word network."""
        cdef const Link* links = &self.links[0]
        cdef const Link* link
        cdef Py_ssize_t number
        cdef Token onward = token
        for number in range(self.nodes[node].first_link, self.nodes[node + 1].first_link):
            link = links + number
            onward.score = token.score + self.grammar_scale * link.score
            if not onward.score > self.link_threshold:
                continue
            onward.language = token.language + <float>link.score
            if link.passage == CROSS and depth < DEEPEST_PASSAGE:
                self.cross(onward, link.target, 0, 0, depth + 1)
            else:
                self.arrive(onward, node, link.target, 0, 0)

    cdef inline void follow_fork(
        self, Token token, int node, int state, float promised, int depth
    ) noexcept nogil:
        """Send a token along those branches of a fork where it may be worth it."""
        cdef Py_ssize_t first = self.nodes[node].first_link, end = self.nodes[node + 1].first_link
        cdef Py_ssize_t i, fan = self.look_ahead.fan(state, self.nodes[node].fork)
        cdef const Link* links
        cdef const Step* steps
        cdef uint64_t passing
        fan -= self.nodes[node].fork  # so that a branch's number finds its step
        while first < end:
            # Few pass, and which do cannot be predicted, so all are tried with no branch.
            links, steps, passing = &self.links[first], self.look_ahead.step_at(fan), 0
            for i in range(min(end - first, LINKS_AT_ONCE)):
                passing |= <uint64_t>(
                    self.score_after(token, promised, steps[links[i].branch])
                    > self.least_for(links + i)
                ) << i
            while passing:
                i = lowest_bit(passing)
                passing &= passing - 1
                steps = self.look_ahead.step_at(fan)
                self.take_step(token, node, promised, links + i, steps[links[i].branch], depth)
            first += LINKS_AT_ONCE

    cdef inline void follow_choices(
        self, Token token, int node, int state, float promised, int depth
    ) noexcept nogil:
        """Send a token along links of a prefix tree that leave its state as it is."""
        cdef const Link* link
        cdef Py_ssize_t number, root = 0
        cdef Step step = Step(state=state, paid=0, promised=promised)
        if self.nodes[node].fork != NO_BRANCH:
            root = self.look_ahead.fan(state, ROOT)
        for number in range(self.nodes[node].first_link, self.nodes[node + 1].first_link):
            link = &self.links[number]
            if link.branch != NO_BRANCH:
                step.promised = self.look_ahead.best_choice(
                    state, self.look_ahead.step_at(root), FIRST_CHOICE - link.branch
                )
            if self.score_after(token, promised, step) > self.least_for(link):
                self.take_step(token, node, promised, link, step, depth)

    cdef inline double score_after(self, Token token, float promised, Step step) noexcept nogil:
        cdef double foreseen = self.look_ahead_scale * (<double>step.promised - promised)
        return token.score + self.grammar_scale * step.paid + foreseen

    cdef inline double least_for(self, const Link* link) noexcept nogil:
        """The score that a token must beat to take a link, given how the next state fits."""
        if link.column < 0 or self.least_lookahead == -INFINITY:
            return self.link_threshold
        self.hmms.require_column(link.column)
        cdef double least = self.least_lookahead - FORESEEN_FRAMES * self.scores[link.column]
        return max(self.link_threshold, least)

    cdef inline void take_step(
        self, Token token, int node, float promised, const Link* link, Step step, int depth
    ) noexcept nogil:
        token.score = self.score_after(token, promised, step)
        token.language += step.paid
        if link.passage == STAY:
            self.queue(Entrant(token, node, link.target, step.state, step.promised))
        elif link.passage == WAIT or depth == DEEPEST_PASSAGE:
            self.arrive(token, node, link.target, step.state, step.promised)
        else:
            self.cross(token, link.target, step.state, step.promised, depth + 1)

    cdef inline void queue(self, Entrant entrant) noexcept nogil:
        if not self.entrants.reserve(self.entrants.count + 1):
            self.out_of_memory = True
            return
        (<Entrant*>self.entrants.items)[self.entrants.count] = entrant
        self.entrants.count += 1

    cdef inline void arrive(
        self, Token token, int source, int node, int state, float promised
    ) noexcept nogil:
        """Offer a token to an instance's entry. Ties go to the lowest source node."""
        cdef Instance* instance = self.instance_at(node, state, promised)
        if instance == NULL:
            return
        cdef Token* entry = tokens_of(instance)
        cdef Token loser = token
        if token.score > entry.score or (token.score == entry.score and source < instance.source):
            loser = entry[0]
            entry[0], instance.source = token, source
            if instance.type < 0 or self.hmms.is_tee(instance.type):
                self.waiting.add(instance)
        if entry.score - loser.score < self.lattice_beam:
            self.records.note_competitor(entry, loser)

    cdef inline Instance* instance_at(self, int node, int state, float promised) noexcept nogil:
        """Find an instance, or make it. NULL if memory has run out."""
        cdef Instance* instance = self.instances.find(node, state)
        if instance:
            return instance
        cdef int node_type = self.nodes[node].type
        cdef int slots = self.hmms.slots(node_type) if node_type >= 0 else 1
        if self.active.reserve(self.active.count + 1):
            instance = self.instances.create(node, state, slots)
        if instance == NULL:
            self.out_of_memory = True
            return NULL
        instance.type, instance.promised = node_type, promised
        if node_type >= 0:
            (<Active*>self.active.items)[self.active.count].instance = instance
            self.active.count += 1
        return instance

    cdef void collect_records(self) noexcept nogil:
        """Drop the records that no live token leads to."""
        cdef Active* active = <Active*>self.active.items
        cdef Py_ssize_t i
        cdef int width = self.instances.width
        if not self.records.start_collection():
            return
        for i in range(self.active.count):
            self.records.keep(tokens_of(active[i].instance), active[i].instance.slots * width)
        self.records.compact(self.lattice_beam if width == 1 else INFINITY)
        for i in range(self.active.count):
            self.records.renumber(tokens_of(active[i].instance), active[i].instance.slots * width)


include "token_sets.pxi"
