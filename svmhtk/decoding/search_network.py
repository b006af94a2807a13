"""Expand a word network into the arrays that cython_ext/viterbi.pyx searches.

Each word becomes an entry node, then a chain of HMM nodes and a word-end node for each of
its pronunciations. Where the boundaries between phones need no tracing, the chain is joined
into one HMM, which is faster to search.
"""

import math
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np
from svmhtk_kernels.viterbi import NodeType

from svmhtk.decoding.hmm_tables import HmmTables, starts_of, tabulate
from svmhtk.errors import listing, mismatch
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice
from svmhtk.hmm.topology import Topology
from svmhtk.limits import require_within_limit


@dataclass(frozen=True, kw_only=True)
class SearchNetwork:
    """A network of HMMs, word ends and null nodes.

    Any node that can be crossed in no time comes after all its predecessors.
    """

    hmms: HmmTables
    phones: list[str] | None  # each HMM's physical name; None if phones were joined
    width: int  # score columns needed
    node_types: np.ndarray  # an HMM's number, or a NodeType, which is negative
    first_tokens: np.ndarray  # (nodes + 1,) each node's share of the token array
    link_starts: np.ndarray  # (nodes + 1,) each node's outgoing links
    link_targets: np.ndarray
    link_scores: np.ndarray
    word_scores: np.ndarray  # at word ends: ln of the pronunciation's probability
    pronunciations: dict[int, Pronunciation]  # by word-end node
    start: int
    end: int


def build_network(
    lattice: Lattice, dictionary: Dictionary, topology: Topology, *, keep_phones: bool = False
) -> SearchNetwork:
    """Replace each word of ``lattice`` with its HMMs. Tracing those needs ``keep_phones``."""
    start, end = lattice.terminals()
    _require_known_words(lattice, dictionary)
    _require_moderate_size(lattice, dictionary, topology)

    # Node n of the lattice is entered at node n of the graph, and left from exits[n].
    graph = _Graph(len(lattice.nodes), topology, keep_phones)
    exits = [
        entry if node.word is None else graph.add_word(entry, dictionary.words[node.word])
        for entry, node in enumerate(lattice.nodes)
    ]
    for link in lattice.links:
        if link.language != -math.inf:
            graph.links[exits[link.start]].append((link.end, link.language or 0.0))

    hmms = tabulate(list(graph.hmm_numbers), topology)
    is_tee = np.isfinite(hmms.tee_scores).tolist()
    instant = [node_type < 0 or is_tee[node_type] for node_type in graph.node_types]
    order = _sweep_order(graph.links, instant, lattice)
    position = np.argsort(order).astype(np.int32)

    node_types = [graph.node_types[node] for node in order]
    hmm_tokens = np.diff(hmms.starts).tolist()
    token_counts = [hmm_tokens[node_type] if node_type >= 0 else 1 for node_type in node_types]
    links = [link for node in order for link in graph.links[node]]
    pronunciations = {int(position[node]): entry for node, entry in graph.pronunciations.items()}
    word_scores = np.zeros(len(order))
    for word_end, pronunciation in pronunciations.items():
        word_scores[word_end] = math.log(pronunciation.probability)
    return SearchNetwork(
        hmms=hmms,
        phones=[chain[0] for chain in graph.hmm_numbers] if keep_phones else None,
        width=topology.width,
        node_types=np.array(node_types, np.int32),
        first_tokens=starts_of(token_counts),
        link_starts=starts_of([len(graph.links[node]) for node in order]),
        link_targets=position[[target for target, _ in links]],
        link_scores=np.array([score for _, score in links], np.float64),
        word_scores=word_scores,
        pronunciations=pronunciations,
        start=int(position[start]),
        end=int(position[exits[end]]),
    )


