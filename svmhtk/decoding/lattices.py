"""The word ends that a search kept, as an N-best list or as an SLF lattice."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from svmhtk_kernels.viterbi import LatticeSearch

from svmhtk.decoding.search import ModelVisit, Path, SearchSettings, WordVisit, best_path, run
from svmhtk.decoding.search_network import SearchNetwork, build_network
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice, Link, Node
from svmhtk.hmm.topology import Topology


class Arc(NamedTuple):
    previous: int  # a word end's number
    score: float  # of the best path that ends with this arc
    language: float  # unscaled


class WordEnd(NamedTuple):
    said: Pronunciation | None  # None at the network's start and end
    frame: int
    score: float
    arcs: list[Arc]  # best first


class WordLattice:
    """``ends`` are in order of time, from the start of the network to its end."""

    def __init__(self, ends: list[WordEnd], settings: SearchSettings) -> None:
        self.ends, self.settings = ends, settings

    @classmethod
    def search(
        cls, network: SearchNetwork, blocks: Sequence[np.ndarray], settings: SearchSettings
    ) -> "WordLattice | None":
        """None if no path survives."""
        search = LatticeSearch(network, replace(settings, trace_models=False, trace_states=False))
        run(search, network, blocks)
        ends = [WordEnd(None, 0, 0.0, [])]
        for node, frame, found in search.word_ends():
            if not found:
                return None
            arcs = [Arc(previous + 1, score, language) for previous, score, language in found]
            ends.append(WordEnd(network.pronunciations.get(node), frame, arcs[0].score, arcs))
        return cls(ends, settings)

    def paths(self) -> Iterator[Path]:
        """Yield the best path of each sequence of dictionary words, best first.

        This is A* from the end. A partial path is ranked by its loss against the best arcs,
        which is exact, so of two with the same words from one word end the first is the better.
        """
        sequences: dict[tuple[int, str], int] = {}  # numbered, each by its tail and first word
        seen, order = set(), count(0, -1)  # among equals the latest goes first, to finish it
        heap: list[tuple[float, int, int, int, Any]] = [(0.0, 0, len(self.ends) - 1, -1, None)]
        while heap:
            loss, _, number, sequence, trail = heapq.heappop(heap)
            if (number, sequence) in seen:
                continue
            seen.add((number, sequence))
            end = self.ends[number]
            if not number:
                yield self._path(trail)
            if end.said:
                sequence = sequences.setdefault((sequence, end.said.word), len(sequences))
            for arc in reversed(end.arcs):
                lost, longer = loss + (end.score - arc.score), (end, arc, trail)
                heapq.heappush(heap, (lost, next(order), arc.previous, sequence, longer))

    def _path(self, trail: Any) -> Path:
        words, total = [], 0.0
        while trail:
            end, arc, trail = trail
            before = self.ends[arc.previous]
            entered_at, total = total, total + arc.score - before.score
            if end.said:
                span = (before.frame, end.frame)
                words.append(WordVisit(end.said, *span, entered_at, total, arc.language, ()))
        return Path(total, words)

    def to_slf(self, dictionary: Dictionary, period: int, details: "Details | None") -> Lattice:
        """As in HVite's, a= has the transitions, and neither the penalty nor the variant's cost."""
        nodes, links, settings = [], [], self.settings
        for number, end in enumerate(self.ends):
            said, seconds, cost = end.said, end.frame * period * 1e-7, 0.0
            nodes.append(Node(None, seconds))
            if said:
                nodes[-1] = Node(said.word, seconds, 1 + dictionary.words[said.word].index(said))
                cost = settings.penalty + settings.pronunciation_scale * math.log(said.probability)
            for arc in end.arcs:
                before = self.ends[arc.previous]
                gain = arc.score - before.score - settings.grammar_scale * arc.language - cost
                link = Link(arc.previous, number, arc.language, gain if said else 0.0)
                if said and details:
                    models = tuple(
                        (m.name, (m.end - m.start) * period * 1e-7, m.left_at - m.entered_at)
                        for m in details.models(said, before.frame, end.frame, 0.0)
                    )
                    link = link._replace(models=models)
                links.append(link)
        return Lattice(nodes, links)


class Details:
    """Finds the models and states of a lattice's words, by aligning each to its own frames."""

    def __init__(self, topology: Topology, scores: np.ndarray, trace_states: bool) -> None:
        self._topology, self._scores = topology, scores
        self._settings = SearchSettings(trace_models=True, trace_states=trace_states)
        self._networks: dict[Pronunciation, SearchNetwork] = {}

    def models(
        self, said: Pronunciation, start: int, end: int, entered_at: float
    ) -> tuple[ModelVisit, ...]:
        if said not in self._networks:
            word, alone = transcript_network([said.word], ""), Dictionary("", {said.word: [said]})
            self._networks[said] = build_network(word, alone, self._topology, keep_phones=True)
        path = best_path(self._networks[said], [self._scores[start:end]], self._settings)
        assert path  # the search found one here
        return tuple(
            ModelVisit(
                *(m.name, start + m.start, start + m.end),
                *(entered_at + m.entered_at, entered_at + m.left_at),
                tuple(
                    replace(s, start=start + s.start, entered_at=entered_at + s.entered_at)
                    for s in m.states
                ),
            )
            for m in path.words[0].models
        )

    def added_to(self, path: Path, grammar_scale: float) -> Path:
        def detailed(word: WordVisit) -> WordVisit:
            entry = word.entered_at + grammar_scale * word.language
            return replace(
                word, models=self.models(word.pronunciation, word.start, word.end, entry)
            )

        return Path(path.score, list(map(detailed, path.words)))
