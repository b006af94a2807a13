"""From labelled frames to an acoustic model."""

import logging
import math
import time

import numpy as np

from svmhtk.errors import listing, mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.machines.expansion import Kernel
from svmhtk.model import AcousticModel
from svmhtk.posteriors.options import ScoringOptions
from svmhtk.training import multiclass
from svmhtk.training.binary import MOST_SAMPLES, Solution
from svmhtk.training.calibration import fit_softmax_scale
from svmhtk.training.options import DEFAULT_COST, TrainingOptions
from svmhtk.training.samples import LabelledFrames, Samples, draw_samples, standardisation
from svmhtk.training.search import search_kernel

log = logging.getLogger(__name__)

_FEW_FRAMES = 20
_LARGEST_VALUE = 1e15  # its square, summed over the features, must fit float32


def train_model(
    data: LabelledFrames,
    options: TrainingOptions,
    checkpoint_path: str | None = None,
    report_classes: bool = True,
) -> AcousticModel:
    dimension = data.frames.shape[1]
    scaling = Normalisation.identity(dimension)
    if options.standardise:
        scaling = standardisation(data.frames)
    samples, columns = draw_samples(data, scaling, options.frames_per_class, options.seed)
    _require_trainable(data, samples, options)
    if report_classes:
        _report_rare_classes(data)
    kernel, cost = Kernel(options.kernel), options.cost or DEFAULT_COST
    if options.kernel == "rbf":
        kernel = Kernel("rbf", options.gamma or 1 / dimension)
    if options.search:
        kernel, cost = search_kernel(samples, kernel, cost, options)

    sigma = f" (sigma {1 / math.sqrt(2 * kernel.gamma):.4g})" if kernel.name == "rbf" else ""
    log.info(
        "%s on %d of %d frames in %d classes: C %g, %s%s",
        options.machine, len(samples.frames), len(data.frames), len(columns), cost, kernel, sigma,
    )  # fmt: skip
    started = time.perf_counter()
    solutions = multiclass.solve_all(samples, kernel, cost, options, checkpoint_path)
    labels = tuple(data.labels[column] for column in columns)
    machine = multiclass.join(samples, solutions, kernel, labels, options)
    scoring = _scoring_defaults(samples, solutions, options)
    _report_troubles(solutions, options)
    log.info(
        "%d machines, %d support vectors, total dual objective %.8g, in %.1f s",
        len(solutions), len(machine.expansion.vectors), sum(s.objective for s in solutions),
        time.perf_counter() - started,
    )  # fmt: skip
    priors = np.zeros(len(data.classes))
    priors[columns] = samples.sizes / len(samples.frames)
    return AcousticModel(
        *(data.classes, data.labels, machine, scaling, data.topology, data.front_end, priors),
        scoring,
        frame_period=data.frame_period,
        first_index=data.first_index,
    )


def _require_trainable(data: LabelledFrames, samples: Samples, options: TrainingOptions) -> None:
    if len(samples.sizes) < 2:
        found = f"only {data.classes[data.columns[0]]!r}"
        raise mismatch(data.source, "frames of at least two classes", found)
    if len(samples.frames) > MOST_SAMPLES:
        expected = f"at most {MOST_SAMPLES} frames (lower --frames-per-class)"
        raise mismatch(data.source, expected, len(samples.frames))
    if not (largest := np.abs(samples.frames).max()) <= _LARGEST_VALUE:
        raise mismatch(data.source, f"values up to {_LARGEST_VALUE:g} once scaled", largest)
    if (options.search or options.calibration != "none") and np.ptp(samples.folds) == 0:
        expected = "at least two utterances, so that --calibrate and --search can hold one out"
        raise mismatch(data.source, expected, "one")


def _report_rare_classes(data: LabelledFrames) -> None:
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
