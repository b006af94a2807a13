"""Run a compiled search over a network, and unfold its best path."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from svmhtk_kernels.viterbi import RecordKind, Search, TokenSetSearch

from svmhtk.decoding.dense_network import DenseNetwork
from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.paths import ModelVisit, Path, StateVisit, WordVisit
from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.decoding.settings import SearchSettings
from svmhtk.hmm.state_scores import Scores
from svmhtk.runtime.instruction_sets import kernels

_BLOCK_FRAMES = 256  # bounds the float64 copy, and the wait for Ctrl-C
_Record = tuple[int, int, int, int, float, float]  # kind, node, state, frame, score, language


class Found(NamedTuple):
    """What one search found."""

    best: Path
    lattice: WordLattice | None  # if the settings keep competitors


class RunningSearch:
    """The search of one utterance: start it, ``feed`` it scores in any blocks, and ``finish``."""

    def __init__(self, network: SearchNetwork, settings: SearchSettings) -> None:
        if settings.detailed and network.phones is None:
            raise ValueError("tracing models or states needs a network built with keep_phones")
        if settings.tokens > 1 and network.ngrams:
            raise ValueError(
                "a prefix tree has one token a state, so its lattices need lattice_beam"
            )
        self._network, self._settings = network, settings
        self._engine = (TokenSetSearch if settings.tokens > 1 else Search)(network, settings)
        self._frames = 0
        # A prefix tree is pruned less in the last frame, so the latest one waits for the next.
        self._latest: Scores | None = None

    def feed(self, scores: Scores) -> None:
        """Take the log scores of the next frames. They must not change until the next call."""
        if not len(scores):
            return
        self._frames += len(scores)
        if self._network.ngrams:
            self._feed_latest(ends=False)
            scores, self._latest = scores[:-1], scores[-1:]
        _feed(self._engine.feed, scores, self._network.width)

    def partial_path(self) -> Path:
        """Return the finished words of the best token, wherever that is."""
        return self._unfolded(self._engine.best_partial_path())

    def complete_path(self) -> Path | None:
        """Return the best path that is at the network's end, if any is. The search may go on."""
        traced = self._engine.best_path()
        return self._unfolded(traced) if traced else None

    def finish(self, *, partial: bool = False) -> Found | None:
        """End the utterance. Return None if no path is at the end, or the ``partial`` path."""
        self._feed_latest(ends=True)
        best, settings = self.partial_path() if partial else self.complete_path(), self._settings
        if best is None:
            return None
        if partial or not settings.keeps_lattice:
            return Found(best, lattice=None)
        word_ends, arcs = self._engine.lattice(settings.lattice_beam or np.inf)
        return Found(best, WordLattice.from_search(word_ends, arcs, self._network, settings))

    def _feed_latest(self, *, ends: bool) -> None:
        latest, self._latest = self._latest, None
        if latest is not None:
            _feed(functools.partial(self._engine.feed, ends=ends), latest, self._network.width)

    def _unfolded(self, traced: tuple[float, list[_Record], float]) -> Path:
        score, records, language = traced
        words = _unfold(records, self._network, self._settings.grammar_scale)
        mean_active = self._engine.steps / max(1, self._frames)
        return Path(score, words, mean_active, final_language=language)


def search(
    network: SearchNetwork, scores: Scores, settings: SearchSettings, *, partial: bool = False
) -> Found | None:
    """Search one whole utterance's log scores, and return what ``RunningSearch.finish`` does."""
    running = RunningSearch(network, settings)
    running.feed(scores)
    return running.finish(partial=partial)


def search_densely(
    network: SearchNetwork, dense: DenseNetwork, scores: Scores, settings: SearchSettings
) -> Found | None:
    """Do as ``search`` does, but faster, for plain settings that ``dense`` is weighted by."""
    engine = kernels.DenseSearch(dense)
    _feed(engine.feed, scores, network.width)
    found = engine.best_path()
    if found is None:
        return None
    score, words, language = found
    records = [
        (RecordKind.WORD, node, 0, frame, total, language) for node, frame, total, language in words
    ]
    visits = _unfold(records, network, settings.grammar_scale)
    best = Path(score, visits, engine.steps / (1 + len(scores)), final_language=language)
    return Found(best, lattice=None)


def best_path(network: SearchNetwork, scores: Scores, settings: SearchSettings) -> Path | None:
    """Return the best path of a search, or None if no path is left at the end."""
    found = search(network, scores, settings)
    return found.best if found else None


def _feed(feed: Callable[[np.ndarray, object], None], scores: Scores, width: int) -> None:
    blocks = _blocks_of_array(scores) if isinstance(scores, np.ndarray) else scores.blocks()
    for block, filler in blocks:
        if block.ndim != 2 or block.shape[1] < width:
            raise ValueError(f"expected {width} score columns, found {block.shape}")
        feed(block, filler)


def _blocks_of_array(scores: np.ndarray) -> Iterator[tuple[np.ndarray, object]]:
    for first in range(0, len(scores), _BLOCK_FRAMES):
        yield np.ascontiguousarray(scores[first : first + _BLOCK_FRAMES], np.float64), None


def _unfold(
    records: Iterable[_Record],
    network: SearchNetwork,
    grammar_scale: float,
) -> list[WordVisit]:
    """Nest a token's records, which mark where states start and where models and words end."""
    words: list[WordVisit] = []
    models: list[ModelVisit] = []
    states: list[StateVisit] = []
    word_start, word_score = 0, 0.0
    node_types = network.nodes["type"]
    for kind, node, state, frame, score, language in records:
        if kind == RecordKind.STATE:
            states.append(StateVisit(number=state, start=frame, entered_at=score))
        elif kind == RecordKind.MODEL:
            if models:
                start, entered_at = models[-1].end, models[-1].left_at
            else:
                start, entered_at = word_start, word_score + grammar_scale * language
            assert network.phones is not None  # search has checked
            model = ModelVisit(
                name=network.phones[node_types[node]],
                start=start,
                end=frame,
                entered_at=entered_at,
                left_at=score,
                states=tuple(states),
            )
            models.append(model)
            states = []
        else:
            word = WordVisit(
                pronunciation=network.pronunciations[network.node_words[node]],
                start=word_start,
                end=frame,
                entered_at=word_score,
                left_at=score,
                language=language,
                models=tuple(models),
            )
            words.append(word)
            word_start, word_score = frame, score
            models = []
    return words
