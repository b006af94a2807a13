"""The word network of a typed transcript, with a branch for each way to read each word.

Beside the words runs a lane of garbage models, one before each word and one after the last. A
path that enters it may pass over any sound, and over words by going along it::

    -+- pause -+-+- word -+- pause -+-+- word -
     +-------+-+ |        +-------+-+ |
           garbage ------------ garbage -------
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from svmhtk.errors import mismatch
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice, Link, Node
from svmhtk.hmm.contexts import ContextExpansion, PhoneContexts
from svmhtk.hmm.garbage import GARBAGE
from svmhtk.hmm.silence import PAUSE
from svmhtk.hmm.topology import SHORT_PAUSE
from svmhtk.lexicon.phone_names import PhoneNames
from svmhtk.lexicon.pronouncer import SpokenWord, WrittenWord

_PAUSE_SCORE = -0.3  # unscaled, for a pause between two words
_EDGE_PAUSE_SCORE = 2.0  # without one, a faint start or end has nothing to be told from
_SOUNDLESS_SCORE = 3.0  # so that an annotation takes a sound, and not just any frames
_States = tuple[int, int, int]  # the score columns of a phone's first, middle and last state


class OwnPhone(NamedTuple):
    """A phone as the dictionary names it."""

    name: str
    models: int  # the number of HMMs that stand for it


class SpokenForm(NamedTuple):
    """What a pronunciation in the network stands for."""

    word: int  # the number of the written word
    phones: tuple[OwnPhone, ...]  # without any final pause
    has_twin: bool  # whether the dictionary has another that the HMMs cannot tell from it


class TextNetwork(NamedTuple):
    """A network whose every node has a word of its own in ``dictionary``."""

    lattice: Lattice
    dictionary: Dictionary
    spellings: dict[tuple[str, int], SpokenForm]  # by that word and the number of its variant


class LaneScores(NamedTuple):
    """The unscaled scores of the links to and along the lane of garbage models."""

    entering: Sequence[float]  # before each word, and after the last
    skipping: Sequence[float]  # each word


class _Variant(NamedTuple):
    entry: Pronunciation  # in the HMM list's phones
    own_phones: tuple[OwnPhone, ...]
    has_twin: bool


class TextNetworks:
    """Builds networks for one HMM list. The phone ``silence`` may come around every word."""

    def __init__(self, contexts: PhoneContexts, silence: str | None) -> None:
        topology = contexts.topology
        self._contexts = contexts
        self.has_contexts = contexts.expansion is not ContextExpansion.NONE
        self.garbage_column = topology.hmms[GARBAGE].columns[0]
        self._names = PhoneNames(topology.phones)
        self._silence = silence
        self._word_ending: tuple[str, ...] = ()
        if SHORT_PAUSE in topology.physical_of:
            shape = topology.hmms[topology.physical_of[SHORT_PAUSE]]
            self._word_ending = (SHORT_PAUSE,) if shape.transitions[0, -1] > 0 else ()
        self.pauses = [
            name for name in (silence, SHORT_PAUSE) if name and name in topology.physical_of
        ]
        self._variants: dict[SpokenWord, list[_Variant]] = {}
        self._states: dict[tuple[tuple[str, ...], str, str], list[_States]] = {}

    def of(self, words: Sequence[WrittenWord], lane: LaneScores | None, place: str) -> TextNetwork:
        """Return a transcript's network. ``place`` names it in messages."""
        graph = _Graph(place)
        entries = {GARBAGE: [Pronunciation(GARBAGE, "", 1.0, (GARBAGE,), place)]}
        spellings = {}
        if self._silence:
            entries[PAUSE] = [Pronunciation(PAUSE, "", 1.0, (self._silence,), place)]
        reached = [graph.add(None)]
        garbage: int | None = None
        for number in range(len(words) + 1):
            is_edge = number in (0, len(words))
            reached = self._with_pause(
                graph, reached, _EDGE_PAUSE_SCORE if is_edge else _PAUSE_SCORE
            )
            if lane:
                previous = garbage
                garbage = graph.add(GARBAGE, after=reached, score=lane.entering[number])
                if previous is not None:
                    graph.link(previous, garbage, lane.skipping[number - 1])
                reached = [*reached, garbage]
            if number == len(words):
                break
            ends = []
            if words[number].is_annotation:
                ends.append(graph.add(None, after=reached, score=_SOUNDLESS_SCORE))
            for reading in words[number].readings:
                before = reached
                for part, spoken in enumerate(reading):
                    key = f"{spoken.spelling} ({len(entries)})"
                    entries[key] = []
                    for entry, own_phones, has_twin in self._variants_of(spoken, place):
                        own = Pronunciation(
                            key, key, entry.probability, entry.phones, place, entry.variant
                        )
                        entries[key].append(own)
                        spellings[key, entry.variant] = SpokenForm(number, own_phones, has_twin)
                    before = self._with_pause(graph, before, _PAUSE_SCORE) if part else before
                    before = [graph.add(key, after=before)]
                ends += before
            reached = ends if len(ends) == 1 else [graph.add(None, after=ends)]
        graph.add(None, after=reached)
        lattice = Lattice(graph.nodes, graph.links, path=place)
        return TextNetwork(lattice, Dictionary(place, entries), spellings)

    def likeliest_states(self, words: Sequence[WrittenWord], place: str) -> list[list[_States]]:
        """Return each word's phones, if it is said in the likeliest way and with no pauses."""
        said = [
            (number, self._variants_of(spoken, place)[0].entry)
            for number, word in enumerate(words)
            if not word.is_annotation
            for spoken in word.readings[0]
        ]
        spellings = [self._contexts.spelling(entry) for _, entry in said]
        edge = self._contexts.edge_context(self._silence)
        lefts = [edge, *(spelling.last_context or edge for spelling in spellings)]
        rights = [*(spelling.first_context or edge for spelling in spellings), edge][1:]
        states: list[list[_States]] = [[] for _ in words]
        for (number, entry), left, right in zip(said, lefts, rights, strict=False):
            states[number] += self._states_between(entry, left, right)
        return states

    def _states_between(self, entry: Pronunciation, left: str, right: str) -> list[_States]:
        key = (entry.phones, left, right)
        if key not in self._states:
            hmms = self._contexts.topology.hmms
            models = self._contexts.word_models(entry, left=left, right=right)
            shapes = [
                hmms[name].columns
                for name in models[: len(models) - (entry.phones[-1:] == self._word_ending)]
            ]
            self._states[key] = [(own[0], own[len(own) // 2], own[-1]) for own in shapes]
        return self._states[key]

    def _with_pause(self, graph: "_Graph", nodes: list[int], score: float) -> list[int]:
        """Add a pause that may follow some nodes, and return them with it."""
        return [*nodes, graph.add(PAUSE, after=nodes, score=score)] if self._silence else nodes

    def _variants_of(self, word: SpokenWord, place: str) -> list[_Variant]:
        """Return the pronunciations that the HMMs can tell apart, the likeliest first."""
        if word in self._variants:
            return self._variants[word]
        distinct: dict[tuple[str, ...], _Variant] = {}
        for variant in sorted(word.variants, key=lambda one: -one.probability):
            mapping = [(name, models) for name, models in variant.mapping if models]
            if len(mapping) > 1 and mapping[-1][0] in (self._silence, SHORT_PAUSE):
                del mapping[-1]
            own = tuple(OwnPhone(name, len(models)) for name, models in mapping)
            phones = tuple(
                self._listed_name(phone, word, place) for _, models in mapping for phone in models
            )
            if phones[-1] not in self.pauses:
                phones += self._word_ending
            entry = Pronunciation(
                word.spelling, "", variant.probability, phones, place, len(distinct) + 1
            )
            first = distinct.setdefault(phones, _Variant(entry, own, has_twin=False))
            if first.own_phones != own:
                distinct[phones] = first._replace(has_twin=True)
        return self._variants.setdefault(word, list(distinct.values()))

    def _listed_name(self, phone: str, word: SpokenWord, place: str) -> str:
        name = self._names.find(phone)
        if name is None:
            found = f"{phone!r} in {word.spelling!r} (--phone-map can say which stand for it)"
            raise mismatch(place, "phones that the model has, or in IPA or X-SAMPA", found)
        return name


@dataclass
class _Graph:
    place: str
    nodes: list[Node] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    def add(self, word: str | None, after: Sequence[int] = (), score: float = 0.0) -> int:
        self.nodes.append(Node(word, line=self.place))
        for start in after:
            self.link(start, len(self.nodes) - 1, score)
        return len(self.nodes) - 1

    def link(self, start: int, end: int, score: float) -> None:
        self.links.append(Link(start, end, language=score))
