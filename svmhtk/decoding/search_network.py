"""The arrays that cython_ext/search/viterbi.pyx searches, and a builder that lays them out."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from svmhtk_kernels.viterbi import NO_BRANCH, NULL_WORD, NodeType, Passage

from svmhtk.decoding.hmm_tables import HmmTables, starts_of, tabulate
from svmhtk.decoding.ngram_tables import NgramTables, TreeTables
from svmhtk.formats.dictionary import Pronunciation
from svmhtk.hmm.topology import Topology

NODE = np.dtype([("type", "i4"), ("first_link", "i4"), ("fork", "i4")])
LINK = np.dtype(
    [("score", "f8"), ("target", "i4"), ("branch", "i4"), ("column", "i4"), ("passage", "i4")]
)
NO_COLUMN = NO_WORD = -1


@dataclass(frozen=True, kw_only=True)
class SearchNetwork:
    """A network of HMMs, word ends and null nodes.

    Any node that can be crossed in no time comes after all its predecessors.
    """

    hmms: HmmTables
    phones: list[str] | None  # each HMM's physical name; None if phones were joined
    width: int  # score columns needed
    nodes: np.ndarray  # of NODE, with one more row where the last node's links end
    links: np.ndarray  # of LINK
    node_words: np.ndarray  # the number of the pronunciation that a node names, or NO_WORD
    word_scores: np.ndarray  # at those nodes: ln of the pronunciation's probability
    pronunciations: Sequence[Pronunciation]
    start: int
    end: int
    # Only a prefix tree has these.
    ngrams: NgramTables | None = None
    tree: TreeTables | None = None

    @property
    def has_grammar_scores(self) -> bool:
        """Whether the grammar scale can make a difference."""
        return self.ngrams is not None or bool(self.links["score"].any())


class InstantCycleError(Exception):
    """A path can go round a cycle in no time."""

    def __init__(self, nodes: list[int]) -> None:
        super().__init__(nodes)
        self.nodes = nodes  # on the cycle or after it


class NetworkBuilder:
    """A network while it grows, before its nodes are put in order.

    Unless ``keep_phones`` is set, for tracing, a chain of phones is joined into one HMM, which is
    faster to search.
    """

    def __init__(self, topology: Topology, *, keep_phones: bool) -> None:
        self._topology = topology
        self._keep_phones = keep_phones
        self._types: list[int] = []
        self._words: list[int] = []
        self._links: list[
            list[tuple[int, float, int]]
        ] = []  # each node's targets, scores and branches
        self._never_merging: list[int] = []
        self._null_words: list[int] = []
        self._hmm_numbers: dict[tuple[str, ...], int] = {}  # by the phones that each HMM joins
        self._word_numbers: dict[Pronunciation, int] = {}

    def add_node(
        self,
        node_type: int = NodeType.NULL_NODE,
        word: Pronunciation | None = None,
        *,
        after: Sequence[int] = (),
        may_merge: bool = True,
    ) -> int:
        """Add a node, with a link from each of ``after``.

        Tokens wait at a node that has several ways in, so that only the best goes on. Turn off
        ``may_merge`` where the tokens that meet are in different states of the language model.
        """
        node = len(self._types)
        self._types.append(node_type)
        self._links.append([])
        if word is None:
            self._words.append(NO_WORD)
        else:
            self._words.append(self._word_numbers.setdefault(word, len(self._word_numbers)))
        if not may_merge:
            self._never_merging.append(node)
        for source in after:
            self._links[source].append((node, 0.0, NO_BRANCH))
        return node

    def add_null_word(self) -> int:
        """Add a null node that the word network has too. HVite prunes it as it does a word end."""
        self._null_words.append(self.add_node())
        return self._null_words[-1]

    def add_models(self, names: tuple[str, ...]) -> tuple[int, int]:
        """Add physical HMMs in a row, and return the first node and the last."""
        if not names:
            node = self.add_node()
            return node, node
        first = len(self._types)
        for chain in zip(names) if self._keep_phones else [names]:
            self._types.append(self._hmm_numbers.setdefault(chain, len(self._hmm_numbers)))
            self._words.append(NO_WORD)
            self._links.append([(len(self._types), 0.0, NO_BRANCH)])
        self._links[-1] = []
        return first, len(self._types) - 1

    def append_models(self, source: int, names: tuple[str, ...]) -> int:
        """Add physical HMMs in a row after ``source``, and return the node that is then last."""
        if not names:
            return source
        first, last = self.add_models(names)
        self.link(source, first)
        return last

    def link(
        self, source: int, target: int, *, score: float = 0.0, branch: int = NO_BRANCH
    ) -> None:
        """Add a link, with an unscaled ``score`` or else a ``branch`` of the prefix tree."""
        self._links[source].append((target, score, branch))

    def finish(self, *, start: int, end: int) -> SearchNetwork:
        """Return the network, or raise ``InstantCycleError``."""
        hmms = tabulate(list(self._hmm_numbers), self._topology)
        is_tee = np.isfinite(hmms.tee_scores).tolist()
        instant = [node_type < 0 or is_tee[node_type] for node_type in self._types]
        order = self._sweep_order(instant)
        position = np.argsort(order)

        rows = [link for node in order for link in self._links[node]]
        targets, scores, branches = zip(*rows, strict=True) if rows else ((), (), ())
        links = np.empty(len(rows), LINK)
        links["target"] = position[list(targets)]
        links["score"], links["branch"], links["column"] = scores, branches, NO_COLUMN
        types = np.array(self._types)[order]
        merges = np.bincount(links["target"], minlength=len(order)) > 1
        merges[links["target"][links["branch"] != NO_BRANCH]] = True  # backing off joins states
        merges[position[self._never_merging]] = False
        passages = np.where(merges | (types >= 0), Passage.WAIT, Passage.CROSS)
        links["passage"] = np.where(np.array(instant)[order], passages, Passage.STAY)[
            links["target"]
        ]
        nodes = np.zeros(len(order) + 1, NODE)
        nodes["type"][:-1], nodes["fork"] = types, NO_BRANCH
        nodes["fork"][position[self._null_words]] = NULL_WORD
        nodes["first_link"] = starts_of([len(self._links[node]) for node in order])

        _bypass_lone_entries(nodes, links)

        node_words = np.array(self._words, np.int32)[order]
        log_probabilities = [math.log(word.probability) for word in self._word_numbers]
        return SearchNetwork(
            hmms=hmms,
            phones=[chain[0] for chain in self._hmm_numbers] if self._keep_phones else None,
            width=self._topology.width,
            nodes=nodes,
            links=links,
            node_words=node_words,
            word_scores=np.array([*log_probabilities, 0.0])[node_words],  # NO_WORD takes the last
            pronunciations=list(self._word_numbers),
            start=int(position[start]),
            end=int(position[end]),
        )

    def _sweep_order(self, instant: list[bool]) -> list[int]:
        """Sort the nodes so that each ``instant`` one follows all its predecessors (Kahn)."""
        waiting = [0] * len(instant)  # for so many predecessors
        for outgoing in self._links:
            for target, _, _ in outgoing:
                if instant[target]:
                    waiting[target] += 1
        ready = deque(node for node, count in enumerate(waiting) if count == 0)
        order = []
        while ready:
            node = ready.popleft()
            order.append(node)
            for target, _, _ in self._links[node]:
                if instant[target]:
                    waiting[target] -= 1
                    if waiting[target] == 0:
                        ready.append(target)
        if len(order) < len(instant):
            raise InstantCycleError([node for node, count in enumerate(waiting) if count])
        return order


def _bypass_lone_entries(nodes: np.ndarray, links: np.ndarray) -> None:
    """Link straight to an HMM, past a null node that has no other way in or out."""
    types, first_links = nodes["type"][:-1], nodes["first_link"]
    is_lone = (types == NodeType.NULL_NODE) & (np.diff(first_links) == 1)
    is_lone &= nodes["fork"][:-1] != NULL_WORD
    bypasses = np.flatnonzero((links["passage"] == Passage.CROSS) & is_lone[links["target"]])
    onward = links[first_links[links["target"][bypasses]]]
    ways_in = np.bincount(links["target"], minlength=len(types))
    is_plain = (onward["score"] == 0) & (onward["branch"] == NO_BRANCH)
    is_plain &= (onward["passage"] == Passage.STAY) & (ways_in[onward["target"]] == 1)
    links["target"][bypasses[is_plain]] = onward["target"][is_plain]
    links["passage"][bypasses[is_plain]] = Passage.STAY