class _Graph:
    """The network while it grows, before its nodes are put in order."""

    def __init__(self, entry_nodes: int, topology: Topology, keep_phones: bool) -> None:
        self._topology = topology
        self._keep_phones = keep_phones
        self.node_types: list[int] = [NodeType.NULL_NODE] * entry_nodes
        # Each node's outgoing links, as a target and a score.
        self.links: list[list[tuple[int, float]]] = [[] for _ in range(entry_nodes)]
        self.hmm_numbers: dict[tuple[str, ...], int] = {}  # by the phones that each HMM joins
        self.pronunciations: dict[int, Pronunciation] = {}  # by word-end node

    def add_word(self, entry: int, variants: list[Pronunciation]) -> int:
        """Add a word's pronunciations after the node ``entry``, and return its exit node."""
        word_ends = [self._add_pronunciation(entry, variant) for variant in variants]
        if len(word_ends) == 1:
            return word_ends[0]
        return self._add_node(NodeType.NULL_NODE, after=word_ends)

    def _add_pronunciation(self, entry: int, pronunciation: Pronunciation) -> int:
        names = [_physical(phone, pronunciation, self._topology) for phone in pronunciation.phones]
        chains: list[tuple[str, ...]] = []
        if self._keep_phones:
            chains = [(name,) for name in names]
        elif names:
            chains = [tuple(names)]
        last = entry
        for chain in chains:
            hmm = self.hmm_numbers.setdefault(chain, len(self.hmm_numbers))
            last = self._add_node(hmm, after=[last])
        word_end = self._add_node(NodeType.WORD_END, after=[last])
        self.pronunciations[word_end] = pronunciation
        return word_end

    def _add_node(self, node_type: int, after: list[int]) -> int:
        node = len(self.node_types)
        for source in after:
            self.links[source].append((node, 0.0))
        self.node_types.append(node_type)
        self.links.append([])
        return node


def _require_known_words(lattice: Lattice, dictionary: Dictionary) -> None:
    unknown = [node for node in lattice.nodes if node.word and node.word not in dictionary.words]
    if unknown:
        words = listing(list(dict.fromkeys(repr(node.word) for node in unknown)))
        raise mismatch(unknown[0].line or lattice.path, f"words from {dictionary.path}", words)


def _require_moderate_size(lattice: Lattice, dictionary: Dictionary, topology: Topology) -> None:
    states = sum(
        uses * len(topology.hmms[_physical(phone, pronunciation, topology)].columns)
        for word, uses in Counter(node.word for node in lattice.nodes if node.word).items()
        for pronunciation in dictionary.words[word]
        for phone in pronunciation.phones
    )
    require_within_limit(states, "HMM states in the network", lattice.path)


def _physical(phone: str, pronunciation: Pronunciation, topology: Topology) -> str:
    if phone not in topology.physical_of:
        found = f"{phone!r} in {pronunciation.word!r}"
        if any("+" in name or "-" in name for name in topology.physical_of):
            found += " (contexts are word-internal: cross-word ones are not supported)"
        raise mismatch(pronunciation.place, "phones from the HMM list", found)
    return topology.physical_of[phone]


def _sweep_order(
    links: list[list[tuple[int, float]]], instant: list[bool], lattice: Lattice
) -> list[int]:
    """Sort the nodes so that each ``instant`` one follows all its predecessors (Kahn)."""
    waiting = [0] * len(links)  # for so many predecessors
    for outgoing in links:
        for target, _ in outgoing:
            if instant[target]:
                waiting[target] += 1
    ready = deque(node for node, count in enumerate(waiting) if count == 0)
    order = []
    while ready:
        node = ready.popleft()
        order.append(node)
        for target, _ in links[node]:
            if instant[target]:
                waiting[target] -= 1
                if waiting[target] == 0:
                    ready.append(target)
    if len(order) < len(links):
        stuck = listing([f"I={node}" for node in range(len(lattice.nodes)) if waiting[node]])
        found = f"one of !NULL nodes or tee-only words, among {stuck}"
        raise mismatch(lattice.path, "every cycle to take at least one frame", found)
    return order
