"""The word network of a typed transcript, with a branch for each way to read each word."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice, Link, Node
from svmhtk.hmm.silence import PAUSE
from svmhtk.hmm.topology import SHORT_PAUSE, Topology
from svmhtk.lexicon.phone_names import PhoneNames
from svmhtk.lexicon.pronouncer import SpokenWord, WrittenWord

_PAUSE_SCORE = math.log(0.25)  # the odds of a pause between two words


class SpokenForm(NamedTuple):
    """What a pronunciation in the network stands for."""

    word: int  # the number of the written word
    phones: tuple[str, ...]  # as the dictionary names them, and without any final pause


class TextNetwork(NamedTuple):
    """A network whose every node has a word of its own in ``dictionary``."""

    lattice: Lattice
    dictionary: Dictionary
    spellings: dict[tuple[str, int], SpokenForm]  # by that word and the number of its variant


class TextNetworks:
    """Builds networks for one HMM list. The phone ``silence`` may come around every word."""

    def __init__(self, topology: Topology, silence: str | None) -> None:
        self._names = PhoneNames(topology.physical_of)
        self._silence = silence
        self._word_ending: tuple[str, ...] = ()
        if SHORT_PAUSE in topology.physical_of:
            shape = topology.hmms[topology.physical_of[SHORT_PAUSE]]
            self._word_ending = (SHORT_PAUSE,) if shape.transitions[0, -1] > 0 else ()
        self.pauses = [
            name for name in (silence, SHORT_PAUSE) if name and name in topology.physical_of
        ]

    def of(self, words: Sequence[WrittenWord], place: str) -> TextNetwork:
        """Return a transcript's network. ``place`` names it in messages."""
        graph = _Graph(place)
        entries: dict[str, list[Pronunciation]] = {}
        spellings = {}
        if self._silence:
            entries[PAUSE] = [Pronunciation(PAUSE, "", 1.0, (self._silence,), place)]
        reached = self._after_pause(graph, graph.add(None), score=0.0)
        for number, word in enumerate(words):
            ends = []
            for reading in word.readings:
                ends.append(reached)
                for part, spoken in enumerate(reading):
                    key = f"{spoken.spelling} ({len(entries)})"
                    entries[key] = []
                    for entry, own_names in self._pronunciations(spoken, key, place):
                        entries[key].append(entry)
                        spellings[key, entry.variant] = SpokenForm(number, own_names)
                    before = self._after_pause(graph, ends[-1], _PAUSE_SCORE) if part else ends[-1]
                    ends[-1] = graph.add(key, after=[before])
            reached = ends[0] if len(ends) == 1 else graph.add(None, after=ends)
            is_last = number + 1 == len(words)
            reached = self._after_pause(graph, reached, 0.0 if is_last else _PAUSE_SCORE)
        lattice = Lattice(graph.nodes, graph.links, path=place)
        return TextNetwork(lattice, Dictionary(place, entries), spellings)

    def _after_pause(self, graph: "_Graph", node: int, score: float) -> int:
        """Add a pause that may be left out, and return the node after it."""
        if not self._silence:
            return graph.add(None, after=[node])
        pause = graph.add(PAUSE, after=[node], score=score)
        return graph.add(None, after=[node, pause])

    def _pronunciations(
        self, word: SpokenWord, key: str, place: str
    ) -> list[tuple[Pronunciation, tuple[str, ...]]]:
        """Return those that the HMMs can tell apart, each with the dictionary's own phones."""
        distinct: dict[tuple[str, ...], tuple[Pronunciation, tuple[str, ...]]] = {}
        for own_names, probability in sorted(word.variants, key=lambda one: -one.probability):
            if len(own_names) > 1 and own_names[-1] in (self._silence, SHORT_PAUSE):
                own_names = own_names[:-1]
            phones = tuple(self._listed_name(phone, word, place) for phone in own_names)
            if phones[-1] not in self.pauses:
                phones += self._word_ending
            entry = Pronunciation(key, key, probability, phones, place, variant=len(distinct) + 1)
            distinct.setdefault(phones, (entry, own_names))
        return list(distinct.values())

    def _listed_name(self, phone: str, word: SpokenWord, place: str) -> str:
        name = self._names.find(phone)
        if name is None:
            found = f"{phone!r} in {word.spelling!r} (is the dictionary the model's own?)"
            raise mismatch(place, "phones that the model has", found)
        return name


@dataclass
class _Graph:
    place: str
    nodes: list[Node] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    def add(self, word: str | None, after: Sequence[int] = (), score: float = 0.0) -> int:
        self.nodes.append(Node(word, line=self.place))
        self.links += [Link(start, len(self.nodes) - 1, language=score) for start in after]
        return len(self.nodes) - 1
