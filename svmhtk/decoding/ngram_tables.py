"""A back-off model as the states and successors that cython_ext/search/look_ahead.pxi reads."""

from dataclasses import dataclass

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.arpa import BackOffModel

HISTORY = np.dtype(
    [("first_successor", "i4"), ("shorter", "i4"), ("back_off", "f4"), ("best", "f4")]
)
SUCCESSOR = np.dtype([("position", "i4"), ("state", "i4"), ("log_probability", "f4")])
BRANCH = np.dtype([("first", "i4"), ("end", "i4"), ("is_word", "i4"), ("siblings", "i4")])
NOT_IN_MODEL = -1  # in place of a word's number

_ROOT = 0  # the empty history


@dataclass(frozen=True, kw_only=True)
class NgramTables:
    """A language model over the *positions* of a prefix tree.

    Each pronunciation has a position, and the last position is the end of the sentence.
    """

    histories: np.ndarray  # of HISTORY, with one more row where the last one's successors end
    successors: np.ndarray  # of SUCCESSOR
    start_state: int


@dataclass(frozen=True, kw_only=True)
class TreeTables:
    """Which positions lie ahead of each place in a prefix tree."""

    branches: np.ndarray  # of BRANCH
    choice_starts: np.ndarray  # of each choice in the next array, and then the end of the last
    choices: np.ndarray  # of the root's branches; a choice of none stands for any word


def tabulate_ngrams(model: BackOffModel, words: np.ndarray, *, start: int) -> NgramTables:
    """Make the tables, given the number of the word at each position and of the ``start`` word.

    The start and the end of a sentence may be ``NOT_IN_MODEL``, and then they cost nothing.
    """
    trie = _Trie(model)
    next_states = trie.next_states()

    # An n-gram is a successor of its history once for each position of its last word.
    by_word = np.argsort(words, kind="stable")
    firsts = np.searchsorted(words[by_word], trie.words[1:], side="left")
    counts = np.searchsorted(words[by_word], trie.words[1:], side="right") - firsts
    nodes = np.repeat(np.arange(1, len(trie.words)), counts)
    offsets = np.arange(len(nodes)) - np.repeat(np.cumsum(counts) - counts, counts)
    positions = by_word[np.repeat(firsts, counts) + offsets]
    end_position = len(words) - 1
    if words[end_position] == NOT_IN_MODEL:
        nodes, positions = np.append(nodes, _ROOT), np.append(positions, end_position)
    order = np.argsort(trie.parents[nodes] * len(words) + positions)
    nodes, positions = nodes[order], positions[order]

    successors = np.empty(len(nodes), SUCCESSOR)
    successors["position"] = positions
    successors["state"] = np.where(positions == end_position, _ROOT, next_states[nodes])
    successors["log_probability"] = trie.log_probabilities[nodes]

    states = trie.state_count
    histories = np.zeros(states + 1, HISTORY)
    histories["first_successor"] = np.searchsorted(trie.parents[nodes], np.arange(states + 1))
    histories["shorter"][:-1] = trie.shorter[:states]
    histories["back_off"][:-1] = trie.back_offs[:states]
    best = np.full(states, -np.inf, np.float32)
    np.maximum.at(best, trie.parents[nodes], successors["log_probability"])
    for _ in model.orders:  # each pass settles the histories that are one word longer
        best = np.maximum(best, trie.back_offs[:states] + best[trie.shorter[:states]])
    histories["best"][:-1] = best
    start_state = _ROOT if start == NOT_IN_MODEL else 1 + start
    return NgramTables(histories=histories, successors=successors, start_state=start_state)


