"""The sources of scores for a search: kernel models of both kinds, and Gaussian HMMs."""

from typing import NamedTuple, Protocol

import numpy as np

from svmhtk.acoustic.low_rank_scorer import AnyScorer, LowRankScorer, LowRankScores
from svmhtk.acoustic.scorer import Scorer
from svmhtk.decoding.search import Scores
from svmhtk.decoding.settings import SearchSettings
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.hmm.mixtures import Mixtures, MixtureScores
from svmhtk.hmm.topology import Topology
from svmhtk.hmm.word_weights import (
    FOR_FRAME_SCORES,
    FOR_TIED_STATES,
    NetworkKind,
    WordWeights,
    derived_weights,
    probe_frames,
    score_range,
)
from svmhtk.runtime.resources import ONE_THREAD, Resources

# The grammar scales that balance an n-gram against log densities and against log posteriors.
_SCALE_FOR_GAUSSIANS = 12.0
_SCALE_FOR_POSTERIORS = 5.0
_SCALE_FOR_TIED_STATES = 8.0
# The HMMs that are written for HVite only carry a model's scores, and do not show their range.
_RANGE_OF_POSTERIORS = 6.0
_RANGE_OF_TIED_STATES = 22.0


class UtteranceScores(NamedTuple):
    """The log scores of one utterance."""

    values: Scores
    fallbacks: int = 0  # frames that were left to cvxpy


class ScoreSource(Protocol):
    """HMMs, and a way to score their states."""

    topology: Topology
    usual_grammar_scale: float  # for scores of this kind; no beam has a smaller unit

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Return the penalty and the grammar scale that suit the scores, for a kind of network."""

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
        self.scorer = scorer
        self.topology = topology or scorer.model.topology
        self.usual_grammar_scale = _SCALE_FOR_POSTERIORS * scorer.options.per_nat
        self._resources = resources
        self._shifted = shifted
        self._guarded = guarded

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Return the model's own."""
        return self.scorer.word_weights(kind)

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Project and score one whole utterance's features."""
        scores = self.scorer.score(
            self.scorer.model.projected(frames),
            name,
            resources=self._resources,
            shifted=self._shifted,
            guarded=self._guarded,
        )
        return UtteranceScores(scores.values, scores.fallbacks)


class LowRankSource:
    """The scores of a tied-state model, which are computed as the search asks for them."""

    def __init__(
        self,
        scorer: LowRankScorer,
        *,
        topology: Topology | None = None,
        resources: Resources = ONE_THREAD,
    ) -> None:
        self.scorer = scorer
        self.topology = topology or scorer.model.topology
        self.usual_grammar_scale = _SCALE_FOR_TIED_STATES * scorer.options.per_nat
        self._resources = resources

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Return the model's own."""
        return self.scorer.word_weights(kind)

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Take one whole utterance's features as far as the bottleneck."""
        bottlenecks = self.scorer.bottlenecks(
            frames, name, resources=self._resources, are_projected=False
        )
        return UtteranceScores(LowRankScores(self.scorer, bottlenecks))


def default_settings(source: ScoreSource, kind: NetworkKind) -> SearchSettings:
    """Return the settings that suit some scores and a kind of network, with no pruning."""
    weights = source.word_weights(kind)
    return SearchSettings(grammar_scale=weights.grammar_scale, penalty=weights.penalty)


def source_for(
    scorer: AnyScorer, *, topology: Topology | None = None, resources: Resources = ONE_THREAD
) -> ModelSource | LowRankSource:
    """Return the source that suits a model's kind."""
    if isinstance(scorer, LowRankScorer):
        return LowRankSource(scorer, topology=topology, resources=resources)
    return ModelSource(scorer, topology=topology, resources=resources)


class GaussianSource:
    """The log densities of Gaussian mixtures. Each state is a column."""

    def __init__(
        self, topology: Topology, mixtures: Mixtures, *, scaling: Normalisation | None = None
    ) -> None:
        self.topology = topology
        self.usual_grammar_scale = _SCALE_FOR_GAUSSIANS
        if mixtures.pass_scores_through:
            self.usual_grammar_scale = _SCALE_FOR_POSTERIORS
        self._mixtures = mixtures
        self._scaling = scaling

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Derive them from the scores at points between the Gaussians' means."""
        mixtures, rule = self._mixtures, FOR_FRAME_SCORES
        if mixtures.pass_scores_through:
            spread = _RANGE_OF_POSTERIORS
        elif mixtures.have_unit_variances:
            rule, spread = FOR_TIED_STATES, _RANGE_OF_TIED_STATES
        else:
            probes = MixtureScores(mixtures, probe_frames(mixtures.means))
            spread = score_range(probes.every_state())
        return derived_weights(rule, kind, spread, self.topology)

    def score(self, frames: np.ndarray, name: str) -> UtteranceScores:
        """Return scores that are computed as the search asks for them."""
        if self._scaling:
            frames = self._scaling.apply(frames)
        return UtteranceScores(MixtureScores(self._mixtures, frames))
