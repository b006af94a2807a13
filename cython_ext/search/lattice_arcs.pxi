# Read a word lattice out of the records. A word end has an arc from each earlier word end that
# its history reaches, through winners or competitors. svmhtk/decoding/lattices.py takes over.

cdef struct WordEnd:
    double score  # of the best path so far
    int32_t record  # -1 at the start, and one past the last record at the end
    int32_t node  # -1 at the start and the end
    int32_t frame
    int32_t padding

cdef struct Arc:
    double score  # of the best path that ends with this arc
    double language
    int32_t source  # the record of a word end
    int32_t target

cdef struct Way:  # back from a word end, as far as one record
    double loss  # against the best way
    double language
    int32_t history

cdef struct Visit:  # what is known of a record
    double loss  # of the best way to it from the word end `origin`
    double path_loss  # WORD: the least by which a complete path through it trails the best
    int32_t origin  # counted from 1, so that zeroed memory has not been visited
    int32_t arc  # WORD: the one from it to that word end


@cython.final
cdef class LatticeArcs:
    cdef Records records
    cdef double beam
    cdef Array ends, arcs, ways
    cdef Visit* visits  # for each record; the first is for the history -1

    def __cinit__(self, Records records, double beam):
        self.records, self.beam = records, beam
        self.ends, self.arcs = Array(sizeof(WordEnd)), Array(sizeof(Arc))
        self.ways = Array(sizeof(Way))
        self.visits = <Visit*>zeroed(records.array.count + 1, sizeof(Visit))

    def __dealloc__(self):
        free(self.visits)

    cdef tuple from_end(self, Token result, int frames):
        cdef int index = self.records.array.count
        cdef Record* record
        with nogil:
            self.add_end(WordEnd(result.score, index, -1, frames, 0), result, 0)
            for index in range(self.records.array.count - 1, -1, -1):
                record = self.records.at(index)
                if record.kind == WORD and self.visits[index + 1].origin:
                    self.add_end(
                        WordEnd(record.score, index, record.node, record.frame, 0),
                        Token(record.score, record.language, record.previous),
                        self.visits[index + 1].path_loss,
                    )
            (<WordEnd*>self.ends.append())[0] = WordEnd(0, -1, -1, 0, 0)
        return self.ends.to_bytes(), self.arcs.to_bytes()

    cdef int add_end(self, WordEnd end, Token token, double path_loss) except -1 nogil:
        """Add a word end and the arcs into it, by a depth-first walk that takes winners first."""
        cdef Way way
        cdef Visit* visit
        cdef Record* record
        (<WordEnd*>self.ends.append())[0] = end
        (<Way*>self.ways.append())[0] = Way(0, token.language, token.history)
        while self.ways.count:
            self.ways.count -= 1
            way = (<Way*>self.ways.items)[self.ways.count]
            visit = self.visits + way.history + 1
            if visit.origin == self.ends.count and visit.loss <= way.loss:
                continue
            if way.history < 0 or self.records.at(way.history).kind == WORD:
                self.add_arc(end, way, path_loss + way.loss)
            else:
                record = self.records.at(way.history)
                if record.kind == NAME and record.node != end.node:
                    continue  # a competitor said the same word in another way
                if record.kind == COMPETITOR and path_loss + way.loss + record.score <= self.beam:
                    (<Way*>self.ways.append())[0] = Way(
                        way.loss + record.score, way.language + record.language, record.loser
                    )
                (<Way*>self.ways.append())[0] = Way(way.loss, way.language, record.previous)
            visit.origin, visit.loss = self.ends.count, way.loss
        return 0

    cdef int add_arc(self, WordEnd end, Way way, double path_loss) except -1 nogil:
        """Add the arc that a way has found, or replace a worse one between the same word ends."""
        cdef Visit* visit = self.visits + way.history + 1
        visit.path_loss = min(visit.path_loss, path_loss) if visit.origin else path_loss
        if visit.origin != self.ends.count:
            visit.arc = self.arcs.count
            self.arcs.append()
        (<Arc*>self.arcs.items)[visit.arc] = Arc(
            score=end.score - way.loss, language=way.language, source=way.history, target=end.record
        )
        return 0
