"""The models and states inside words, which a lattice or a prefix tree does not keep."""

from collections.abc import Iterable
from dataclasses import replace

from svmhtk_kernels.viterbi import NodeType

from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.paths import ModelVisit, Path
from svmhtk.decoding.search import best_path
from svmhtk.decoding.search_network import NetworkBuilder, SearchNetwork
from svmhtk.decoding.settings import SearchSettings
from svmhtk.formats.dictionary import Pronunciation
from svmhtk.hmm.contexts import NO_CONTEXT, PhoneContexts
from svmhtk.hmm.state_scores import Scores

Visits = tuple[ModelVisit, ...]


class WordDetails:
    """Finds what lies inside a word by aligning it to its own frames of one utterance.

    ``edge`` is the context beyond the utterance's ends.
    """

    def __init__(
        self, contexts: PhoneContexts, scores: Scores, *, trace_states: bool, edge: str = NO_CONTEXT
    ) -> None:
        self._contexts = contexts
        self._scores = scores
        self._edge = edge
        self._settings = SearchSettings(trace_models=True, trace_states=trace_states)
        self._networks: dict[tuple[str, ...], SearchNetwork] = {}
        self._visits: dict[tuple[tuple[str, ...], int, int], Visits] = {}

    def added_to(self, path: Path, grammar_scale: float) -> Path:
        """Return the path with the models of each of its words filled in."""
        spellings = [self._contexts.spelling(word.pronunciation) for word in path.words]
        lefts = self._carried(spelling.last_context for spelling in spellings)
        rights = self._carried(spelling.first_context for spelling in reversed(spellings))[::-1]
        words = []
        for word, left, right in zip(path.words, lefts, rights, strict=True):
            entered_at = word.entered_at + grammar_scale * word.language
            visits = self._models(word.pronunciation, word.start, word.end, left=left, right=right)
            models = tuple(visit.shifted(frames=word.start, score=entered_at) for visit in visits)
            words.append(replace(word, models=models))
        return Path(path.score, words)

    def of_arcs(self, lattice: WordLattice) -> list[Visits]:
        """Return the models of each arc, with times and scores that count from its start."""
        said = [lattice.pronunciation(node) for node in range(len(lattice.words))]
        arcs = list(zip(lattice.sources.tolist(), lattice.targets.tolist(), strict=True))
        # The contexts on each side of a node. Where paths differ in them, the models are the same.
        lefts, rights = [self._edge] * len(said), [self._edge] * len(said)
        for source, target in arcs:
            word = said[target]
            context = self._contexts.spelling(word).last_context if word else None
            lefts[target] = lefts[source] if context is None else context
        for source, target in reversed(arcs):
            word = said[target]
            context = self._contexts.spelling(word).first_context if word else None
            rights[source] = rights[target] if context is None else context

        frames = lattice.frames.tolist()
        visits: list[Visits] = []
        for source, target in arcs:
            word, start, end = said[target], frames[source], frames[target]
            if word is None:
                visits.append(())
            else:
                visits.append(
                    self._models(word, start, end, left=lefts[source], right=rights[target])
                )
        return visits

    def _carried(self, shown: Iterable[str | None]) -> list[str]:
        """Return the context that reaches each word from those before it."""
        contexts = [self._edge]
        for context in shown:
            contexts.append(contexts[-1] if context is None else context)
        return contexts[:-1]

    def _models(
        self, word: Pronunciation, start: int, end: int, *, left: str, right: str
    ) -> Visits:
        names = self._contexts.word_models(word, left=left, right=right)
        if (names, start, end) not in self._visits:
            path = best_path(self._network(names, word), self._scores[start:end], self._settings)
            assert path  # the first search found one here
            self._visits[names, start, end] = path.words[0].models
        return self._visits[names, start, end]

    def _network(self, names: tuple[str, ...], word: Pronunciation) -> SearchNetwork:
        if names not in self._networks:
            builder = NetworkBuilder(self._contexts.topology, keep_phones=True)
            start = builder.add_node()
            last = builder.append_models(start, names)
            end = builder.add_node(NodeType.WORD_END, word, after=[last])
            self._networks[names] = builder.finish(start=start, end=end)
        return self._networks[names]
