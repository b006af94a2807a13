"""Run cython_ext/viterbi.pyx over a network, and unfold its best path."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from svmhtk_kernels.viterbi import Level, Search

from svmhtk.decoding.paths import ModelVisit, Path, StateVisit, WordVisit
from svmhtk.decoding.search_network import SearchNetwork

_BLOCK_FRAMES = 1024  # bounds the float64 copy, and the wait for Ctrl-C


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """How paths are scored, pruned and traced.

    A path scores its emissions and transitions, plus ``grammar_scale`` times its link scores.
    Each word adds ``penalty``, and ``pronunciation_scale`` times ln of its probability.
    """

    grammar_scale: float = 1.0
    penalty: float = 0.0
    pronunciation_scale: float = 1.0
    beam: float = math.inf  # below the frame's best token
    word_beam: float = math.inf  # below the frame's best word end
    most_models: int = 0  # that stay active; 0 is any number
    trace_models: bool = False
    trace_states: bool = False
    tokens: int = 1  # in each state; a lattice needs several

    @property
    def detailed(self) -> bool:
        """Whether paths show what lies inside their words."""
        return self.trace_models or self.trace_states


def best_path(
    network: SearchNetwork, blocks: Iterable[np.ndarray], settings: SearchSettings
) -> Path | None:
    """Search consecutive (frames, columns) blocks of log scores. Return None if no path is left."""
    return run_search(Search(network, settings), network, blocks, settings)


def run_search(
    search: Search, network: SearchNetwork, blocks: Iterable[np.ndarray], settings: SearchSettings
) -> Path | None:
    """Feed a compiled search all its scores, and return its best path if it has one."""
    if settings.detailed and network.phones is None:
        raise ValueError("tracing models or states needs a network built with keep_phones")
    for block in blocks:
        if block.ndim != 2 or block.shape[1] < network.width:
            raise ValueError(f"expected {network.width} score columns, found {block.shape}")
        for first in range(0, len(block), _BLOCK_FRAMES):
            search.feed(np.ascontiguousarray(block[first : first + _BLOCK_FRAMES], np.float64))
    found = search.finish()
    if found is None:
        return None
    score, records = found
    return Path(score, _unfold(records, network, settings.grammar_scale))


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
    for level, node, state, frame, score, language in records:
        if level == Level.STATE:
            states.append(StateVisit(number=state, start=frame, entered_at=score))
        elif level == Level.MODEL:
            if models:
                start, entered_at = models[-1].end, models[-1].left_at
            else:
                start, entered_at = word_start, word_score + grammar_scale * language
            assert network.phones is not None  # run_search has checked
            model = ModelVisit(
                name=network.phones[network.node_types[node]],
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
                pronunciation=network.pronunciations[node],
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
