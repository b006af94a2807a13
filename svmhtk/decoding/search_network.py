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


@dataclass(frozen=True)
class SearchNetwork:
    """Any node that can be crossed in no time comes after all its predecessors."""

    hmms: HmmTables
    phones: list[str] | None  # each HMM's physical name; None if phones were joined
    width: int  # score columns needed
    node_types: np.ndarray  # an HMM's number, or a NodeType
    first_tokens: np.ndarray  # (nodes + 1,) each node's share of the token array
    link_starts: np.ndarray  # (nodes + 1,) each node's outgoing links
    link_targets: np.ndarray
    link_scores: np.ndarray
    word_scores: np.ndarray  # at word ends: ln of the pronunciation's probability
    pronunciations: dict[int, Pronunciation]  # by word-end node
    start: int
    end: int


def build_network(
    lattice: Lattice, dictionary: Dictionary, topology: Topology, keep_phones: bool = False
) -> SearchNetwork:
    """``keep_phones`` is needed to trace models or states."""
    start, end = lattice.terminals()
    _require_known_words(lattice, dictionary)
    _require_moderate_size(lattice, dictionary, topology)
    numbers: dict[tuple[str, ...], int] = {}  # of each HMM, by the phones it joins
    # Node n of the lattice is entered at node n here, and left from exits[n].
    types: list[int] = [NodeType.NULL_NODE] * len(lattice.nodes)
    links: list[list[tuple[int, float]]] = [[] for _ in lattice.nodes]
    exits = list(range(len(lattice.nodes)))
    pronunciations = {}

    def add_after(sources: list[int], node_type: int) -> int:
        for source in sources:
            links[source].append((len(types), 0.0))
        types.append(node_type)
        links.append([])
        return len(types) - 1

    for entry, node in enumerate(lattice.nodes):
        if node.word is None:
            continue
        word_ends = []
        for pronunciation in dictionary.words[node.word]:
            last = entry
            names = tuple(
                _physical(phone, pronunciation, topology) for phone in pronunciation.phones
            )
            for chain in zip(names) if keep_phones or not names else [names]:
                last = add_after([last], numbers.setdefault(chain, len(numbers)))
            word_ends.append(add_after([last], NodeType.WORD_END))
            pronunciations[word_ends[-1]] = pronunciation
        several = len(word_ends) > 1
        exits[entry] = add_after(word_ends, NodeType.NULL_NODE) if several else word_ends[0]
    for link in lattice.links:
        if link.language != -math.inf:
            links[exits[link.start]].append((link.end, link.language or 0.0))

    hmms = tabulate(list(numbers), topology)
    tees, rows = np.isfinite(hmms.tee_scores).tolist(), np.diff(hmms.starts).tolist()
    instant = [kind < 0 or tees[kind] for kind in types]
    order = _sweep_order(links, instant, lattice)
    position = np.argsort(order).astype(np.int32)
    arcs = [arc for node in order for arc in links[node]]
    sizes = [rows[types[node]] if types[node] >= 0 else 1 for node in order]
    word_scores = np.zeros(len(order))
    for word_end, pronunciation in pronunciations.items():
        word_scores[position[word_end]] = math.log(pronunciation.probability)
    return SearchNetwork(
        hmms,
        [chain[0] for chain in numbers] if keep_phones else None,
        topology.width,
        np.array(types, np.int32)[order],
        starts_of(sizes),
        starts_of([len(links[node]) for node in order]),
        position[[target for target, _ in arcs]],
        np.array([score for _, score in arcs], np.float64),
        word_scores,
        {int(position[node]): pronunciation for node, pronunciation in pronunciations.items()},
        int(position[start]),
        int(position[exits[end]]),
    )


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
    waiting = [0] * len(links)
    for outgoing in links:
        for target, _ in outgoing:
            waiting[target] += instant[target]
    ready = deque(node for node, count in enumerate(waiting) if not count)
    order = []
    while ready:
        order.append(ready.popleft())
        for target, _ in links[order[-1]]:
            if instant[target]:
                waiting[target] -= 1
                if not waiting[target]:
                    ready.append(target)
    if len(order) < len(links):
        stuck = listing([f"I={node}" for node in range(len(lattice.nodes)) if waiting[node]])
        found = f"one of !NULL nodes or tee-only words, among {stuck}"
        raise mismatch(lattice.path, "every cycle to take at least one frame", found)
    return order
