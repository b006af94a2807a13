"""Features in, log scores out: the scoring path of a kernel expansion, block by block."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.machines.scaling_guard import ScalingGuard
from svmhtk.acoustic.machines.scorer import ClassScores, Scorer
from svmhtk.acoustic.machines.weighting import Weighting
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.hmm.word_weights import (
    FOR_FRAME_SCORES,
    SCALE_FOR_POSTERIORS,
    probe_frames,
    score_range,
)
from svmhtk.runtime.resources import ONE_THREAD, Resources

if TYPE_CHECKING:
    from svmhtk.acoustic.model import ExpansionModel

_STAND_IN_FRAMES = 3000
_TILE_FRAMES = 96  # a whole number of tiles on every instruction set
_BLOCK_FRAMES = 8 * _TILE_FRAMES
_BLOCKS_PER_THREAD = 4  # at least, so that no thread waits long for the last one
_MARGIN_BYTES = 8 * 2**20  # the most that a block's margins take when cvxpy needs to see them


class _BlockCounts(NamedTuple):
    fallbacks: int
    vanished: int


class ExpansionScorer(Scorer):
    """The scorer of a kernel expansion.

    If it is ``guarded``, it refuses frames that seem not to be scaled as in training.
    """

    _weight_rule = FOR_FRAME_SCORES
    _usual_grammar_scale = SCALE_FOR_POSTERIORS

    model: ExpansionModel

    def __init__(
        self, model: ExpansionModel, options: ScoringOptions | None = None, guarded: bool = True
    ) -> None:
        self.model = model
        self.options = options = options or model.scoring
        self._guarded = guarded
        # LIBSVM's iteration stops on a threshold, so matching it takes its float64 margins.
        like_libsvm = options.solves_qp and options.solver == "libsvm"
        self.packed = pack(
            model.machine.expansion,
            single_precision=model.machine.single_precision and not like_libsvm,
            scaling=model.normalisation,
        )
        self.rule = model.machine.rule(options)
        self._weighting = Weighting(model, options)
        self._guard = ScalingGuard(model)

    def without_guard(self) -> ExpansionScorer:
        return ExpansionScorer(self.model, self.options, guarded=False)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle only the model, so that a cluster's worker packs it for its own processor."""
        return ExpansionScorer, (self.model, self.options, self._guarded)

    def stand_in_frames(self) -> np.ndarray:
        vectors = self.model.machine.expansion.vectors
        some = vectors[:: 1 + len(vectors) // _STAND_IN_FRAMES]
        return self.model.normalisation.invert(np.vstack([some, probe_frames(vectors)]))

    @cached_property
    def score_range(self) -> float:
        """The range of the scores before any priors, as far as it counts in a search."""
        frames = self.model.normalisation.invert(probe_frames(self.model.machine.expansion.vectors))
        logs, _ = self.rule.apply(self.packed.margins(frames))  # cvxpy's last digits do not matter
        logs = logs[np.isfinite(logs).all(axis=1)]
        gain = self.model.machine.range_share * self._weighting.gain
        return gain * score_range(logs) if len(logs) else 0.0

    def score(
        self,
        frames: np.ndarray,
        source: str = "frames",
        *,
        resources: Resources = ONE_THREAD,
        shifted: bool = False,
    ) -> ClassScores:
        """Score (frames, dimension) features that have been through the model's projection.

        ``shifted`` is as for ``Weighting.apply``.
        """
        values = np.empty((len(frames), len(self.model.classes)), np.float32)

        def score_block(block: slice) -> _BlockCounts:
            logs, strengths, fallbacks = self._evaluate(frames[block], source, block.start)
            self._weighting.apply(logs, shifted=shifted, out=values[block])
            return _BlockCounts(fallbacks, self._guard.count_vanished(frames[block], strengths))

        counts = list(resources.map_in_order(score_block, _blocks(len(frames), resources.threads)))
        if self._guarded:
            self._guard.require_few(sum(block.vanished for block in counts), len(frames), source)
        return ClassScores(values, fallbacks=sum(block.fallbacks for block in counts))

    def compact(self, features: np.ndarray, source: str, resources: Resources) -> ClassScores:
        return self.score(self.model.projected(features), source, resources=resources, shifted=True)

    def _evaluate(
        self, frames: np.ndarray, source: str, first_frame: int
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Run the machine and its rule on one block.

        Return the logs in the machine's class order, each frame's strength for the guard, and the
        number of frames that fell back on cvxpy.
        """
        packed = self.packed
        if self.rule.is_compiled:
            logs = np.empty((len(frames), self.rule.classes))
            strengths, failed = np.empty((2, len(frames)))
            packed.simd.score(packed, self.rule, packed.checked(frames), logs, strengths, failed)
        else:
            all_margins = packed.margins(frames)
            strengths = np.abs(all_margins - packed.bias).max(axis=1)
            logs, failed = self.rule.apply(np.nan_to_num(all_margins))
        if not np.isfinite(strengths).all():
            place = f"{source}: frame {first_frame + np.argmin(np.isfinite(strengths))}"
            raise mismatch(place, "finite margins", "an overflow (are the features scaled?)")

        unsolved = self.rule.frames_for_cvxpy(failed)
        step = max(1, _MARGIN_BYTES // packed.bias.nbytes)
        for start in range(0, len(unsolved), step):
            rows = unsolved[start : start + step]
            for row, margins in zip(rows, packed.margins(frames[rows]), strict=True):
                try:
                    logs[row] = self.rule.solve_with_cvxpy(margins)
                except SvmhtkError as error:
                    raise SvmhtkError(f"{source}: frame {first_frame + row}: {error}") from None
        return logs, strengths, 0 if self.rule.cvxpy_only else len(unsolved)


def _blocks(frames: int, threads: int) -> list[slice]:
    """Cut the frames into blocks of whole tiles, small enough to keep every thread busy."""
    size = _BLOCK_FRAMES
    if threads > 1:
        tiles = max(1, frames // (_TILE_FRAMES * _BLOCKS_PER_THREAD * threads))
        size = min(size, tiles * _TILE_FRAMES)
    return [slice(first, first + size) for first in range(0, frames, size)]
