"""Features in, log scores out: a model's whole scoring path, run block by block."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from svmhtk_kernels.finishing import finish

from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import MARGIN_METHODS, ScoringOptions
from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.formats.config import Config
from svmhtk.formats.parameters import Parameters
from svmhtk.formats.script import Entry
from svmhtk.frontend.qualifiers import convert_kind
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.settings import FrontEnd

_TILE_FRAMES = 96  # a whole number of tiles on every instruction set
_BLOCK_FRAMES = 8 * _TILE_FRAMES
_MARGIN_BYTES = 8 << 20  # the most that a block's margins take when cvxpy needs to see them
# Unscaled speech still has quiet frames near the origin, so "nearly all" is set this low.
_MOST_VANISHED = 0.6


@dataclass(frozen=True)
class Scores:
    values: np.ndarray  # (frames, classes) float32, in the order of the model's classes
    fallbacks: int  # frames that the exact solver handed to cvxpy


class ModelInput:
    """Reads audio or features for one model, and refuses what it was not made for."""

    def __init__(self, model: AcousticModel, config: Config) -> None:
        self.model, self.dimension = model, model.input_dimension
        self.period = model.frame_period or model.front_end.get("targetrate")
        settings = FrontEnd.from_config(config, model.front_end)
        self.reader = FeatureReader.from_config(config, settings)

    def read(self, entry: Entry) -> Parameters:
        """Return frames that are ready for the machine."""
        features = self.read_unprojected(entry)
        return replace(features, frames=self.model.projected(features.frames))

    def read_unprojected(self, entry: Entry) -> Parameters:
        stored, place = self.reader.read_unconverted(entry), f"{entry.path}: header"
        features = convert_kind(stored, self.reader.settings, entry.path)
        if "Z" in stored.kind and "Z" not in features.kind:
            found = f"{stored.kind} (its means are gone)"
            raise mismatch(place, f"parameter kind {features.kind}", found)
        if features.frames.shape[1] != self.dimension:
            found = f"{features.frames.shape[1]} ({features.kind})"
            raise mismatch(place, f"the model's dimension of {self.dimension}", found)
        if self.period is not None and features.period != int(self.period):
            raise mismatch(place, f"the model's frame period {int(self.period)}", features.period)
        return features


class Finisher:
    """From a rule's logs to scores: puts columns in order, and applies the priors and scale."""

    def __init__(self, model: AcousticModel, options: ScoringOptions) -> None:
        positions = {label: number for number, label in enumerate(model.machine.labels)}
        self._order = np.array([positions.get(label, -1) for label in model.class_labels])
        per_nat = options.acoustic_scale / math.log(options.log_base)
        self._gain = options.acoustic_scale if options.method in MARGIN_METHODS else per_nat
        self._offsets, trained = np.zeros(len(model.classes)), self._order >= 0
        if model.priors is not None:
            offsets = -per_nat * options.prior_weight * np.log(model.priors[trained])
            self._offsets[trained], self._offsets[~trained] = offsets, offsets.min()
        self._can_be_positive = options.can_be_positive

    def __call__(
        self, logs: np.ndarray, shifted: bool = False, out: np.ndarray | None = None
    ) -> np.ndarray:
        """``shifted`` is as for ``Scorer.score``."""
        out = np.empty((len(logs), len(self._order)), np.float32) if out is None else out
        finish(logs, self._order, self._gain, self._offsets, shifted and self._can_be_positive, out)
        return out


