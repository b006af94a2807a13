"""The scoring path of a tied-state model: all the states at once, or each on demand."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from svmhtk.acoustic.machines.rough_low_rank import RoughLowRankMachine
from svmhtk.acoustic.model import AnyModel, TiedModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.priors import limited_log_priors
from svmhtk.acoustic.scorer import Scorer, Scores
from svmhtk.errors import mismatch
from svmhtk.hmm.word_weights import (
    FOR_TIED_STATES,
    PROBE_FRAMES,
    ChosenWeights,
    NetworkKind,
    WordWeights,
    derived_weights,
    score_range,
)
from svmhtk.runtime.instruction_sets import vector_kernels
from svmhtk.runtime.resources import ONE_THREAD, Resources

_BLOCK_FRAMES = 512


class LowRankScorer:
    """A model with its scale and priors built in. Any number of threads may share one.

    State j scores ``weights[j]`` . h + ``bias[j]``. That differs from its weighted log posterior by
    an amount that is the same for all the states of a frame, and so changes no path's rank.
    ``rough`` takes h from 16-bit products.
    """

    def __init__(
        self,
        model: TiedModel,
        options: ScoringOptions | None = None,
        source: str = "model",
        *,
        rough: bool = False,
    ) -> None:
        options = options or model.scoring
        if options.method != "softmax":
            raise mismatch(source, "--method softmax for a low-rank machine", options.method)
        assert model.priors is not None  # a tied model has them
        self.model = model
        self.options = options
        self._rough = RoughLowRankMachine(model.machine, model.normalisation) if rough else None
        gain = options.per_nat * options.softmax_scale
        log_priors = limited_log_priors(model.priors, options.prior_limit)
        self._offsets = -options.per_nat * options.prior_weight * log_priors
        self.weights = gain * model.machine.weights
        self.bias = (gain * model.machine.bias + self._offsets).astype(np.float32)

    @cached_property
    def score_range(self) -> float:
        """How far the best score lies above the median, on steady sounds at the states' means."""
        model = self.model
        frames = model.speaker_targets.feature_means()[:: 1 + len(self.bias) // PROBE_FRAMES]
        if model.projection:
            frames = np.tile(frames, len(model.projection.offsets)) @ model.projection.matrix
        bottlenecks = model.machine.bottlenecks(model.normalisation.apply(frames))
        return score_range(LowRankScores(self, bottlenecks).every_state())

    def word_weights(self, kind: NetworkKind) -> WordWeights:
        """Return the decoder's -p and -s: those that were chosen, or else those for the range."""
        chosen = self.model.chosen_weights.get(kind, ChosenWeights())
        return chosen.over(
            lambda: derived_weights(FOR_TIED_STATES, kind, self.score_range, self.model.topology)
        )

    def bottlenecks(
        self,
        frames: np.ndarray,
        source: str = "frames",
        *,
        resources: Resources = ONE_THREAD,
        are_projected: bool = True,
    ) -> np.ndarray:
        """Return h for each frame of one utterance.

        Frames that have not been through the model's projection go through it block by block,
        since an hour of its outputs would take 550 MB.
        """
        model = self.model
        if self._rough or (model.projection and not are_projected):
            frames = np.ascontiguousarray(frames, np.float32)

        def of_block(span: slice) -> np.ndarray:
            block = frames[span]
            if model.projection and not are_projected:
                block = model.projection.apply(frames, span)
            if self._rough:
                return self._rough.bottlenecks(block)
            return model.machine.bottlenecks(model.normalisation.apply(block))

        spans = [slice(at, at + _BLOCK_FRAMES) for at in range(0, len(frames), _BLOCK_FRAMES)]
        rows = np.empty((len(frames), model.machine.rank), np.float32)
        for span, block in zip(spans, resources.map_in_order(of_block, spans), strict=True):
            rows[span] = block
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            place = f"{source}: frame {finite.argmin()}"
            raise mismatch(place, "finite kernel values", "an overflow (are these features?)")
        return rows

    def score(
        self, frames: np.ndarray, source: str = "frames", *, resources: Resources = ONE_THREAD
    ) -> Scores:
        """Return the weighted log posteriors of every state, as ``Scorer.score`` does."""
        rows = self.bottlenecks(frames, source, resources=resources)
        machine, scale = self.model.machine, self.options.softmax_scale
        values = np.empty((len(rows), len(self.bias)), np.float32)
        for first in range(0, len(rows), _BLOCK_FRAMES):
            logs = scale * (rows[first : first + _BLOCK_FRAMES] @ machine.weights.T + machine.bias)
            logs -= logs.max(axis=1, keepdims=True)
            logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
            values[first : first + _BLOCK_FRAMES] = self.options.per_nat * logs + self._offsets
        return Scores(values, fallbacks=0)


class LowRankScores:
    """The scores of some frames. A state's are computed only if the search asks for them."""

    def __init__(self, scorer: LowRankScorer, bottlenecks: np.ndarray) -> None:
        self._scorer = scorer
        self._bottlenecks = bottlenecks

    def __len__(self) -> int:
        return len(self._bottlenecks)

    def __getitem__(self, span: slice) -> "LowRankScores":
        return LowRankScores(self._scorer, self._bottlenecks[span])

    def every_state(self) -> np.ndarray:
        """Return all the (frames, states) scores."""
        return np.asarray(self._bottlenecks @ self._scorer.weights.T + self._scorer.bias)

    def blocks(self) -> Iterator[tuple[np.ndarray, object]]:
        """Yield room for the scores of a few frames, with the capsule that fills its columns."""
        simd, scorer = vector_kernels(), self._scorer
        size = simd.MIXTURE_BLOCK_FRAMES
        room = np.zeros((size, len(scorer.bias)))
        block = simd.LowRankBlock(scorer.weights, scorer.bias, room)
        for first in range(0, len(self), size):
            rows = self._bottlenecks[first : first + size]
            block.load(rows)
            yield room[: len(rows)], block.filler()


AnyScorer = Scorer | LowRankScorer


def scorer_for(
    model: AnyModel, options: ScoringOptions | None = None, source: str = "model"
) -> AnyScorer:
    """Make any kind of model ready to score."""
    if isinstance(model, TiedModel):
        return LowRankScorer(model, options, source)
    return Scorer(model, options, source)
