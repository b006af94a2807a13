"""Run a compiled search over a network, and unfold its best path."""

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


class Found(NamedTuple):
    """What one search found."""

    best: Path
    lattice: WordLattice | None  # if the settings keep competitors


def search(
    network: SearchNetwork, scores: Scores, settings: SearchSettings, *, partial: bool = False
) -> Found | None:
    """Search one utterance's log scores. Return None if no path is left at the end.

    ``partial`` asks instead for the finished words of the best token, wherever that is.
    """
    if settings.detailed and network.phones is None:
        raise ValueError("tracing models or states needs a network built with keep_phones")
    if settings.tokens > 1 and network.ngrams:
        raise ValueError("a prefix tree has one token a state, so its lattices need lattice_beam")
    engine_type = TokenSetSearch if settings.tokens > 1 else Search
    engine = engine_type(network, settings, len(scores))
    _feed(engine.feed, scores, network.width)
    found = engine.best_partial_path() if partial else engine.best_path()
    if found is None:
        return None
    score, records, language = found
    words = _unfold(records, network, settings.grammar_scale)
    best = Path(score, words, engine.steps / max(1, len(scores)), final_language=language)
    if partial or not settings.keeps_lattice:
        return Found(best, lattice=None)
    word_ends, arcs = engine.lattice(settings.lattice_beam or np.inf)
    return Found(best, WordLattice.from_search(word_ends, arcs, network, settings))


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
    records: Iterable[tuple[int, int, int, int, float, float]],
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
