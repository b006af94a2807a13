"""Expand a word network into HMMs, with the contexts that its words give each other."""

import math
from collections import Counter

from svmhtk_kernels.viterbi import NodeType

from svmhtk.decoding.search_network import InstantCycleError, NetworkBuilder, SearchNetwork
from svmhtk.errors import listing, mismatch
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice, Link
from svmhtk.hmm.contexts import NO_CONTEXT, PhoneContexts
from svmhtk.limits import require_within_limit


def expand_network(
    lattice: Lattice,
    dictionary: Dictionary,
    contexts: PhoneContexts,
    *,
    keep_phones: bool = False,
    edge: str = NO_CONTEXT,
) -> SearchNetwork:
    """Replace each word of ``lattice`` with its HMMs. Tracing those needs ``keep_phones``.

    ``edge`` is the context that the network's first and last phones find beyond it.
    """
    _require_known_words(lattice, dictionary)
    _require_moderate_size(lattice, dictionary, contexts)
    builder = NetworkBuilder(contexts.topology, keep_phones=keep_phones)
    expansion: _SeparateWords | _CrossWords
    if contexts.cross_words:
        expansion = _CrossWords(builder, lattice, dictionary, contexts, edge)
    else:
        expansion = _SeparateWords(builder, lattice, dictionary, contexts)
    start, end = expansion.build()
    try:
        return builder.finish(start=start, end=end)
    except InstantCycleError as cycle:
        stuck = {expansion.entered[node] for node in cycle.nodes if node in expansion.entered}
        among = listing([f"I={node}" for node in sorted(stuck)])
        found = f"one of !NULL nodes or tee-only words, among {among}"
        raise mismatch(lattice.path, "every cycle to take at least one frame", found) from None


class _SeparateWords:
    """Each word has an entry node, and then HMMs and a word end for each pronunciation.

    Words that are reached in the same ways, as those of a loop are, share their entry node.
    """

    def __init__(
        self,
        builder: NetworkBuilder,
        lattice: Lattice,
        dictionary: Dictionary,
        contexts: PhoneContexts,
    ) -> None:
        self._builder = builder
        self._lattice = lattice
        self._dictionary = dictionary
        self._contexts = contexts
        self.entered: dict[int, int] = {}  # the lattice's first node for each entry node

    def build(self) -> tuple[int, int]:
        """Add all the nodes and links, and return the start and the end."""
        start, end = self._lattice.terminals()
        links = [link for link in self._lattice.links if link.language != -math.inf]
        entries = self._add_entries(links, start)
        exits = [
            entry if node.word is None else self._add_word(entry, node.word)
            for entry, node in zip(entries, self._lattice.nodes, strict=True)
        ]
        for link in links:
            entry = entries[link.end]
            if self.entered[entry] == link.end:
                self._builder.link(exits[link.start], entry, score=link.language or 0.0)
        return entries[start], exits[end]

    def _add_entries(self, links: list[Link], start: int) -> list[int]:
        """Return the entry node for each of the lattice's nodes."""
        ways_in: list[set[tuple[int, float]]] = [set() for _ in self._lattice.nodes]
        for link in links:
            ways_in[link.end].add((link.start, link.language or 0.0))
        shared: dict[object, int] = {}
        entries = []
        for number, node in enumerate(self._lattice.nodes):
            may_share = node.word is not None and number != start
            key = frozenset(ways_in[number]) if may_share else number
            if key not in shared:
                builder = self._builder
                shared[key] = builder.add_null_word() if node.word is None else builder.add_node()
                self.entered[shared[key]] = number
            entries.append(shared[key])
        return entries

    def _add_word(self, entry: int, word: str) -> int:
        """Add a word's pronunciations after the node ``entry``, and return its exit node."""
        word_ends = []
        for pronunciation in self._dictionary.words[word]:
            last = self._builder.append_models(entry, self._contexts.word_models(pronunciation))
            word_ends.append(self._builder.add_node(NodeType.WORD_END, pronunciation, after=[last]))
        if len(word_ends) == 1:
            return word_ends[0]
        return self._builder.add_node(after=word_ends)


