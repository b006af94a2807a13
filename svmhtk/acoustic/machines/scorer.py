"""What the scorers of all the machines have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.state_scores import Scores, ScoresOnDemand, UtteranceScores
from svmhtk.hmm.word_weights import ChosenWeights, NetworkKind, Rule, WordWeights, derived_weights
from svmhtk.runtime.instruction_sets import kernels
from svmhtk.runtime.resources import ONE_THREAD, Resources

if TYPE_CHECKING:
    from svmhtk.acoustic.model import AnyModel

_FEW_ROWS = 48  # as a stream has; BLAS would wake its threads for them, which then spin


class ClassScores(NamedTuple):
    """The scores of every class in some frames, or a stand-in from which they follow."""

    values: np.ndarray  # float32, with a row for each frame
    fallbacks: int = 0  # frames that the exact solver handed to cvxpy


class Context(NamedTuple):
    """The frames of features that decide a frame's scores.

    A stretch that starts at a multiple of ``step`` has the scores that it has in the whole
    utterance, but for its first ``before`` frames and its last ``after``.
    """

    before: int = 0
    after: int = 0
    step: int = 1


@dataclass(frozen=True)
class OutputLayer:
    """The last step of a machine with a bottleneck h: state j scores weights[j] . h + bias[j]."""

    input_type: ClassVar[type] = np.float32

    weights: np.ndarray
    bias: np.ndarray
    for_boundaries: "OutputLayer | None" = None

    @property
    def state_count(self) -> int:
        """The number of states."""
        return len(self.bias)

    def every_state(self, rows: np.ndarray) -> np.ndarray:
        """Return all the (frames, states) scores."""
        if 0 < len(rows) <= _FEW_ROWS:
            return np.asarray(self._as_projection.apply(rows) + self.bias)
        scores: np.ndarray = rows @ self.weights.T
        scores += self.bias
        return scores

    @cached_property
    def _as_projection(self) -> Projection:
        return Projection((0,), self.weights.T)

    def of_states(self, states: np.ndarray) -> "OutputLayer":
        """Return the layer of only some states."""
        return OutputLayer(self.weights[states], self.bias[states])

    def smoothed(self) -> "OutputLayer":
        """Return the layer by which boundaries are placed."""
        return self.for_boundaries or self

    def towards_monophones(
        self, groups: Iterable[list[int]], priors: np.ndarray, share: float
    ) -> "OutputLayer":
        """Give each state a ``share`` of the mean score of its group, by the states' priors."""
        weights, bias = self.weights.copy(), self.bias.copy()
        for states in groups:
            shares = priors[states] / priors[states].sum()
            for new, old in ((weights, self.weights), (bias, self.bias)):
                new[states] = old[states] + share * (shares @ old[states] - old[states])
        return OutputLayer(weights, bias)

    def block(self, frames: int) -> tuple[object, np.ndarray]:
        """Return a compiled block that fills columns on demand, and the scores that it fills."""
        out = np.zeros((frames, len(self.bias) + 1))
        return kernels.LowRankBlock(self.weights, self.bias, out), out


class Scorer(ABC):
    """A model made ready for this processor. Any number of threads may share one.

    Its methods take ``resources`` for one utterance, and a ``source`` that names it in messages.
    """

    least_spread = 0.0  # that speech gives the scores, if that is known
    _weight_rule: Rule
    _usual_grammar_scale: ClassVar[float]  # for natural logs at an acoustic scale of 1

    model: "AnyModel"
    options: ScoringOptions
    output_layer: OutputLayer | None = None

    @property
    def usual_grammar_scale(self) -> float:
        """The least unit of a search's beams."""
        return self._usual_grammar_scale * self.options.per_nat

    @property
    def context(self) -> Context:
        """How far a frame's scores look back and ahead."""
        offsets = (0, *self.model.projection.offsets) if self.model.projection else (0,)
        return Context(before=-min(offsets), after=max(offsets))

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Return the decoder's -p and -s: those that were chosen, or else those for the range."""
        chosen = self.model.chosen_weights.get(kind, ChosenWeights())
        return chosen.over(
            lambda: derived_weights(self._weight_rule, kind, self.score_range, self.model.topology)
        )

    @property
    @abstractmethod
    def score_range(self) -> float:
        """How far a frame's best score typically lies above the others."""

    @abstractmethod
    def score(
        self, frames: np.ndarray, source: str = "frames", *, resources: Resources = ONE_THREAD
    ) -> ClassScores:
        """Return every class's weighted log posterior, for frames that have been projected."""

    @abstractmethod
    def compact(self, features: np.ndarray, source: str, resources: Resources) -> ClassScores:
        """Return the least that a search needs of one whole utterance.

        That is the input of the ``output_layer``, or with none the scores, at most 0.
        """

    def for_search(
        self, features: np.ndarray, source: str, resources: Resources
    ) -> UtteranceScores:
        """Score one whole utterance, to within an amount that is the same for a frame's states."""
        values, fallbacks = self.compact(features, source, resources)
        layer = self.output_layer
        return UtteranceScores(ScoresOnDemand(layer, values) if layer else values, fallbacks)

    def sampled(self, features: np.ndarray, step: int, source: str, resources: Resources) -> Scores:
        """Return the scores that ``for_search`` gives every ``step``-th frame."""
        return self.for_search(features, source, resources).values[::step]

    def stand_in_frames(self) -> np.ndarray:
        """Return whatever the model knows that is like projected speech. It may be nothing."""
        return np.empty((0, self.model.dimension))

    def without_guard(self) -> "Scorer":
        """Return a scorer that takes any frames to be scaled as in training."""
        return self

    def for_alignment(self) -> "Scorer":
        """Return the quickest scorer that is good enough where the words are known."""
        return self
