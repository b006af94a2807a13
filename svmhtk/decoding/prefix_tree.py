"""One network for all of an n-gram's words, in which those that begin alike share their models.

A path goes round this cycle for each word::

    hub -> opening -> head -> middle ... -> WORD_NAME -> tail -> WORD_BOUNDARY -> [pause] -> hub

At a *hub* it knows the context on its left, and which ones its last word's tail allows on the
right. An *opening* chooses one of those. Up to WORD_NAME, each link that narrows the choice of
words is a *branch*, where look_ahead.pxi brings in the language model. After that the
word is in the token's history, so all the words that end alike can share their tails. The link
to a tail is a branch too, which looks ahead to the next word.
"""

import math
import statistics
from dataclasses import replace

import numpy as np
from svmhtk_kernels.viterbi import FIRST_CHOICE, NodeType

from svmhtk.decoding.ngram_tables import tabulate_ngrams
from svmhtk.decoding.paths import pause_between_words
from svmhtk.decoding.search_network import NO_COLUMN, NetworkBuilder, SearchNetwork
from svmhtk.decoding.vocabulary import Vocabulary
from svmhtk.decoding.word_tree import Fork, WordTree
from svmhtk.errors import mismatch
from svmhtk.formats.arpa import BackOffModel
from svmhtk.formats.dictionary import Pronunciation
from svmhtk.hmm.contexts import NO_CONTEXT, PhoneContexts, Phones
from svmhtk.hmm.topology import HmmShape, Topology

_UNSKIPPABLE = "{} unskipped"  # the name of a pause's HMM; it has a space, which no listed one has


def build_prefix_tree(
    model: BackOffModel,
    vocabulary: Vocabulary,
    contexts: PhoneContexts,
    *,
    pauses: list[str],
    edge: str,
) -> SearchNetwork:
    """Return the network. One of the phones ``pauses`` may come before and after each word.

    ``edge`` is the context that the first and last words find beyond them.
    """
    tree = WordTree(contexts, list(vocabulary.numbers))
    builder = NetworkBuilder(_with_pause_models(contexts, pauses), keep_phones=False)
    start, end = _Cycle(builder, tree, contexts, pauses=pauses, edge=edge).build()
    words = [*(vocabulary.numbers[word] for word in tree.positions), vocabulary.sentence_end]
    network = builder.finish(start=start, end=end)
    _add_forks(network, tree)
    _add_next_columns(network, openings_are_phones=contexts.cross_words)
    ngrams = tabulate_ngrams(model, np.array(words), start=vocabulary.sentence_start)
    return replace(network, ngrams=ngrams, tree=tree.tables())


def _add_forks(network: SearchNetwork, tree: WordTree) -> None:
    """Tell each node which fork its links belong to. Either all of them are branches or none is."""
    first_links = network.nodes["first_link"]
    linked = np.flatnonzero(np.diff(first_links))
    branches = network.links["branch"][first_links[linked]]
    network.nodes["fork"][linked] = np.where(
        branches >= 0, tree.forks_of(branches), np.maximum(branches, FIRST_CHOICE)
    )


def _add_next_columns(network: SearchNetwork, *, openings_are_phones: bool) -> None:
    """Tell each link which state will emit next, so that the search can shun one that fits badly.

    An opening or a word's name leads to many models of one phone, and takes their commonest state.
    """
    types, first_links = network.nodes["type"][:-1], network.nodes["first_link"]
    targets, branches = network.links["target"], network.links["branch"]
    columns = np.full(len(types), NO_COLUMN)
    columns[types >= 0] = network.hmms.columns[network.hmms.starts[types[types >= 0]]]

    names = np.flatnonzero(types == NodeType.WORD_NAME)
    after_names = np.unique(targets[first_links[names]])
    groups = [after_names[types[after_names] == NodeType.NULL_NODE], names]
    if openings_are_phones:
        chosen = np.unique(targets[branches >= 0])
        groups.append(chosen[(types[chosen] == NodeType.NULL_NODE) & (chosen != network.end)])
    for node in np.concatenate(groups).tolist():
        onward = columns[targets[first_links[node] : first_links[node + 1]]]
        columns[node] = statistics.mode(onward.tolist())
    network.links["column"] = columns[targets]


