"""The word ends that a search kept, as an N-best list or as an SLF lattice."""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.viterbi import LatticeSearch

from svmhtk.decoding.paths import Path, WordVisit
from svmhtk.decoding.search import SearchSettings, run_search
from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.decoding.word_details import WordDetails
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice, Link, Node


class Arc(NamedTuple):
    """One way to reach a word end."""

    previous: int  # the number of the word end that it comes from
    score: float  # of the best path that ends with this arc
    language: float  # unscaled


class WordEnd(NamedTuple):
    """A pronunciation that ends at a frame, and the ways to get there."""

    pronunciation: Pronunciation | None  # None at the network's start and end
    frame: int
    score: float
    arcs: list[Arc]  # best first


class _Tail(NamedTuple):
    """The last part of a path, as a linked list that runs forward in time."""

    end: WordEnd
    arc: Arc
    rest: "_Tail | None"


class _Candidate(NamedTuple):
    """A tail in the queue of A*. The first two fields order the queue."""

    loss: float  # against the best path
    age: int  # falls with time, so that among equals the latest is finished first
    end_number: int  # of the word end from which the tail leaves
    sequence: int  # the same for tails with the same words
    tail: _Tail | None


@dataclass(frozen=True)
class WordLattice:
    """All that one search with several tokens a state found."""

    best: Path  # exactly that of a search with one token
    ends: list[WordEnd]  # in order of time, from the start of the network to its end
    settings: SearchSettings

    @classmethod
    def search(
        cls, network: SearchNetwork, blocks: Iterable[np.ndarray], settings: SearchSettings
    ) -> "WordLattice | None":
        """Search blocks of log scores once. Return None if no path survives."""
        search = LatticeSearch(network, settings)
        best = run_search(search, network, blocks, settings)
        if best is None:
            return None
        ends = [WordEnd(pronunciation=None, frame=0, score=0.0, arcs=[])]
        for node, frame, found in search.word_ends():
            if not found:
                return None
            # The search numbers the network's start -1, and here it is 0.
            arcs = [Arc(previous + 1, score, language) for previous, score, language in found]
            ends.append(WordEnd(network.pronunciations.get(node), frame, arcs[0].score, arcs))
        return cls(best, ends, settings)

    def paths(self) -> Iterator[Path]:
        """Yield the best path of each sequence of dictionary words, best first.

        This is A* from the end. A tail is ranked by its loss against the best arcs, which is
        exact, so of two tails with the same words from one word end the first is the better.
        """
        sequences: dict[tuple[int, str], int] = {}  # numbered, each by its rest and first word
        expanded = set()
        ages = count(start=0, step=-1)
        queue = [_Candidate(loss=0.0, age=0, end_number=len(self.ends) - 1, sequence=-1, tail=None)]
        while queue:
            loss, _, end_number, sequence, tail = heapq.heappop(queue)
            if (end_number, sequence) in expanded:
                continue
            expanded.add((end_number, sequence))
            end = self.ends[end_number]
            if end_number == 0:
                yield self._path(tail)
            if end.pronunciation:
                sequence = sequences.setdefault((sequence, end.pronunciation.word), len(sequences))
            for arc in reversed(end.arcs):
                longer = _Candidate(
                    loss=loss + (end.score - arc.score),
                    age=next(ages),
                    end_number=arc.previous,
                    sequence=sequence,
                    tail=_Tail(end, arc, tail),
                )
                heapq.heappush(queue, longer)

    def _path(self, tail: _Tail | None) -> Path:
        words, total = [], 0.0
        while tail:
            end, arc, tail = tail
            before = self.ends[arc.previous]
            entered_at = total
            total = total + arc.score - before.score
            if end.pronunciation:
                word = WordVisit(
                    pronunciation=end.pronunciation,
                    start=before.frame,
                    end=end.frame,
                    entered_at=entered_at,
                    left_at=total,
                    language=arc.language,
                )
                words.append(word)
        return Path(total, words)

    def to_slf(self, dictionary: Dictionary, period: int, details: WordDetails | None) -> Lattice:
        """Return the lattice in HVite's form. With ``details``, its links list their models."""
        nodes, links = [], []
        for number, end in enumerate(self.ends):
            seconds = end.frame * period * 1e-7
            if end.pronunciation:
                word = end.pronunciation.word
                variant = 1 + dictionary.words[word].index(end.pronunciation)
                nodes.append(Node(word=word, time=seconds, variant=variant))
            else:
                nodes.append(Node(word=None, time=seconds))
            links += [self._link(arc, number, period, details) for arc in end.arcs]
        return Lattice(nodes, links)

    def _link(self, arc: Arc, end_number: int, period: int, details: WordDetails | None) -> Link:
        """Make one link. Its ``a=`` has the transitions, but not the word's own costs."""
        before, end = self.ends[arc.previous], self.ends[end_number]
        if end.pronunciation is None:
            return Link(arc.previous, end_number, language=arc.language, acoustic=0.0)
        settings = self.settings
        log_probability = math.log(end.pronunciation.probability)
        word_cost = settings.penalty + settings.pronunciation_scale * log_probability
        acoustic = arc.score - before.score - settings.grammar_scale * arc.language - word_cost
        visits = details.models(end.pronunciation, before.frame, end.frame) if details else ()
        models = tuple(
            (visit.name, (visit.end - visit.start) * period * 1e-7, visit.score) for visit in visits
        )
        return Link(
            arc.previous, end_number, language=arc.language, acoustic=acoustic, models=models
        )
