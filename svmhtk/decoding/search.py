"""Find the best path through a search network, and unfold it into words, models and states.

Times are frame numbers, and ends are exclusive.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from svmhtk_kernels.viterbi import Level, Search

from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.formats.dictionary import Pronunciation

_BLOCK_FRAMES = 1024  # bounds the float64 copy, and the wait for Ctrl-C


@dataclass(frozen=True)
class SearchSettings:
    """A path scores its emissions and transitions, plus grammar_scale times its link scores,
    plus for each word the penalty and pronunciation_scale times ln of its probability.
    """

    grammar_scale: float = 1.0
    penalty: float = 0.0
    pronunciation_scale: float = 1.0
    beam: float = math.inf
    trace_models: bool = False
    trace_states: bool = False
    word_beam: float = math.inf  # below the frame's best word end
    most_models: int = 0  # that stay active; 0 is any number
    tokens: int = 1  # of each state, for a lattice

    @property
    def detailed(self) -> bool:
        return self.trace_models or self.trace_states


@dataclass(frozen=True)
class StateVisit:
    number: int  # as in HTK: 2 is the first emitting state
    start: int
    entered_at: float  # the path's score just before the state's first emission


@dataclass(frozen=True)
class ModelVisit:
    name: str  # physical
    start: int
    end: int  # equal to start for a skipped tee model
    entered_at: float
    left_at: float
    states: tuple[StateVisit, ...]


@dataclass(frozen=True)
class WordVisit:
    pronunciation: Pronunciation
    start: int
    end: int
    entered_at: float  # the path's score at the previous word's end
    left_at: float
    language: float  # unscaled link scores since the previous word
    models: tuple[ModelVisit, ...]


@dataclass(frozen=True)
class Path:
    score: float
    words: list[WordVisit]


def run(search: Search, network: SearchNetwork, blocks: Iterable[np.ndarray]) -> None:
    for block in blocks:
        if block.ndim != 2 or block.shape[1] < network.width:
            raise ValueError(f"expected {network.width} score columns, found {block.shape}")
        for first in range(0, len(block), _BLOCK_FRAMES):
            search.feed(np.ascontiguousarray(block[first : first + _BLOCK_FRAMES], np.float64))


def best_path(
    network: SearchNetwork, blocks: Iterable[np.ndarray], settings: SearchSettings
) -> Path | None:
    """Search consecutive (frames, columns) blocks of log scores. None if no path survives."""
    if settings.detailed and network.phones is None:
        raise ValueError("tracing models or states needs a network built with keep_phones")
    run(search := Search(network, settings), network, blocks)
    if (found := search.finish()) is None:
        return None

    words: list[WordVisit] = []
    models: list[ModelVisit] = []
    states: list[StateVisit] = []
    word_start, word_score = 0, 0.0
    for level, node, state, frame, score, language in found[1]:
        if level == Level.STATE:
            states.append(StateVisit(state, frame, score))
        elif level == Level.MODEL:
            start = models[-1].end if models else word_start
            entry = models[-1].left_at if models else word_score + settings.grammar_scale * language
            name = (network.phones or [])[network.node_types[node]]
            models.append(ModelVisit(name, start, frame, entry, score, tuple(states)))
            states = []
        else:
            said = network.pronunciations[node]
            words.append(
                WordVisit(said, word_start, frame, word_score, score, language, (*models,))
            )
            word_start, word_score, models = frame, score, []
    return Path(found[0], words)