def _with_pause_models(contexts: PhoneContexts, pauses: list[str]) -> Topology:
    """Add a copy of each pause's HMM that takes at least a frame. Not to pause is free."""
    hmms = dict(contexts.topology.hmms)
    for phone in pauses:
        shape = hmms[contexts.topology.physical_of[phone]]
        transitions = shape.transitions.copy()
        transitions[0, -1] = 0
        hmms[_UNSKIPPABLE.format(phone)] = HmmShape(shape.columns, transitions)
    return replace(contexts.topology, hmms=hmms)


Rights = tuple[str, ...]  # the contexts that may come next
Ways = list[tuple[int, int]]  # each a node, and the branch that leads to it


class _Cycle:
    """Adds the nodes of the module's diagram. Each part is made when a path first needs it."""

    def __init__(
        self,
        builder: NetworkBuilder,
        tree: WordTree,
        contexts: PhoneContexts,
        *,
        pauses: list[str],
        edge: str,
    ) -> None:
        self._builder = builder
        self._tree = tree
        self._contexts = contexts
        self._pauses = [pause_between_words(phone) for phone in pauses]
        self._edge = edge
        openings = {key for key in tree.root.children if isinstance(key, str)}
        self._any_right = tuple(sorted(openings | {edge}))
        self._end = builder.add_node()
        self._nodes: dict[object, int] = {}
        self._ways: dict[Fork, Ways] = {}
        self._unlinked_hubs: list[tuple[int, str, Rights]] = []

    def build(self) -> tuple[int, int]:
        """Add all the nodes and links, and return the start and the end."""
        start, before_words = self._builder.add_node(), self._builder.add_node()
        self._builder.link(start, before_words, branch=self._choice(self._any_right))
        self._link_to_hub(before_words, self._edge, self._any_right)
        while self._unlinked_hubs:
            self._link_hub(*self._unlinked_hubs.pop())
        return start, self._end

    def _link_to_hub(self, source: int, left: str, rights: Rights) -> None:
        """Lead to a hub, both directly and through each pause that may come here."""
        self._builder.link(source, self._hub(left, rights))
        for pause in self._pauses:
            context = self._contexts.spelling(pause).first_context
            if context is None:
                self._builder.link(source, self._pause(pause, left, rights))
            elif context == self._edge and context in rights:
                self._builder.link(source, self._pause(pause, context, self._any_right))

    def _choice(self, rights: Rights) -> int:
        """Return the branch that looks ahead to the next word, where ``rights`` may follow."""
        # The edge's context is that of a pause, after which any word may come.
        return self._tree.choice(None if self._edge in rights else rights)

    def _pause(self, pause: Pronunciation, left: str, rights: Rights) -> int:
        key = ("pause", pause, left, rights)
        if key not in self._nodes:
            hmm, _ = self._builder.add_models((_UNSKIPPABLE.format(pause.phones[0]),))
            pause_end = self._builder.add_node(NodeType.PAUSE_END, pause, after=[hmm])
            self._builder.link(pause_end, self._hub(left, rights))
            self._nodes[key] = hmm
        return self._nodes[key]

    def _hub(self, left: str, rights: Rights) -> int:
        key = ("hub", left, rights)
        if key not in self._nodes:
            self._nodes[key] = self._builder.add_node()
            self._unlinked_hubs.append((self._nodes[key], left, rights))
        return self._nodes[key]

    def _link_hub(self, hub: int, left: str, rights: Rights) -> None:
        forks = self._tree.root.children
        for right in rights:
            if right in forks:
                self._builder.link(hub, self._opening(left, right), branch=forks[right].branch)
        if self._edge in rights:
            self._builder.link(hub, self._end, branch=self._tree.end_branch)
        root = self._tree.root  # its own words are those, such as noises, that show no context
        for word, branch in zip(root.words, root.word_branches, strict=True):
            name = self._builder.add_node(NodeType.WORD_NAME, word)
            self._builder.link(hub, name, branch=branch)
            self._add_tails(name, word, left=left, last_context=left, rights=rights)

    def _opening(self, left: str, right: str) -> int:
        key = ("opening", left, right)
        if key in self._nodes:
            return self._nodes[key]
        opening = self._nodes[key] = self._builder.add_node()
        fork = self._tree.root.children[right]
        ways = self._names(fork, left)
        for child in fork.children.values():
            head = self._contexts.spelling(child.example).head
            ways.append((self._head(child, head, left), child.branch))
        for target, branch in ways:
            self._builder.link(opening, target, branch=branch)
        return opening

    def _head(self, fork: Fork, head: Phones, left: str) -> int:
        models = self._contexts.models(head, fork.example, left=left)
        key = ("head", fork, models)
        if key not in self._nodes:
            self._nodes[key], last = self._builder.add_models(models)
            for target, branch in self._ways_from(fork):
                self._builder.link(last, target, branch=branch)
        return self._nodes[key]

    def _ways_from(self, top: Fork) -> Ways:
        """Return the ways on from a head, and add the middles and names below it."""
        if top in self._ways:
            return self._ways[top]
        self._ways[top] = []
        stack: list[tuple[Fork, int | None]] = [(top, None)]
        while stack:
            fork, node = stack.pop()
            ways = self._names(fork, NO_CONTEXT)
            for model, child in fork.children.items():
                hmm, _ = self._builder.add_models((str(model),))
                ways.append((hmm, child.branch))
                stack.append((child, hmm))
            if node is None:
                self._ways[top] = ways
                continue
            for target, branch in ways:
                self._builder.link(node, target, branch=branch)
        return self._ways[top]

    def _names(self, fork: Fork, left: str) -> Ways:
        """Add a WORD_NAME node for each word of a fork, which leads on to the word's tails."""
        ways = []
        for word, branch in zip(fork.words, fork.word_branches, strict=True):
            spelling = self._contexts.spelling(word)
            assert spelling.last_context is not None  # the word has a first context
            key = ("tails", spelling.tail, spelling.last_context, left)
            if key not in self._nodes:
                self._nodes[key] = self._builder.add_node(may_merge=False)
                self._add_tails(
                    self._nodes[key],
                    word,
                    left=left,
                    last_context=spelling.last_context,
                    rights=self._any_right,
                )
            self._require_a_frame(word)
            name = self._builder.add_node(NodeType.WORD_NAME, word)
            self._builder.link(name, self._nodes[key])
            ways.append((name, branch))
        return ways

    def _add_tails(
        self, source: int, word: Pronunciation, *, left: str, last_context: str, rights: Rights
    ) -> None:
        spelling = self._contexts.spelling(word)
        groups = self._contexts.tails(word, left=left, rights=rights)
        if spelling.first_context is None:
            self._require_a_frame(word)
            before = self._contexts.models(spelling.head + spelling.middle, word, left=left)
            source = self._builder.append_models(source, before)
        for models, group in groups.items():
            first, last = self._builder.add_models(models)
            self._builder.link(source, first, branch=self._choice(tuple(group)))
            self._builder.link(last, self._boundary(last_context, tuple(group)))

    def _boundary(self, left: str, rights: Rights) -> int:
        key = ("boundary", left, rights)
        if key not in self._nodes:
            self._nodes[key] = self._builder.add_node(NodeType.WORD_BOUNDARY, may_merge=False)
            self._link_to_hub(self._nodes[key], left, rights)
        return self._nodes[key]

    def _require_a_frame(self, word: Pronunciation) -> None:
        """Refuse a word that could be repeated without end in no time."""
        topology = self._contexts.topology
        for phone in word.phones:
            name = topology.physical_of.get(phone)
            if name is None or math.isclose(topology.hmms[name].transitions[0, -1], 0):
                return
        found = f"{word.word!r}, which has no phones or only tee models"
        raise mismatch(word.place, "words that take at least one frame", found)