class _Trie:
    """A node for the empty history, each n-gram, and each prefix of one that the file left out.

    Nodes are numbered by order, then by parent, then by last word. So word w is node 1 + w.
    """

    def __init__(self, model: BackOffModel) -> None:
        self._model = model
        self._size = len(model.vocabulary)
        self.parents = np.zeros(1, np.int64)
        self.words = np.full(1, NOT_IN_MODEL)
        self.log_probabilities = np.zeros(1, np.float32)
        self.back_offs = np.zeros(1, np.float32)
        self.shorter = np.zeros(1, np.int64)  # the node of the longest proper suffix that has one
        self._order_starts = [1]

        prefixes = [np.zeros(len(ngrams.words), np.int64) for ngrams in model.orders]
        for depth in range(len(model.orders)):
            prefixes[depth:] = self._add_order(depth, prefixes[depth:])
        # Histories have a word fewer than the longest n-grams. They have at least one even so,
        # because the search tells word ends apart by their states.
        self.state_count = self._order_starts[max(1, len(model.orders) - 1)]
        if len(model.orders) == 1:
            self.back_offs[:] = 0

    def next_states(self) -> np.ndarray:
        """Return the state after each node: its shortest suffix that predicts just as it does."""
        is_parent = np.zeros(len(self.words), bool)
        is_parent[self.parents] = True
        states = np.arange(len(self.words))
        for first, end in zip(self._order_starts[1:], self._order_starts[2:], strict=False):
            nodes = np.arange(first, end)
            matters = (nodes < self.state_count) & (is_parent[nodes] | (self.back_offs[nodes] != 0))
            states[nodes] = np.where(matters, nodes, states[self.shorter[nodes]])
        return states

    def _add_order(self, depth: int, prefixes: list[np.ndarray]) -> list[np.ndarray]:
        """Extend the prefix of each n-gram that has another word, and return the new nodes."""
        orders = self._model.orders[depth:]
        keys = [
            self._key(parents, ngrams.words[:, depth])
            for parents, ngrams in zip(prefixes, orders, strict=True)
        ]
        distinct, numbers = np.unique(np.concatenate(keys), return_inverse=True)
        parents, words = np.divmod(distinct, self._size)
        shorter, log_probabilities = self._backed_off(parents, words)
        back_offs = np.zeros(len(distinct), np.float32)

        listed, ngrams = numbers[: len(keys[0])], orders[0]
        log_probabilities[listed], back_offs[listed] = ngrams.log_probabilities, ngrams.back_offs
        clashes = log_probabilities[listed] != ngrams.log_probabilities
        clashes |= back_offs[listed] != ngrams.back_offs
        if clashes.any():
            ngram = " ".join(self._model.vocabulary[n] for n in ngrams.words[clashes.argmax()])
            raise mismatch(self._model.path, "each n-gram once", f"two values for {ngram!r}")

        first = len(self.words)
        self.parents = np.append(self.parents, parents)
        self.words = np.append(self.words, words)
        self.log_probabilities = np.append(self.log_probabilities, log_probabilities)
        self.back_offs = np.append(self.back_offs, back_offs)
        self.shorter = np.append(self.shorter, shorter)
        self._order_starts.append(len(self.words))
        return np.split(first + numbers, np.cumsum([len(part) for part in keys[:-1]], dtype=int))

    def _backed_off(self, parents: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each new node's longest proper suffix, and the probability that it implies."""
        suffixes = np.zeros(len(words), np.int64)
        log_probabilities = np.zeros(len(words), np.float32)
        known_keys = self._key(self.parents, self.words)
        histories = parents.copy()
        pending = np.flatnonzero(parents != _ROOT)
        while len(pending):  # every word has a unigram, so all are found in the end
            log_probabilities[pending] += self.back_offs[histories[pending]]
            histories[pending] = self.shorter[histories[pending]]
            wanted = self._key(histories[pending], words[pending])
            nodes = np.minimum(np.searchsorted(known_keys, wanted), len(known_keys) - 1)
            is_found = known_keys[nodes] == wanted
            suffixes[pending[is_found]] = nodes[is_found]
            pending = pending[~is_found]
        return suffixes, log_probabilities + self.log_probabilities[suffixes]

    def _key(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Return numbers that rise as the nodes do."""
        return np.asarray(parents * self._size + words)
