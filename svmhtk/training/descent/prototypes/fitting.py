"""Fit a prototype machine to labelled frames."""

import logging
import math
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.prototypes import PrototypeMachine
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.errors import Parameter, mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.limits import require_within_limit
from svmhtk.runtime.resources import Resources
from svmhtk.training.calibration import Calibrated, HeldOutOutputs, calibrate
from svmhtk.training.descent.prototypes.epochs import run_epochs
from svmhtk.training.descent.prototypes.phases import FrameObjective, Schedule
from svmhtk.training.options import TrainingOptions
from svmhtk.training.sampling import ScaledFrames, spread_evenly

log = logging.getLogger(__name__)

FEW_FRAMES = 20_000  # so few that none can be spared, and that training is quick
_WANTED_HELD_OUT = 4000  # frames
_LEAST_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_SHARE = 0.2
_SPEECH_NOISE = 0.5
_TABLE_NOISE = 0.2


class Start(NamedTuple):
    """The vectors of another machine, for the prototypes to start at."""

    vectors: np.ndarray  # scaled
    weights: np.ndarray | None = None  # (vectors, all classes), if those carry over too


def fit_prototypes(
    data: LabelledFrames,
    *,
    valid: LabelledFrames | None,
    scaling: Normalisation,
    kernel: Kernel,
    options: TrainingOptions,
    resources: Resources,
    start: Start | None = None,
) -> Calibrated:
    """Learn prototypes and their weights, from ``start`` or else from random frames."""
    started = time.perf_counter()
    rng = np.random.default_rng(options.seed)
    columns = np.unique(data.columns)

    # The descent sees frames that are centred, and stretched so that its kernel is ``kernel``.
    centre = scaling.apply(data.frames.mean(axis=0, dtype=float))
    stretch = math.sqrt(2 * kernel.gamma)
    to_unit_kernel = replace(
        scaling, gain=scaling.gain * stretch, offset=(scaling.offset - centre) * stretch
    )
    everything = ScaledFrames.of(data, to_unit_kernel, columns)
    if valid:
        training, unseen = everything, ScaledFrames.of(valid, to_unit_kernel, columns)
    else:
        training, unseen = _hold_out(everything, data, options.frames_per_class, rng)

    prototypes = (
        (start.vectors - centre) * stretch if start else _random_frames(everything, options, rng)
    )
    require_within_limit(len(prototypes), "prototypes", Parameter("size"))
    weights = np.zeros((len(prototypes), len(columns)), np.float32)
    if start and start.weights is not None:
        weights[:] = start.weights[:, columns]
    initial = {"prototypes": prototypes.astype(np.float32), "weights": weights}
    message = "%d prototypes on %d frames in %d classes, with %d for validation: %s"
    log.info(
        message, len(prototypes), len(training.labels), len(columns), len(unseen.labels), kernel
    )

    noise = options.prototypes.noise
    if noise is None:
        noise = _TABLE_NOISE if data.utterances is None else _SPEECH_NOISE
    with resources.thread_map() as map_blocks:
        objective = FrameObjective(training, unseen, map_blocks)
        schedule = Schedule(objective, options, resources, noise=noise)
        learnt = schedule.run(initial)
        held_out = HeldOutOutputs(objective.layer(learnt).outputs(unseen.values), unseen.labels)
        if not valid and len(data.frames) < FEW_FRAMES:
            log.info("training again, on the frames for validation too")
            objective = FrameObjective(everything, unseen, map_blocks)
            learnt = initial
            for phase in schedule.useful_phases:
                learnt = run_epochs(objective, learnt, phase, resources, keep_best=False).parameters

    vectors = (learnt["prototypes"] / stretch + centre).astype(np.float32)
    expansion = Expansion.from_matrix(kernel, vectors, learnt["weights"])
    log.info("%d prototypes, in %.1f s", len(vectors), time.perf_counter() - started)
    return calibrate(
        PrototypeMachine(expansion=expansion, class_labels=data.labels_of(columns)), held_out
    )


def _random_frames(
    frames: ScaledFrames, options: TrainingOptions, rng: np.random.Generator
) -> np.ndarray:
    size = options.prototypes.size
    rows = spread_evenly(frames.labels, options.frames_per_class, rng)
    if len(rows) < size:
        log.warning("%d frames give only as many prototypes, not %d", len(rows), size)
    return np.asarray(frames.values[rng.permutation(rows)[:size]])


def _hold_out(
    frames: ScaledFrames,
    data: LabelledFrames,
    frames_per_class: int | None,
    rng: np.random.Generator,
) -> tuple[ScaledFrames, ScaledFrames]:
    """Split the frames by whole utterances into those for training and those for validation.

    The second are thinned to the class shares of an epoch.
    """
    groups = np.arange(len(data.frames)) if data.utterances is None else data.utterances
    last_group = int(groups.max())
    if last_group == 0:
        raise mismatch(data.source, "two utterances, to hold one out for validation", "one")
    share = min(max(_WANTED_HELD_OUT / len(groups), _LEAST_HELD_OUT_SHARE), _MOST_HELD_OUT_SHARE)
    held_out = (rng.permutation(last_group + 1) <= share * last_group)[groups]
    # A class that would vanish from training stays in it.
    held_out &= np.isin(frames.labels, frames.labels[~held_out])
    rows = np.flatnonzero(held_out) if held_out.any() else np.arange(len(groups))
    held_out_per_class = math.ceil(frames_per_class * share) if frames_per_class else None
    rows = rows[spread_evenly(frames.labels[rows], held_out_per_class, rng)]
    return frames.subset(~held_out), frames.subset(rows)