class Scorer:
    """Immutable once built, so any number of threads may share one."""

    def __init__(
        self, model: AcousticModel, options: ScoringOptions, source: str = "model"
    ) -> None:
        model.require_support_for(options, source)
        self.model, self.options = model, options
        machine = model.machine
        # LIBSVM's iteration stops on a threshold, so matching it takes its float64 margins.
        like_libsvm = options.solves_qp and options.solver == "libsvm"
        single_precision = machine.single_precision and not like_libsvm
        self.machine = pack(machine.expansion, single_precision, model.normalisation)
        self.rule, self._finish = model.rule(options), Finisher(model, options)
        weights = machine.expansion.weights
        self._unit_reach = min(1.0, max(weights.max(initial=0), -weights.min(initial=0)))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A cluster's worker packs the model for its own processor."""
        return Scorer, (self.model, self.options)

    def score(
        self,
        frames: np.ndarray,
        source: str = "frames",
        *,
        threads: int = 1,
        shifted: bool = False,
        guarded: bool = True,
    ) -> Scores:
        """Score (frames, dimension) features.

        ``shifted`` keeps scores at or below zero, as pass-through models need. Where they
        could be positive, each frame's maximum is subtracted, which changes no path's rank.
        ``guarded`` refuses frames that seem not to be scaled as in training.
        """
        values = np.empty((len(frames), len(self.model.classes)), np.float32)

        def fill(block: slice) -> tuple[int, int]:
            logs, reach, fallbacks = self._evaluate(frames[block], source, block.start)
            self._finish(logs, shifted, values[block])
            return fallbacks, self._count_vanished(frames[block], reach)

        counts = _map_blocks(fill, len(frames), threads)
        vanished = sum(count for _, count in counts)
        if guarded and vanished > _MOST_VANISHED * len(frames):
            found = (
                f"kernel values that vanish on {vanished} of {len(frames)}: are the features "
                f"scaled as in training? (the model's scaling: {self.model.normalisation.source})"
            )
            raise mismatch(source, "frames near the support vectors", found)
        return Scores(values, sum(count for count, _ in counts))

    def _evaluate(
        self, frames: np.ndarray, source: str, first: int
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Return log scores in the machine's class order, each frame's reach, and fallbacks."""
        logs = np.empty((len(frames), self.rule.classes))
        reach, failed = np.empty(len(frames)), np.empty(len(frames))
        machine = self.machine
        machine.simd.score(machine, self.rule, machine.checked(frames), logs, reach, failed)
        if not np.isfinite(reach).all():
            place = f"{source}: frame {first + np.argmin(np.isfinite(reach))}"
            raise mismatch(place, "finite margins", "an overflow (are the features scaled?)")
        pending = np.arange(len(frames)) if self.rule.cvxpy_only else failed.nonzero()[0]
        step = max(1, _MARGIN_BYTES // (8 * len(machine.bias)))
        for start in range(0, len(pending), step):
            rows = pending[start : start + step]
            for row, margins in zip(rows, machine.margins(frames[rows]), strict=True):
                try:
                    logs[row] = self.rule.solve_with_cvxpy(margins)
                except SvmhtkError as error:
                    raise SvmhtkError(f"{source}: frame {first + row}: {error}") from None
        return logs, reach, 0 if self.rule.cvxpy_only else len(pending)

    def _count_vanished(self, frames: np.ndarray, reach: np.ndarray) -> int:
        """Count the frames whose RBF margins are little more than the biases.

        A narrow kernel is faint even among its vectors, so there only next to nothing counts.
        """
        faint = reach < 0.1 * self._unit_reach
        if self.machine.kernel != "rbf" or not faint.any():
            return 0
        centre, radius = self._ball
        outside = (
            np.linalg.norm(self.model.normalisation.apply(frames[faint]) - centre, axis=1) > radius
        )
        return int(np.count_nonzero(outside | (reach[faint] < 1e-4 * self._unit_reach)))

    @cached_property
    def _ball(self) -> tuple[np.ndarray, float]:
        """The centre and radius of a ball that holds the support vectors."""
        vectors = self.model.machine.expansion.vectors
        centre = vectors.mean(axis=0)
        return centre, np.linalg.norm(vectors - centre, axis=1).max()


def score_spread(scores: np.ndarray) -> float:
    """How far a frame's best score typically lies above its median."""
    return float(np.mean(scores.max(axis=1) - np.median(scores, axis=1)))


def _map_blocks(
    work: Callable[[slice], tuple[int, int]], frames: int, threads: int
) -> list[tuple[int, int]]:
    size = _BLOCK_FRAMES
    if threads > 1:  # small enough to keep every thread busy
        size = min(size, _TILE_FRAMES * max(1, frames // (4 * _TILE_FRAMES * threads)))
    blocks = [slice(first, first + size) for first in range(0, frames, size)]
    if threads == 1 or len(blocks) == 1:
        return list(map(work, blocks))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))
