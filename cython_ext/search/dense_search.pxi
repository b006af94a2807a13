# Viterbi search of a word network with no pruning, where nearly every state is always alive.
#
# It finds the path that viterbi.pyx does, ties included, but keeps no list of live tokens. All the
# states lie in one row of *slots*, and a frame moves them with vector operations. Whatever takes no
# time is a *junction*: an HMM's exit, a word end, a null node, or an HMM's entry. A junction's slot
# takes the best of its arcs. Only those that lead into an HMM ever ask which arc that was.

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport INFINITY
from libc.stdlib cimport calloc, realloc

include "arrays.pxi"

cdef struct Past:  # of the path in a slot. It is as wide as a double, and moves as one.
    float language  # unscaled log probability since the last word end
    int32_t history  # the latest word, or -1

cdef struct Arc:
    double score
    int32_t source  # a slot
    float language

cdef struct Junction:
    double bonus  # a word end's costs
    int32_t slot
    int32_t first_arc  # the arcs run up to the next junction's
    int32_t word_node  # or -1

cdef struct Word:
    double score
    Past past
    int32_t node
    int32_t frame


@cython.final
cdef class DenseSearch:
    """One utterance. svmhtk/decoding/dense_network.py lays out the arrays."""

    cdef const double[::1] advances, stays
    cdef const int32_t[::1] columns, used_columns, irregular_slots
    cdef const Arc[::1] arcs
    cdef const Junction[::1] junctions
    cdef Py_ssize_t state_slots, first_entry, first_irregular, end_slot, frame
    cdef Scratch room
    cdef double* scores
    cdef Past* pasts
    cdef int32_t* resolved_at  # for each slot after the states, the last frame whose past it has
    cdef int32_t* trail  # of arcs and junctions, while a past is being resolved
    cdef Array words
    cdef readonly double steps  # of HMMs, summed over the frames

    def __cinit__(self, dense):
        self.advances, self.stays, self.columns = dense.advances, dense.stays, dense.columns
        self.used_columns, self.irregular_slots = dense.used_columns, dense.irregular_slots
        self.arcs, self.junctions = dense.arcs, dense.junctions
        self.first_entry, self.first_irregular = dense.first_entry, dense.first_irregular
        self.state_slots, self.end_slot = self.columns.shape[0], dense.end_slot
        cdef Py_ssize_t slot, slots = self.state_slots + self.junctions.shape[0]
        cdef Py_ssize_t vectors = slots // LANES + 2
        self.room = Scratch(4 * vectors)
        self.scores = lanes(self.room.vectors + 1)  # the first state looks one slot back
        self.pasts = <Past*>(self.room.vectors + vectors + 1)
        self.resolved_at = <int32_t*>(self.room.vectors + 2 * vectors)
        self.trail = <int32_t*>(self.room.vectors + 3 * vectors)
        self.words = Array(sizeof(Word))
        for slot in range(-1, slots):
            self.scores[slot], self.pasts[slot] = -INFINITY, Past(0, -1)
            self.resolved_at[slot] = -1
        self.scores[dense.source_slot] = 0
        self.cross_junctions()

    def feed(self, const double[:, ::1] emissions, filler=None):
        """Consume (frames, columns) log scores, as Search.feed does."""
        cdef ColumnFiller* source = NULL
        cdef Py_ssize_t n
        if filler is not None:
            source = <ColumnFiller*>PyCapsule_GetPointer(filler, "ColumnFiller")
        with nogil:
            for n in range(self.used_columns.shape[0] if source else 0):
                source.fill(source.scorer, self.used_columns[n])
            for n in range(emissions.shape[0]):
                self.advance(&emissions[n, 0])

    def best_path(self):
        """Return the best complete path as (score, words, language since the last word), or None.

        Each word is (node, frame, score, language).
        """
        if self.scores[self.end_slot] == -INFINITY:
            return None
        self.resolve(self.end_slot)
        cdef int history = self.pasts[self.end_slot].history
        cdef Word* word
        found = []
        while history >= 0:
            word = <Word*>self.words.items + history
            found.append((word.node, word.frame, word.score, word.past.language))
            history = word.past.history
        return self.scores[self.end_slot], found[::-1], self.pasts[self.end_slot].language

    cdef int advance(self, const double* emissions) except -1 nogil:
        """Consume one frame. A state with other arcs than the usual two has a junction's help."""
        cdef Py_ssize_t n, slot
        cdef const Junction* helper = &self.junctions[self.first_irregular]
        self.step_states(emissions)
        for n in range(self.irregular_slots.shape[0]):
            slot = self.irregular_slots[n]
            self.scores[slot] = self.scores[helper[n].slot] + emissions[self.columns[slot]]
            self.pasts[slot] = self.pasts[helper[n].slot]
        self.frame += 1
        return self.cross_junctions()

    cdef void step_states(self, const double* emissions) noexcept nogil:
        """Move every state on, the last first so that it can be done in place."""
        cdef double* scores = self.scores
        cdef double* pasts = <double*>self.pasts
        cdef const double* advances = &self.advances[0]
        cdef const double* stays = &self.stays[0]
        cdef const int32_t* columns = &self.columns[0]
        cdef Py_ssize_t slot = self.state_slots
        cdef vd advance, stay, past
        while slot:
            slot -= LANES
            advance = load_d(scores + slot - 1) + load_d(advances + slot)
            stay = load_d(scores + slot) + load_d(stays + slot)
            past = if_above(stay, advance, load_d(pasts + slot), load_d(pasts + slot - 1))
            store_d(max_d(stay, advance) + look_up(emissions, columns + slot), scores + slot)
            store_d(past, pasts + slot)

    cdef int cross_junctions(self) except -1 nogil:
        """Score every junction in turn, and then give a past to those that feed states."""
        cdef const Junction* junction = &self.junctions[0]
        cdef const Junction* end = junction + self.junctions.shape[0] - 1
        cdef const Arc* arcs = &self.arcs[0]
        cdef double* scores = self.scores
        cdef double best
        cdef Py_ssize_t arc, entered = 0
        while junction < end:
            arc = junction.first_arc
            best = scores[arcs[arc].source] + arcs[arc].score
            for arc in range(junction.first_arc + 1, junction[1].first_arc):
                best = max(best, scores[arcs[arc].source] + arcs[arc].score)
            scores[junction.slot] = best + junction.bonus
            junction += 1
        junction = &self.junctions[self.first_entry]
        while junction < end:
            if scores[junction.slot] > -INFINITY:
                arc = self.best_arc(junction)
                if not self.has_past(arcs[arc].source):
                    self.resolve(arcs[arc].source)
                self.pasts[junction.slot] = self.past_along(arcs + arc)
                entered += junction.slot < self.state_slots
            junction += 1
        self.steps += entered
        return 0

    cdef inline bint has_past(self, Py_ssize_t slot) noexcept nogil:
        return slot < self.state_slots or self.resolved_at[slot] == self.frame

    cdef inline Past past_along(self, const Arc* arc) noexcept nogil:
        return Past(self.pasts[arc.source].language + arc.language, self.pasts[arc.source].history)

    cdef inline Py_ssize_t best_arc(self, const Junction* junction) noexcept nogil:
        """Ties go to the first, which has the lowest source."""
        cdef const Arc* arcs = &self.arcs[0]
        cdef Py_ssize_t arc, best = junction.first_arc
        cdef double score, top = self.scores[arcs[best].source] + arcs[best].score
        for arc in range(best + 1, junction[1].first_arc):
            score = self.scores[arcs[arc].source] + arcs[arc].score
            if score > top:
                best, top = arc, score
        return best

    cdef int resolve(self, Py_ssize_t slot) except -1 nogil:
        """Follow the best arcs back to a slot that has a past, and record the words on the way."""
        cdef Py_ssize_t depth = 0
        cdef const Junction* junction
        cdef Past past
        while not self.has_past(slot):
            self.trail[depth] = slot
            self.trail[depth + 1] = self.best_arc(&self.junctions[slot - self.state_slots])
            slot = self.arcs[self.trail[depth + 1]].source
            depth += 2
        while depth:
            depth -= 2
            slot, past = self.trail[depth], self.past_along(&self.arcs[self.trail[depth + 1]])
            junction = &self.junctions[slot - self.state_slots]
            if junction.word_node >= 0:
                (<Word*>self.words.append())[0] = Word(
                    self.scores[slot], past, junction.word_node, self.frame
                )
                past = Past(0, self.words.count - 1)
            self.pasts[slot], self.resolved_at[slot] = past, self.frame
        return 0
