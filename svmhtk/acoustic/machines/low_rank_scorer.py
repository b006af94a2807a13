"""The scoring path of a tied-state model: all the states at once, or each on demand."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from svmhtk.acoustic.machines.rough_layer import RoughOutputLayer, rough_steps
from svmhtk.acoustic.machines.scorer import ClassScores, Context, OutputLayer, Scorer
from svmhtk.acoustic.machines.weighting import Weighting
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.hmm.state_scores import Scores, ScoresOnDemand
from svmhtk.hmm.word_weights import (
    FOR_ONE_TIED_LAYER,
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
_SPAN_ROWS = 1024  # that the layers take at once, with their context
_STEADY_ROWS = 3  # of the layers, for which a stand-in sound is held
# A triphone's score rises with its neighbours too, which blurs where one gives way to the next.
_MONOPHONE_SHARE = 0.4


class LowRankScorer(Scorer):
    """The scorer of a low-rank machine, whose output layer has the scale and priors built in.

    A state's output differs from its weighted log posterior by an amount that is the same for all
    the states of a frame, and so changes no path's rank. A scorer that ``aligns`` takes h from
    16-bit products, and has a layer for boundaries.
    """

    _usual_grammar_scale = SCALE_FOR_TIED_STATES

    model: LowRankModel
    output_layer: OutputLayer

    def __init__(
        self, model: LowRankModel, options: ScoringOptions | None = None, *, aligns: bool = False
    ) -> None:
        self.model = model
        self.options = options = options or model.scoring
        machine = model.machine
        self._weight_rule = FOR_TIED_STATES if len(machine.layers) > 1 else FOR_ONE_TIED_LAYER
        if aligns:
            self._steps = rough_steps(machine.layers, machine.interpolation, model.normalisation)
        else:
            steps = machine.steps
            self._steps = steps._replace(layers=[self._first_layer, *steps.layers[1:]])
        gain = options.per_nat * options.softmax_scale
        if len(machine.layers) > 1:  # whose scale sequence training sets
            self.least_spread = gain * USUAL_TIED_RANGE
        self._offsets = Weighting(model, options).offsets
        bias = (gain * model.machine.bias + self._offsets).astype(np.float32)
        self.output_layer = layer = OutputLayer(gain * model.machine.weights, bias)
        if aligns and model.priors is not None:
            groups = map(list, model.topology.monophone_states.values())
            smoothed = layer.towards_monophones(groups, model.priors, _MONOPHONE_SHARE)
            self.output_layer = RoughOutputLayer(layer.weights, layer.bias, for_boundaries=smoothed)

    @property
    def context(self) -> Context:
        spliced, (before, after, step) = super().context, self.model.machine.context
        before += -(-spliced.before // step) * step
        return Context(before, after + spliced.after, step)

    def stand_in_frames(self) -> np.ndarray:
        """Return steady sounds at the states' means, each held for a while if context counts."""
        model = self.model
        if model.speaker_targets is None:
            return super().stand_in_frames()
        frames = model.speaker_targets.feature_means()
        if model.projection:
            frames = np.tile(frames, len(model.projection.offsets)) @ model.projection.matrix
        if len(model.machine.layers) == 1:
            return frames
        frames = frames[:: 1 + len(frames) // PROBE_FRAMES]
        return np.repeat(frames, _STEADY_ROWS * model.machine.step, axis=0)

    @cached_property
    def score_range(self) -> float:
        """How far the best score lies above the median, on the stand-in frames.

        Sequence training sets the scale of several layers, so only a flatter range counts there.
        """
        usual = USUAL_TIED_RANGE * self.options.per_nat * self.options.softmax_scale
        if not len(frames := self.stand_in_frames()):
            return usual
        rows = self.bottlenecks(frames)[:: 1 + len(frames) // PROBE_FRAMES]
        measured = score_range(self.output_layer.every_state(rows))
        return measured if len(self.model.machine.layers) == 1 else min(measured, usual)

    def for_alignment(self) -> LowRankScorer:
        return LowRankScorer(self.model, self.options, aligns=True)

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

        It is taken span by span, since an hour of the projection's outputs would take 550 MB.
        """
        machine = self.model.machine
        projection = None if are_projected else self.model.projection
        if projection:
            frames = np.ascontiguousarray(frames, np.float32)
        before, after, own_step = machine.context
        if not before + after:  # so the frames between need not be scored
            own_step = step
        size = step * own_step * max(1, (_SPAN_ROWS - (before + after) // own_step) // step)

        def of_span(start: int) -> np.ndarray:
            span = slice(max(0, start - before), start + size + after, own_step)
            inputs = projection.apply(frames, span) if projection else frames[span]
            rows = machine.bottlenecks(inputs, self._steps)
            if not before + after:
                return rows
            return rows[start - span.start :][: min(size, len(frames) - start) : step]

        starts = range(0, len(frames), size)
        rows = np.empty((len(frames[::step]), machine.rank), np.float32)
        for start, block in zip(starts, resources.map_in_order(of_span, starts), strict=True):
            rows[start // step :][: len(block)] = block
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            place = f"{source}: frame {step * finite.argmin()}"
            raise mismatch(place, "finite kernel values", "an overflow (are these features?)")
        return rows

    def _first_layer(self, frames: np.ndarray) -> np.ndarray:
        return self.model.machine.layers[0].bottlenecks(self.model.normalisation.apply(frames))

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
