"""From labelled frames to an acoustic model."""

import logging
import math
import time

import numpy as np

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import listing, mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.limits import require_within_limit
from svmhtk.training.calibration import Calibrated, fit_softmax_scale
from svmhtk.training.options import UNBIASED_SHARPNESS, TrainingOptions
from svmhtk.training.prototypes.fitting import train_prototypes
from svmhtk.training.sampling import (
    Frames,
    LabelledFrames,
    Samples,
    class_shares,
    draw_samples,
    require_moderate_values,
    standardisation,
)
from svmhtk.training.svm import crammer_singer, multiclass
from svmhtk.training.svm.grid_search import search_kernel
from svmhtk.training.svm.two_class import MOST_SAMPLES, Solution

log = logging.getLogger(__name__)

_FEW_FRAMES = 20


def train_model(
    data: LabelledFrames,
    options: TrainingOptions,
    checkpoint_path: str | None = None,
    report_classes: bool = True,
    valid: LabelledFrames | None = None,
) -> AcousticModel:
    dimension = data.frames.shape[1]
    scaling = Normalisation.identity(dimension)
    if options.standardise:
        scaling = standardisation(data.frames)
    require_two_classes(data)
    require_within_limit(len(data.classes), "classes", data.source)
    if options.machine == "one-vs-one":
        require_within_limit(len(np.unique(data.columns)), "classes for one-vs-one", data.source)
    require_moderate_values(data.frames, scaling, data.source)
    if options.machine == "prototypes" or options.search or options.calibration != "none":
        _require_data_to_hold_out(data, valid, options)
    if report_classes:
        report_rare_classes(data)
    kernel = Kernel(options.kernel)
    if options.kernel == "rbf":
        sharpness = 1 if options.machine.startswith("one-vs-") else UNBIASED_SHARPNESS
        kernel = Kernel("rbf", options.gamma or sharpness / dimension)
    train = train_prototypes if options.machine == "prototypes" else _train_svm
    machine, scoring = train(data, valid, scaling, kernel, options, checkpoint_path)
    return AcousticModel(
        *(data.classes, data.labels, machine, scaling, data.topology, data.front_end),
        *(class_shares(data, options.frames_per_class), scoring),
        frame_period=data.frame_period,
        first_index=data.first_index,
    )


def _train_svm(
    data: LabelledFrames,
    valid: LabelledFrames | None,
    scaling: Normalisation,
    kernel: Kernel,
    options: TrainingOptions,
    checkpoint_path: str | None,
) -> Calibrated:
    samples, columns = draw_samples(data, scaling, options.frames_per_class, options.seed)
    if len(samples.frames) > MOST_SAMPLES:
        expected = f"at most {MOST_SAMPLES} frames (lower --frames-per-class)"
        raise mismatch(data.source, expected, len(samples.frames))
    unseen = Frames.of(valid, scaling, columns) if valid else None
    name, given, default = options.trade_off
    cost = given or default
    if options.search:
        kernel, cost = search_kernel(samples, unseen, kernel, cost, options)

    pairs = options.machine != "crammer-singer"  # each paper has its own sigma
    sigma = f" (sigma {1 / math.sqrt((1 + pairs) * kernel.gamma):.4g})" * (kernel.name == "rbf")
    log.info(
        "%s on %d of %d frames in %d classes: %s %g, %s%s", options.machine,
        len(samples.frames), len(data.frames), len(columns), name, cost, kernel, sigma,
    )  # fmt: skip
    started, labels = time.perf_counter(), tuple(data.labels[column] for column in columns)
    if pairs:
        solutions = multiclass.solve_all(samples, kernel, cost, options, checkpoint_path)
        machine = multiclass.join(samples, solutions, kernel, labels, options)
        result = Calibrated(machine, _scoring_defaults(samples, solutions, options))
        _report_troubles(solutions, options)
        count, objective = f"{len(solutions)} machines, ", sum(s.objective for s in solutions)
    else:
        result, whole = crammer_singer.train(samples, unseen, kernel, cost, labels, options)
        if not whole.converged:
            log.warning("the limit on sweeps came before the optimum (raise --beta)")
        count, objective = "", whole.objective
    log.info(
        "%s%d support vectors, total dual objective %.8g, in %.1f s",
        count, len(result.machine.expansion.vectors), objective, time.perf_counter() - started,
    )  # fmt: skip
    return result


def require_two_classes(data: LabelledFrames) -> None:
    if not np.ptp(data.columns):
        found = f"only {data.classes[data.columns[0]]!r}"
        raise mismatch(data.source, "frames of at least two classes", found)


def _require_data_to_hold_out(
    data: LabelledFrames, valid: LabelledFrames | None, options: TrainingOptions
) -> None:
    by_folds = options.machine.startswith("one-vs-") and options.calibration != "none"
    if (by_folds or not valid) and data.utterances is not None and not data.utterances.max():
        expected = "at least two utterances, so that one can be held out to calibrate or search"
        raise mismatch(data.source, expected, "one")


def report_rare_classes(data: LabelledFrames) -> None:
    sizes = np.bincount(data.columns, minlength=len(data.classes))
    counts = dict(zip(data.classes, sizes.tolist(), strict=True))
    if empty := [name for name, count in counts.items() if not count]:
        message = "no frames for %d of the classes, which will score below all others: %s"
        log.warning(message, len(empty), listing(empty))
    if few := [f"{name} ({n})" for name, n in counts.items() if 0 < n < _FEW_FRAMES]:
        message = "fewer than %d frames for %d of the classes, which will be poorly learnt: %s"
        log.warning(message, _FEW_FRAMES, len(few), listing(few))


def _report_troubles(solutions: list[Solution], options: TrainingOptions) -> None:
    if stopped := sum(not solution.converged for solution in solutions):
        message = "%d machines reached the limit on steps before their optimum (lower --cost)"
        log.warning(message, stopped)
    unfitted = sum(solution.sigmoid is None for solution in solutions)
    if unfitted and options.calibration != "none":
        message = "%d machines keep the fixed sigmoid: their held-out margins are too few or poor"
        log.warning(message, unfitted)


def _scoring_defaults(
    samples: Samples, solutions: list[Solution], options: TrainingOptions
) -> ScoringOptions:
    if options.machine == "one-vs-one":
        return ScoringOptions("fixed-sigmoid" if options.calibration == "none" else "platt")
    scale = None
    if options.calibration != "none":
        outputs = np.array([solution.held_out for solution in solutions]).T
        scale = fit_softmax_scale(outputs, samples.owners)
    return ScoringOptions("softmax", softmax_scale=scale or -ScoringOptions.slope)
