"""The sources of scores for a search: kernel models, and Gaussian HMMs."""

from typing import Protocol

import numpy as np

from svmhtk.acoustic.machines.scorer import Scorer
from svmhtk.decoding.settings import SearchSettings
from svmhtk.hmm.mixtures import Mixtures
from svmhtk.hmm.state_scores import Scores, UtteranceScores
from svmhtk.hmm.topology import Topology
from svmhtk.hmm.word_weights import (
    FOR_FRAME_SCORES,
    FOR_TIED_STATES,
    SCALE_FOR_GAUSSIANS,
    SCALE_FOR_POSTERIORS,
    USUAL_POSTERIOR_RANGE,
    USUAL_TIED_RANGE,
    NetworkKind,
    WordWeights,
    derived_weights,
    probe_frames,
    score_range,
)
from svmhtk.runtime.resources import ONE_THREAD, Resources


class ScoreSource(Protocol):
    """HMMs, and a way to score their states."""

    topology: Topology
    usual_grammar_scale: float  # for scores of this kind; no beam has a smaller unit
    least_spread: float  # that speech gives its scores, if that is known; noise gives less

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Return the penalty and the grammar scale that suit the scores, for a kind of network."""

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Score one whole utterance's features. ``name`` is for messages."""

    def sampled(self, frames: np.ndarray, step: int, name: str) -> Scores:
        """Score only every ``step``-th frame of one."""


class ModelSource:
    """The scores of a kernel model, which are just those that ``score`` gives HVite.

    ``topology`` replaces the model's own, and ``resources`` are those for one utterance.
    """

    def __init__(
        self, scorer: Scorer, *, topology: Topology | None = None, resources: Resources = ONE_THREAD
    ) -> None:
        self.scorer = scorer
        self.topology = topology or scorer.model.topology
        self.usual_grammar_scale = scorer.usual_grammar_scale
        self.least_spread = scorer.least_spread
        self._resources = resources

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Return the model's own."""
        return self.scorer.word_weights(kind)

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Score one whole utterance's features."""
        return self.scorer.for_search(frames, name, self._resources)

    def sampled(self, frames: np.ndarray, step: int, name: str) -> Scores:
        """Score only every ``step``-th frame of one."""
        return self.scorer.sampled(frames, step, name, self._resources)

    def for_alignment(self) -> "ModelSource":
        """Return the quickest source that is good enough where the words are known."""
        scorer = self.scorer.for_alignment()
        return ModelSource(scorer, topology=self.topology, resources=self._resources)


def default_settings(source: ScoreSource, kind: NetworkKind) -> SearchSettings:
    """Return the settings that suit some scores and a kind of network, with no pruning."""
    weights = source.word_weights(kind)
    return SearchSettings(grammar_scale=weights.grammar_scale, penalty=weights.penalty)


class GaussianSource:
    """The log densities of Gaussian mixtures. Each state is a column."""

    def __init__(self, topology: Topology, mixtures: Mixtures) -> None:
        self.topology = topology
        self.usual_grammar_scale, self.least_spread = SCALE_FOR_GAUSSIANS, 0.0
        if mixtures.pass_scores_through:
            self.usual_grammar_scale = SCALE_FOR_POSTERIORS
        self.mixtures = mixtures

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Derive them from the scores at points between the Gaussians' means.

        The HMMs that are written for HVite only carry scores, and do not show their range.
        """
        mixtures, rule = self.mixtures, FOR_FRAME_SCORES
        if mixtures.pass_scores_through:
            spread = USUAL_POSTERIOR_RANGE
        elif mixtures.have_unit_variances:
            rule, spread = FOR_TIED_STATES, USUAL_TIED_RANGE
        else:
            spread = score_range(mixtures.every_state(probe_frames(mixtures.means)))
        return derived_weights(rule, kind, spread, self.topology)

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Return scores that are computed as the search asks for them."""
        return UtteranceScores(self.mixtures.scores(frames))

    def sampled(self, frames: np.ndarray, step: int, name: str) -> Scores:
        """Return those of every ``step``-th frame."""
        return self.mixtures.scores(frames[::step])
