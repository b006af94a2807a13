"""The recursions that find roughly where a text is spoken, even if much is missing from either.

``RoughSearch`` is Viterbi's search with one state a phone. Scores are log ratios to a garbage
model, so a path that passes over sound or words keeps its score, however many they are. Only
coming back to the text has a cost. A token outside the words that are searched therefore needs no
work, and is as good as ever when the search returns to it.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.stdlib cimport calloc, free, realloc

import numpy as np

include "arrays.pxi"

cdef struct Token:
    double score
    int32_t start  # the step at which it entered its word
    int32_t history  # the record of the last word that it finished, or -1

cdef struct Record:
    double score
    int32_t word
    int32_t start
    int32_t end
    int32_t previous

cdef Token DEAD = Token(-INFINITY, 0, -1)


def phone_loop(const float[:, ::1] scores, const float[::1] switch_costs, double[::1] tokens):
    """Run a loop in which any column may follow any other, for each frame's ``switch_costs``.

    Return each frame's gain of the best path, and the column in which that path is. ``tokens``
    holds each column's score below the best, between calls.
    """
    cdef Py_ssize_t t, column, leader
    cdef double best
    cdef float[::1] gains = np.empty(scores.shape[0], np.float32)
    cdef int32_t[::1] leaders = np.empty(scores.shape[0], np.int32)
    with nogil:
        for t in range(scores.shape[0]):
            best, leader = -INFINITY, 0
            for column in range(scores.shape[1]):
                tokens[column] = max(tokens[column], -switch_costs[t]) + scores[t, column]
            for column in range(scores.shape[1]):
                if tokens[column] > best:
                    best, leader = tokens[column], column
            for column in range(scores.shape[1]):
                tokens[column] -= best
            gains[t], leaders[t] = best, leader
    return np.asarray(gains), np.asarray(leaders)


def hmm_loop(
    const float[:, ::1] scores,
    const int32_t[::1] columns,
    const int32_t[::1] pool_starts,
    const int32_t[::1] hmm_starts,
    const float[::1] switch_costs,
    double[::1] tokens,
):
    """Run a loop of left-to-right HMMs, of which HMM h has the states from ``hmm_starts[h]`` on.

    State s scores the best of the ``columns`` from ``pool_starts[s]`` on. Return each frame's gain
    of the best path, and the (frames, states) scores. The rest is as in ``phone_loop``.
    """
    cdef Py_ssize_t t, hmm, state, place, states = tokens.shape[0]
    cdef double best, entering
    cdef float top
    cdef float[::1] gains = np.empty(scores.shape[0], np.float32)
    cdef float[:, ::1] pooled = np.empty((scores.shape[0], states), np.float32)
    with nogil:
        for t in range(scores.shape[0]):
            entering = best = -INFINITY
            for hmm in range(1, hmm_starts.shape[0]):
                entering = max(entering, tokens[hmm_starts[hmm] - 1] - switch_costs[t])
            for hmm in range(hmm_starts.shape[0] - 1):
                for state in range(hmm_starts[hmm + 1] - 1, hmm_starts[hmm], -1):
                    tokens[state] = max(tokens[state], tokens[state - 1])
                tokens[hmm_starts[hmm]] = max(tokens[hmm_starts[hmm]], entering)
            for state in range(states):
                top = -INFINITY
                for place in range(pool_starts[state], pool_starts[state + 1]):
                    top = max(top, scores[t, columns[place]])
                pooled[t, state] = top
                tokens[state] += top
                best = max(best, tokens[state])
            for state in range(states):
                tokens[state] -= best
            gains[t] = best
    return np.asarray(gains), np.asarray(pooled)


cdef inline float gain(const float* scores, const int32_t* columns, float garbage) noexcept nogil:
    if columns[0] < 0:
        return 0
    return max(scores[columns[0]], scores[columns[1]], scores[columns[2]]) - garbage


@cython.final
cdef class RoughSearch:
    """Word w has the phones from ``starts[w]`` up to ``starts[w + 1]``.

    A phone scores the best of the three score columns in its row of ``columns``, or as the garbage
    model does if they are -1. Before each word, and after the last, a token is either in a
    pause or in the garbage model.
    """

    cdef const int32_t[:, ::1] columns
    cdef const int32_t[::1] starts
    cdef int step
    cdef double return_cost
    cdef Py_ssize_t token_count
    cdef Token* tokens  # the next three, in a row
    cdef Token* phones
    cdef Token* pausing
    cdef Token* passing  # over sound or words
    cdef Array records
    cdef Py_ssize_t kept_records  # by the last collection
    cdef Py_ssize_t first, end  # the words that were searched last

    def __cinit__(self, columns, starts, double return_cost):
        cdef Py_ssize_t i
        self.columns, self.starts = columns, starts
        self.return_cost = return_cost
        self.token_count = self.columns.shape[0] + 2 * self.starts.shape[0]
        self.tokens = self.phones = <Token*>zeroed(self.token_count, sizeof(Token))
        self.pausing = self.phones + self.columns.shape[0]
        self.passing = self.pausing + self.starts.shape[0]
        self.records = Array(sizeof(Record))
        for i in range(self.columns.shape[0]):
            self.phones[i] = DEAD
        for i in range(self.starts.shape[0]):
            self.pausing[i], self.passing[i] = DEAD, Token(0, 0, -1)
        self.pausing[0].score = 0

    def __dealloc__(self):
        free(self.tokens)

    def feed(
        self, const float[:, ::1] scores, const float[::1] garbage, const float[::1] pause,
        Py_ssize_t first, Py_ssize_t end,
    ):
        """Search the words from ``first`` up to ``end`` in some more steps.

        Return the rise of the best score before each of those words, and after the last.
        """
        cdef Py_ssize_t t, word
        cdef double[::1] gains = np.empty(end + 1 - first)
        if self.records.count > 2 * self.kept_records + self.token_count:
            self.collect_records()
        with nogil:
            self.move_to(first, end)
            for word in range(first, end + 1):
                gains[word - first] = -self.passing[word].score
            for t in range(scores.shape[0]):
                self.advance(&scores[t, 0], garbage[t], pause[t])
            for word in range(first, end + 1):
                gains[word - first] += self.passing[word].score
        return np.asarray(gains)

    def totals(self, Py_ssize_t first, Py_ssize_t end):
        """Return the scores whose rises ``feed`` gave."""
        cdef Py_ssize_t word
        cdef double[::1] totals = np.empty(end + 1 - first)
        for word in range(first, end + 1):
            totals[word - first] = self.passing[word].score
        return np.asarray(totals)

    def best_path(self):
        """Return its score, and each word as (number, first step, end step, score so far)."""
        cdef Record* records = <Record*>self.records.items
        self.move_to(0, self.starts.shape[0] - 1)
        cdef int at = self.passing[self.end].history
        words = []
        while at >= 0:
            words.append((records[at].word, records[at].start, records[at].end, records[at].score))
            at = records[at].previous
        return self.passing[self.end].score, words[::-1]

    cdef collect_records(self):
        """Drop the records that no token leads to. Each comes after its previous one."""
        cdef Record* records = <Record*>self.records.items
        cdef Py_ssize_t i, count = self.records.count, kept = 0
        cdef int32_t[::1] new_numbers = np.full(count + 1, -1, np.int32)
        cdef int32_t* numbers = &new_numbers[1]  # so that -1 stays -1
        for i in range(self.token_count):
            if self.tokens[i].history >= 0:
                numbers[self.tokens[i].history] = 0
        for i in range(count - 1, -1, -1):
            if numbers[i] == 0 and records[i].previous >= 0:
                numbers[records[i].previous] = 0
        for i in range(count):
            if numbers[i] == 0:
                numbers[i], records[kept] = kept, records[i]
                records[kept].previous = numbers[records[kept].previous]
                kept += 1
        for i in range(self.token_count):
            self.tokens[i].history = numbers[self.tokens[i].history]
        self.records.count = self.kept_records = kept

    cdef void move_to(self, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        """Drop the tokens inside the words that are left, and pass the garbage's on to new ones."""
        cdef Py_ssize_t word, phone
        for word in range(self.first, self.end + 1):
            if not first <= word <= end:
                self.pausing[word] = DEAD
            if word < self.end and not first <= word < end:
                for phone in range(self.starts[word], self.starts[word + 1]):
                    self.phones[phone] = DEAD
        for word in range(min(self.end, first), end):
            if self.passing[word].score > self.passing[word + 1].score:
                self.passing[word + 1] = self.passing[word]
        self.first, self.end = first, end

    cdef int advance(self, const float* scores, float garbage, float pause) except -1 nogil:
        cdef Token entry, finished = DEAD, skipping = DEAD
        cdef Token* phones = self.phones
        cdef Py_ssize_t word, phone, first_phone
        self.step += 1
        for word in range(self.first, self.end + 1):
            entry = self.passing[word]
            entry.score -= self.return_cost
            if self.pausing[word].score >= entry.score:
                entry = self.pausing[word]
            entry.start = self.step - 1

            if self.passing[word].score >= skipping.score:
                skipping = self.passing[word]
            self.pausing[word].score += pause - garbage
            if finished.score > max(self.pausing[word].score, skipping.score - self.return_cost):
                (<Record*>self.records.append())[0] = Record(
                    finished.score, word - 1, finished.start, self.step, finished.history
                )
                self.pausing[word] = Token(finished.score, 0, self.records.count - 1)
            if self.pausing[word].score > skipping.score:
                skipping = self.pausing[word]
            self.passing[word] = skipping
            if word == self.end:
                break

            first_phone = self.starts[word]
            for phone in range(self.starts[word + 1] - 1, first_phone, -1):
                phones[phone] = phones[phone - (phones[phone - 1].score > phones[phone].score)]
                phones[phone].score += gain(scores, &self.columns[phone, 0], garbage)
            if entry.score > phones[first_phone].score:
                phones[first_phone] = entry
            phones[first_phone].score += gain(scores, &self.columns[first_phone, 0], garbage)
            finished = phones[self.starts[word + 1] - 1]
        return 0
