"""The scoring path of a tied-state model: all the states at once, or each on demand."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from svmhtk.acoustic.machines.rough_low_rank import RoughLowRankMachine
from svmhtk.acoustic.machines.scorer import ClassScores, OutputLayer, Scorer
from svmhtk.acoustic.machines.weighting import Weighting
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.hmm.state_scores import Scores, ScoresOnDemand
from svmhtk.hmm.word_weights import (
    FOR_TIED_STATES,
    PROBE_FRAMES,
    SCALE_FOR_TIED_STATES,
    USUAL_TIED_RANGE,
    score_range,
)
from svmhtk.runtime.resources import ONE_THREAD, Resources

if TYPE_CHECKING:
    from svmhtk.acoustic.model import LowRankModel

_BLOCK_FRAMES = 512


class LowRankScorer(Scorer):
    """The scorer of a low-rank machine, whose output layer has the scale and priors built in.

    A state's output differs from its weighted log posterior by an amount that is the same for all
    the states of a frame, and so changes no path's rank. ``rough`` takes h from 16-bit products.
    """

    _weight_rule = FOR_TIED_STATES
    _usual_grammar_scale = SCALE_FOR_TIED_STATES

    model: LowRankModel
    output_layer: OutputLayer

    def __init__(
        self, model: LowRankModel, options: ScoringOptions | None = None, *, rough: bool = False
    ) -> None:
        self.model = model
        self.options = options = options or model.scoring
        self._rough = RoughLowRankMachine(model.machine, model.normalisation) if rough else None
        gain = options.per_nat * options.softmax_scale
        self._offsets = Weighting(model, options).offsets
        bias = (gain * model.machine.bias + self._offsets).astype(np.float32)
        self.output_layer = OutputLayer(gain * model.machine.weights, bias)

    def stand_in_frames(self) -> np.ndarray:
        model = self.model
        if model.speaker_targets is None:
            return super().stand_in_frames()
        frames = model.speaker_targets.feature_means()  # each as a steady sound
        if model.projection:
            frames = np.tile(frames, len(model.projection.offsets)) @ model.projection.matrix
        return frames

    @cached_property
    def score_range(self) -> float:
        """How far the best score lies above the median, on steady sounds at the states' means."""
        model, frames = self.model, self.stand_in_frames()
        if not len(frames):
            return USUAL_TIED_RANGE
        frames = frames[:: 1 + len(model.classes) // PROBE_FRAMES]
        bottlenecks = model.machine.bottlenecks(model.normalisation.apply(frames))
        return score_range(self.output_layer.every_state(bottlenecks))

    def for_alignment(self) -> LowRankScorer:
        return LowRankScorer(self.model, self.options, rough=True)

    def compact(self, features: np.ndarray, source: str, resources: Resources) -> ClassScores:
        rows = self.bottlenecks(features, source, resources=resources, are_projected=False)
        return ClassScores(rows)

    def sampled(self, features: np.ndarray, step: int, source: str, resources: Resources) -> Scores:
        rows = self.bottlenecks(
            features, source, resources=resources, are_projected=False, step=step
        )
        return ScoresOnDemand(self.output_layer, rows)

    def bottlenecks(
        self,
        frames: np.ndarray,
        source: str = "frames",
        *,
        resources: Resources = ONE_THREAD,
        are_projected: bool = True,
        step: int = 1,
    ) -> np.ndarray:
        """Return h for every ``step``-th frame of one utterance.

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
            block = np.ascontiguousarray(block[::step]) if step > 1 else block
            if self._rough:
                return self._rough.bottlenecks(block)
            return model.machine.bottlenecks(model.normalisation.apply(block))

        size = step * _BLOCK_FRAMES
        spans = [slice(at, at + size) for at in range(0, len(frames), size)]
        rows = np.empty((len(frames[::step]), model.machine.rank), np.float32)
        for span, block in zip(spans, resources.map_in_order(of_block, spans), strict=True):
            rows[span.start // step :][: len(block)] = block
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            place = f"{source}: frame {step * finite.argmin()}"
            raise mismatch(place, "finite kernel values", "an overflow (are these features?)")
        return rows

    def score(
        self, frames: np.ndarray, source: str = "frames", *, resources: Resources = ONE_THREAD
    ) -> ClassScores:
        """Return the weighted log posteriors of every state."""
        rows = self.bottlenecks(frames, source, resources=resources)
        machine, scale = self.model.machine, self.options.softmax_scale
        values = np.empty((len(rows), len(machine.bias)), np.float32)
        for first in range(0, len(rows), _BLOCK_FRAMES):
            logs = scale * (rows[first : first + _BLOCK_FRAMES] @ machine.weights.T + machine.bias)
            logs -= logs.max(axis=1, keepdims=True)
            logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
            values[first : first + _BLOCK_FRAMES] = self.options.per_nat * logs + self._offsets
        return ClassScores(values)