class _CrossWords:
    """Between two words, a path knows the context on its left and has chosen the one on its right.

    So a lattice node has an entry for each such pair that can reach it. A word has a head for each
    left context and a tail for each right one, unless the list ties them to the same models.
    """

    def __init__(
        self,
        builder: NetworkBuilder,
        lattice: Lattice,
        dictionary: Dictionary,
        contexts: PhoneContexts,
        edge: str,
    ) -> None:
        self._builder = builder
        self._contexts = contexts
        self._edge = edge
        self._first, self._last = lattice.terminals()
        self._variants = [
            None if node.word is None else dictionary.words[node.word] for node in lattice.nodes
        ]
        self._successors: list[list[tuple[int, float]]] = [[] for _ in lattice.nodes]
        for link in lattice.links:
            if link.language != -math.inf:
                self._successors[link.start].append((link.end, link.language or 0.0))
        self._opening, self._following = self._possible_contexts()

        self._end = builder.add_node()
        self._entries: dict[tuple[int, str, str], list[int]] = {}
        self._pieces: dict[object, list[int]] = {}  # the first nodes of heads, middles and tails
        # Nodes that still need their links: each with its lattice node, and the two contexts.
        self._unlinked: list[tuple[int, int, str, str]] = []
        self.entered: dict[int, int] = {}  # the lattice's node for each node that leaves one

    def build(self) -> tuple[int, int]:
        """Add all the nodes and links that the start leads to, and return the start and the end."""
        start = self._builder.add_node()
        for right in sorted(self._opening[self._first]):
            for entry in self._entries_of(self._first, self._edge, right):
                self._builder.link(start, entry)
        while self._unlinked:
            source, node, left, right = self._unlinked.pop()
            self.entered[source] = node
            if node == self._last:
                self._builder.link(source, self._end)
            for successor, score in self._successors[node]:
                if right in self._opening[successor]:
                    for entry in self._entries_of(successor, left, right):
                        self._builder.link(source, entry, score=score)
        return start, self._end

    def _possible_contexts(self) -> tuple[list[set[str]], list[set[str]]]:
        """Return the contexts that can come first from each node on, and first after each."""
        predecessors: list[list[int]] = [[] for _ in self._variants]
        is_transparent = [variants is None for variants in self._variants]
        opening: list[set[str]] = [set() for _ in self._variants]
        for node, variants in enumerate(self._variants):
            for successor, _ in self._successors[node]:
                predecessors[successor].append(node)
            for pronunciation in variants or ():
                context = self._contexts.spelling(pronunciation).first_context
                if context is None:
                    is_transparent[node] = True
                else:
                    opening[node].add(context)

        following: list[set[str]] = [set() for _ in self._variants]
        news = [(self._last, self._edge)]  # each says that a context can follow a node
        for node, contexts in enumerate(opening):
            news += [(before, context) for before in predecessors[node] for context in contexts]
        while news:
            node, context = news.pop()
            following[node].add(context)
            if is_transparent[node] and context not in opening[node]:
                opening[node].add(context)
                news += [(before, context) for before in predecessors[node]]
        return opening, following

    def _entries_of(self, node: int, left: str, right: str) -> list[int]:
        """Return the ways into a lattice node, after ``left`` and with ``right`` to come first."""
        key = (node, left, right)
        if key in self._entries:
            return self._entries[key]
        entries = self._entries[key] = []
        variants = self._variants[node]
        if variants is None:
            entries.append(self._builder.add_null_word())
            self._unlinked.append((entries[0], node, left, right))
        for number, pronunciation in enumerate(variants or ()):
            first_context = self._contexts.spelling(pronunciation).first_context
            if first_context == right:
                entries += self._heads(node, number, pronunciation, left)
            elif first_context is None and right in self._following[node]:
                models = self._contexts.word_models(pronunciation, left=left, right=right)
                entries.append(self._add_tail(node, pronunciation, models, left, [right]))
        return entries

    def _heads(self, node: int, number: int, pronunciation: Pronunciation, left: str) -> list[int]:
        """Return the first nodes of a node's pronunciation ``number``, after ``left``."""
        spelling = self._contexts.spelling(pronunciation)
        if spelling.tail_follows_previous_word:
            return self._tails(node, number, pronunciation, left)
        if not self._following[node]:
            return []
        firsts = self._tails(node, number, pronunciation, NO_CONTEXT)
        for part, phones in (("middle", spelling.middle), ("head", spelling.head)):
            if not phones:
                continue
            models = self._contexts.models(phones, pronunciation, left=left)
            key = (part, node, number, models)
            if key not in self._pieces:
                first, last = self._builder.add_models(models)
                self._pieces[key] = [first]
                for target in firsts:
                    self._builder.link(last, target)
            firsts = self._pieces[key]
        return firsts

    def _tails(self, node: int, number: int, pronunciation: Pronunciation, left: str) -> list[int]:
        """Return the first node of each tail that the next words can call for."""
        last_context = self._contexts.spelling(pronunciation).last_context
        assert last_context is not None  # the word has a first context
        key = ("tails", node, number, left)
        if key not in self._pieces:
            self._pieces[key] = []
            rights = sorted(self._following[node])
            for models, group in self._contexts.tails(
                pronunciation, left=left, rights=rights
            ).items():
                shared = ("tail", node, number, models, tuple(group))
                if shared not in self._pieces:
                    first = self._add_tail(node, pronunciation, models, last_context, group)
                    self._pieces[shared] = [first]
                self._pieces[key] += self._pieces[shared]
        return self._pieces[key]

    def _add_tail(
        self,
        node: int,
        pronunciation: Pronunciation,
        models: tuple[str, ...],
        last_context: str,
        rights: list[str],
    ) -> int:
        """Add a word's last models and its word end, and return the first node."""
        first, last = self._builder.add_models(models)
        word_end = self._builder.add_node(NodeType.WORD_END, pronunciation, after=[last])
        self._unlinked += [(word_end, node, last_context, right) for right in rights]
        return first


def _require_known_words(lattice: Lattice, dictionary: Dictionary) -> None:
    unknown = [node for node in lattice.nodes if node.word and node.word not in dictionary.words]
    if unknown:
        words = listing(list(dict.fromkeys(repr(node.word) for node in unknown)))
        raise mismatch(unknown[0].line or lattice.path, f"words from {dictionary.path}", words)


def _require_moderate_size(
    lattice: Lattice, dictionary: Dictionary, contexts: PhoneContexts
) -> None:
    """Count the states, but for those whose models the neighbouring words will decide."""
    states = 0
    for word, uses in Counter(node.word for node in lattice.nodes if node.word).items():
        for pronunciation in dictionary.words[word]:
            if contexts.cross_words:
                models = contexts.models(contexts.spelling(pronunciation).middle, pronunciation)
            else:
                models = contexts.word_models(pronunciation)
            states += uses * sum(len(contexts.topology.hmms[name].columns) for name in models)
    require_within_limit(states, "HMM states in the network", lattice.path)
