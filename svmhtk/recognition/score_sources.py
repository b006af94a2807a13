"""The two sources of scores for a search: kernel models and Gaussian HMMs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from svmhtk.acoustic.scorer import Scorer
from svmhtk.decoding.search import SearchSettings
from svmhtk.formats.mmf import State
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.hmm.mixtures import MixtureScorer
from svmhtk.hmm.topology import Topology
from svmhtk.runtime.resources import ONE_THREAD, Resources


class UtteranceScores(NamedTuple):
    """The log scores of one utterance."""

    blocks: Iterable[np.ndarray]  # consecutive, each (frames, columns); they may be read only once
    frames: int
    fallbacks: int = 0  # frames that were left to cvxpy

    @classmethod
    def of(cls, scores: np.ndarray, fallbacks: int = 0) -> "UtteranceScores":
        """Wrap scores that are in one (frames, columns) array."""
        return cls(blocks=[scores], frames=len(scores), fallbacks=fallbacks)


class ScoreSource(Protocol):
    """HMMs, and a way to score their states."""

    topology: Topology
    default_settings: SearchSettings  # with the penalty and grammar scale that suit the scores

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Score one whole utterance's features. ``name`` is for messages."""


class ModelSource:
    """The scores of a kernel model. By default they are just those that ``score`` gives HVite.

    ``topology`` replaces the model's own. ``resources`` are those for one utterance, and
    ``shifted`` and ``guarded`` are as for ``Scorer.score``.
    """

    def __init__(
        self,
        scorer: Scorer,
        *,
        topology: Topology | None = None,
        resources: Resources = ONE_THREAD,
        shifted: bool = True,
        guarded: bool = True,
    ) -> None:
        model = scorer.model
        self.scorer = scorer
        self.topology = topology or model.topology
        self.default_settings = SearchSettings(
            grammar_scale=model.grammar_scale, penalty=model.penalty
        )
        self._resources = resources
        self._shifted = shifted
        self._guarded = guarded

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Project and score one whole utterance's features."""
        scores = self.scorer.score(
            self.scorer.model.projected(frames),
            name,
            resources=self._resources,
            shifted=self._shifted,
            guarded=self._guarded,
        )
        return UtteranceScores.of(scores.values, scores.fallbacks)


class GaussianSource:
    """The log densities of Gaussian mixtures. ``states`` are in the order of their columns."""

    def __init__(
        self, topology: Topology, states: Sequence[State], *, scaling: Normalisation | None = None
    ) -> None:
        self.topology = topology
        self.default_settings = SearchSettings()
        self._mixtures = MixtureScorer(states)
        self._scaling = scaling

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Score the frames a block at a time, as the search asks for them."""
        if self._scaling:
            frames = self._scaling.apply(frames)
        return UtteranceScores(blocks=self._mixtures.blocks(frames), frames=len(frames))
