# The nodes that hold tokens: their memory, a table to find them, and the order to visit them in.

cdef struct Instance:  # its tokens follow it in memory
    Instance* next_in_bucket  # or in a list of free ones
    Instance* next_waiting
    int32_t node
    int32_t state  # of the language model
    int32_t type  # the node's
    int32_t slots  # the entry, and an HMM's emitting states
    int32_t source  # the node that the entry's token came from
    float promised  # the look-ahead that its tokens' scores include
    bint is_waiting

cdef enum:
    CHUNK_BYTES = 1 << 16

cdef uint32_t GOLDEN_RATIO = 2654435761U  # of 2^32, for Knuth's multiplicative hash


cdef inline Token* tokens_of(Instance* instance) noexcept nogil:
    return <Token*>(instance + 1)


cdef inline uint32_t scattered(int state, int offset) noexcept nogil:
    """A hash that keeps the consecutive offsets of one state together, as caches like."""
    return ((<uint32_t>state * GOLDEN_RATIO) >> 8) + <uint32_t>offset


@cython.final
cdef class Instances:
    """A chained hash table of instances, each with ``width`` tokens in a slot. They never move."""

    cdef Instance** buckets
    cdef Py_ssize_t bucket_count, count
    cdef int width
    cdef Instance** free_lists  # by the number of slots
    cdef void* chunk  # the latest, which starts with the address of the one before
    cdef Py_ssize_t chunk_used, chunk_size

    def __cinit__(self, Py_ssize_t buckets, int most_slots, int width):
        self.width, self.bucket_count = width, 1
        while self.bucket_count < buckets:
            self.bucket_count *= 2
        self.buckets = <Instance**>zeroed(self.bucket_count, sizeof(Instance*))
        self.free_lists = <Instance**>zeroed(most_slots + 1, sizeof(Instance*))

    def __dealloc__(self):
        cdef void* earlier
        while self.chunk:
            earlier = (<void**>self.chunk)[0]
            free(self.chunk)
            self.chunk = earlier
        free(self.buckets)
        free(self.free_lists)

    cdef inline Instance** bucket(self, int node, int state) noexcept nogil:
        return self.buckets + (scattered(state, node) & (self.bucket_count - 1))

    cdef inline Instance* find(self, int node, int state) noexcept nogil:
        cdef Instance* instance = self.bucket(node, state)[0]
        while instance and (instance.node != node or instance.state != state):
            instance = instance.next_in_bucket
        return instance

    cdef inline Instance* create(self, int node, int state, int slots) noexcept nogil:
        """Add an instance that has no live token. NULL if memory has run out."""
        cdef Instance* instance = self.free_lists[slots]
        cdef Py_ssize_t i
        if instance:
            self.free_lists[slots] = instance.next_in_bucket
        else:
            instance = self.allocate(slots)
            if instance == NULL:
                return NULL
        instance.node, instance.state, instance.slots = node, state, slots
        instance.source, instance.is_waiting = 0, False
        for i in range(slots * self.width):
            tokens_of(instance)[i] = DEAD
        self.insert(instance)
        return instance

    cdef inline void insert(self, Instance* instance) noexcept nogil:
        cdef Instance** bucket = self.bucket(instance.node, instance.state)
        instance.next_in_bucket = bucket[0]
        bucket[0] = instance

    cdef inline void release(self, Instance* instance) noexcept nogil:
        cdef Instance** place = self.bucket(instance.node, instance.state)
        while place[0] != instance:
            place = &place[0].next_in_bucket
        place[0] = instance.next_in_bucket
        instance.next_in_bucket = self.free_lists[instance.slots]
        self.free_lists[instance.slots] = instance

    cdef Instance* allocate(self, int slots) noexcept nogil:
        cdef Py_ssize_t size = sizeof(Instance) + <Py_ssize_t>slots * self.width * sizeof(Token)
        cdef void* chunk
        if self.chunk_used + size > self.chunk_size:
            chunk = malloc(CHUNK_BYTES + size)
            if chunk == NULL:
                return NULL
            (<void**>chunk)[0] = self.chunk
            self.chunk, self.chunk_used, self.chunk_size = chunk, sizeof(Token), CHUNK_BYTES + size
        self.count += 1
        if 4 * self.count > self.bucket_count:
            self.double_buckets()
        self.chunk_used += size
        return <Instance*>(<char*>self.chunk + self.chunk_used - size)

    cdef void double_buckets(self) noexcept nogil:
        """Keep the chains short. Without the memory for that, they are only slower."""
        cdef Instance** old = self.buckets
        cdef Instance** new = <Instance**>calloc(2 * self.bucket_count, sizeof(Instance*))
        cdef Instance* instance
        cdef Py_ssize_t i, old_count = self.bucket_count
        if new == NULL:
            return
        self.buckets, self.bucket_count = new, 2 * old_count
        for i in range(old_count):
            while old[i]:
                instance = old[i]
                old[i] = instance.next_in_bucket
                self.insert(instance)
        free(old)


@cython.final
cdef class WaitingList:
    """Instances, taken in the order of their nodes.

    A bit marks each node that has any, and a second level of bits marks each word of the first
    that is not zero. Passing over 4096 idle nodes therefore costs one test.
    """

    cdef Instance** at_node
    cdef uint64_t* node_bits
    cdef uint64_t* word_bits
    cdef Py_ssize_t count, first_group

    def __cinit__(self, int nodes):
        self.at_node = <Instance**>zeroed(nodes, sizeof(Instance*))
        self.node_bits = <uint64_t*>zeroed(nodes // 64 + 1, sizeof(uint64_t))
        self.word_bits = <uint64_t*>zeroed(nodes // 4096 + 1, sizeof(uint64_t))

    def __dealloc__(self):
        free(self.at_node)
        free(self.node_bits)
        free(self.word_bits)

    cdef inline void add(self, Instance* instance) noexcept nogil:
        cdef size_t node = instance.node
        if instance.is_waiting:
            return
        instance.is_waiting, instance.next_waiting = True, self.at_node[node]
        self.at_node[node] = instance
        self.node_bits[node // 64] |= <uint64_t>1 << (node % 64)
        self.word_bits[node // 4096] |= <uint64_t>1 << (node // 64 % 64)
        if not self.count or <Py_ssize_t>(node // 4096) < self.first_group:
            self.first_group = node // 4096
        self.count += 1

    cdef inline Instance* take_first(self) noexcept nogil:
        """Remove an instance of the lowest node. NULL if none is waiting."""
        if not self.count:
            return NULL
        while not self.word_bits[self.first_group]:
            self.first_group += 1
        cdef Py_ssize_t word = 64 * self.first_group + lowest_bit(self.word_bits[self.first_group])
        cdef Py_ssize_t node = 64 * word + lowest_bit(self.node_bits[word])
        cdef Instance* instance = self.at_node[node]
        self.at_node[node], instance.is_waiting = instance.next_waiting, False
        self.count -= 1
        if self.at_node[node] == NULL:
            self.node_bits[word] &= self.node_bits[word] - 1  # clears the lowest bit
            if not self.node_bits[word]:
                self.word_bits[self.first_group] &= self.word_bits[self.first_group] - 1
        return instance
