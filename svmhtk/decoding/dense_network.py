"""Lay out a word network for cython_ext/search/dense_search.pxi."""

from dataclasses import dataclass, replace

import numpy as np
from svmhtk_kernels.viterbi import NodeType

from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.decoding.settings import SearchSettings

_ARC = np.dtype([("score", "f8"), ("source", "i4"), ("language", "f4")])
_JUNCTION = np.dtype(
    [("bonus", "f8"), ("slot", "i4"), ("first_arc", "i4"), ("word_node", "i4")], align=True
)
_SLOTS_A_VECTOR = 8  # on the widest instruction set
_SOURCE_SLOT, _DEAD_SLOT = 0, 1  # the first has a path before the first frame, and the second never
_MOST_WORD_RECORDS = 1 << 23  # that a search could need, since it frees none

_Arcs = list[tuple[float, int, float]]  # as the rows of _ARC


@dataclass(frozen=True, kw_only=True)
class DenseNetwork:
    """Each HMM has a slot for its entry and then one for each state. Junctions' slots follow.

    Those are the HMMs' exits, the other nodes, the entries, and helpers of irregular states.
    """

    advances: np.ndarray  # into each slot from the one before, or -inf
    stays: np.ndarray
    columns: np.ndarray
    used_columns: np.ndarray
    irregular_slots: np.ndarray  # of the states that have other arcs too
    arcs: np.ndarray
    link_scores: np.ndarray  # of each arc, before the grammar scale; 0 inside an HMM
    junctions: np.ndarray  # with one more row, where the last one's arcs end
    word_scores: np.ndarray  # of each junction
    first_entry: int
    first_irregular: int
    end_slot: int
    source_slot: int = _SOURCE_SLOT

    def can_search(self, frames: int) -> bool:
        """Tell whether the memory for an utterance of this length is sure to be moderate."""
        return frames * self.first_entry <= 2 * _MOST_WORD_RECORDS

    def weighted(self, settings: SearchSettings) -> "DenseNetwork":
        """Return the network with the scales and the penalty built in."""
        arcs, junctions = self.arcs.copy(), self.junctions.copy()
        arcs["score"] += settings.grammar_scale * self.link_scores
        costs = settings.penalty + settings.pronunciation_scale * self.word_scores
        junctions["bonus"] = np.where(junctions["word_node"] >= 0, costs, 0)
        return replace(self, arcs=arcs, junctions=junctions)


def dense_network(network: SearchNetwork) -> DenseNetwork | None:
    """Return the layout, or None for a prefix tree or a network with an HMM that takes no time."""
    if network.ngrams or np.isfinite(network.hmms.tee_scores).any():
        return None
    types = network.nodes["type"][:-1].tolist()
    models = [node for node, type_ in enumerate(types) if type_ >= 0]
    others = [node for node, type_ in enumerate(types) if type_ < 0]
    states = _States(network)
    entry_slots, exits = [], []
    for node in models:
        entry_slots.append(len(states.columns))
        exits.append(states.add_hmm(types[node]))
    while len(states.columns) % _SLOTS_A_VECTOR:
        states.add_slot()

    first_slot = len(states.columns)
    slot_of = {node: slot for slot, node in enumerate(models + others, start=first_slot)}
    incoming: list[_Arcs] = [[] for _ in types]
    incoming[network.start].append((0.0, _SOURCE_SLOT, 0.0))
    sources = np.repeat(np.arange(len(types)), np.diff(network.nodes["first_link"])).tolist()
    for source, (score, target, *_) in zip(sources, network.links.tolist(), strict=True):
        incoming[target].append((0.0, slot_of[source], score))

    groups = [*exits, *(incoming[node] for node in others + models), *states.irregular.values()]
    groups = [arcs or [(0.0, _DEAD_SLOT, 0.0)] for arcs in groups]
    rows = [arc for arcs in groups for arc in arcs]
    first_entry, first_irregular = len(types), len(types) + len(models)
    junctions = np.zeros(len(groups) + 1, _JUNCTION)
    junctions["slot"] = first_slot + np.arange(len(junctions))
    junctions["slot"][first_entry:first_irregular] = entry_slots
    junctions["first_arc"] = np.cumsum([0, *map(len, groups)])
    junctions["word_node"] = -1
    for node in others:
        if types[node] == NodeType.WORD_END:
            junctions["word_node"][slot_of[node] - first_slot] = node
    return DenseNetwork(
        advances=np.array(states.advances),
        stays=np.array(states.stays),
        columns=np.array(states.columns, np.int32),
        used_columns=np.array(sorted(set(states.columns)), np.int32),
        irregular_slots=np.array(list(states.irregular), np.int32),
        arcs=np.array(rows, _ARC),
        link_scores=np.array([language for _, _, language in rows]),
        junctions=junctions,
        word_scores=network.word_scores[junctions["word_node"]],
        first_entry=first_entry,
        first_irregular=first_irregular,
        end_slot=slot_of[network.end],
    )


class _States:
    """The slots of the HMMs, while they are being added."""

    def __init__(self, network: SearchNetwork) -> None:
        self._tables = {name: array.tolist() for name, array in vars(network.hmms).items()}
        self.advances: list[float] = []
        self.stays: list[float] = []
        self.columns: list[int] = []
        self.irregular: dict[int, _Arcs] = {}
        for _ in (_SOURCE_SLOT, _DEAD_SLOT):
            self.add_slot()

    def add_slot(self, column: int = 0, advance: float = -np.inf, stay: float = -np.inf) -> None:
        self.columns.append(column)
        self.advances.append(advance)
        self.stays.append(stay)

    def add_hmm(self, number: int) -> _Arcs:
        """Add an HMM's entry and states, and return the arcs to its exit."""
        entry = len(self.columns)
        self.add_slot()
        *rows, exit_row = range(*self._tables["starts"][number : number + 2])
        for slot, row in enumerate(rows, start=entry + 1):
            arcs = self._arcs_into(row, entry)
            score_from = {source: score for score, source, _ in arcs}
            advance, stay = (score_from.pop(source, -np.inf) for source in (slot - 1, slot))
            self.add_slot(self._tables["columns"][row], advance, stay)
            if score_from:
                self.irregular[slot] = arcs
        return self._arcs_into(exit_row, entry)

    def _arcs_into(self, row: int, entry: int) -> _Arcs:
        sources, scores = self._tables["arc_sources"], self._tables["arc_scores"]
        arcs = range(*self._tables["arc_starts"][row : row + 2])
        return [(scores[arc], entry + sources[arc], 0.0) for arc in arcs]
