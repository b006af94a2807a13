"""The word ends that a search kept, and the ways between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from svmhtk_kernels import lattice_sums

from svmhtk.decoding.paths import Path, WordVisit, is_pause
from svmhtk.decoding.search_network import NO_WORD, SearchNetwork
from svmhtk.decoding.settings import SearchSettings
from svmhtk.formats.dictionary import Pronunciation

# The structures of cython_ext/search/lattice_arcs.pxi.
_WORD_END = np.dtype(
    [("score", "f8"), ("record", "i4"), ("node", "i4"), ("frame", "i4"), ("padding", "i4")]
)
_ARC = np.dtype([("score", "f8"), ("language", "f8"), ("source", "i4"), ("target", "i4")])


@dataclass(frozen=True, kw_only=True)
class WordLattice:
    """Each node is the end of a word or a pause, but for the first and the last.

    Nodes are in order of time. Arcs are in order of target, and the best into each comes first.
    """

    settings: SearchSettings  # of the search
    pronunciations: Sequence[Pronunciation]
    # For each node:
    words: np.ndarray  # the number of its pronunciation, or NO_WORD
    frames: np.ndarray
    scores: np.ndarray  # of the best path so far
    word_scores: np.ndarray  # ln of the pronunciation's probability
    # For each arc:
    sources: np.ndarray
    targets: np.ndarray
    path_scores: np.ndarray  # of the best path that ends with it
    language: np.ndarray  # unscaled

    @classmethod
    def from_search(
        cls, word_ends: bytes, arcs: bytes, network: SearchNetwork, settings: SearchSettings
    ) -> "WordLattice":
        """Take over what the compiled search's ``lattice`` returned."""
        ends = np.frombuffer(word_ends, _WORD_END)[::-1]
        ways = np.frombuffer(arcs, _ARC)
        ways = ways[np.lexsort((-ways["score"], ways["target"]))]
        is_word_end = ends["node"] >= 0
        return cls(
            settings=settings,
            pronunciations=network.pronunciations,
            words=np.where(is_word_end, network.node_words[ends["node"]], NO_WORD),
            frames=ends["frame"].copy(),
            scores=ends["score"].copy(),
            word_scores=np.where(is_word_end, network.word_scores[ends["node"]], 0),
            sources=np.searchsorted(ends["record"], ways["source"]).astype(np.int32),
            targets=np.searchsorted(ends["record"], ways["target"]).astype(np.int32),
            path_scores=ways["score"].copy(),
            language=ways["language"].copy(),
        )

    def pronunciation(self, node: int) -> Pronunciation | None:
        """Return the word or pause that ends at a node."""
        number = self.words[node]
        return None if number == NO_WORD else self.pronunciations[number]

    @cached_property
    def first_arcs(self) -> np.ndarray:
        """The first arc into each node, and then the number of arcs."""
        return np.searchsorted(self.targets, np.arange(len(self.words) + 1))

    @cached_property
    def ends_a_word(self) -> np.ndarray:
        """Whether each arc is a word, and so bears the penalty."""
        used, numbers = np.unique(self.words, return_inverse=True)
        is_word = [word != NO_WORD and not is_pause(self.pronunciations[word]) for word in used]
        return np.asarray(np.array(is_word)[numbers][self.targets])

    @cached_property
    def gains(self) -> np.ndarray:
        """What each arc adds to a path's score."""
        return np.asarray(self.path_scores - self.scores[self.sources])

    @cached_property
    def acoustic(self) -> np.ndarray:
        """Each arc's emissions and transitions."""
        settings = self.settings
        word_costs = settings.pronunciation_scale * self.word_scores[self.targets]
        word_costs += settings.penalty * self.ends_a_word
        return np.asarray(self.gains - settings.grammar_scale * self.language - word_costs)

    def best_under(self, *, grammar_scale: float, penalty: float) -> Path:
        """Return the path that would be the best with another scale and penalty."""
        gains = self.gains + (grammar_scale - self.settings.grammar_scale) * self.language
        gains += (penalty - self.settings.penalty) * self.ends_a_word
        return self.path(lattice_sums.best_arcs(self.sources, self.targets, gains), gains)

    def posteriors(self, balance: float) -> np.ndarray:
        """Return each arc's probability, where a path's is proportional to exp(score / balance)."""
        scaled = self.gains / balance
        return np.asarray(lattice_sums.arc_posteriors(self.sources, self.targets, scaled))

    def path(self, arcs: Sequence[int], gains: np.ndarray) -> Path:
        """Return the path along some arcs, each of which adds its entry in ``gains``."""
        words, total = [], 0.0
        for arc in arcs:
            entered_at = total
            total += float(gains[arc])
            if pronunciation := self.pronunciation(self.targets[arc]):
                word = WordVisit(
                    pronunciation=pronunciation,
                    start=int(self.frames[self.sources[arc]]),
                    end=int(self.frames[self.targets[arc]]),
                    entered_at=entered_at,
                    left_at=total,
                    language=float(self.language[arc]),
                )
                words.append(word)
        return Path(total, words)
