"""Fit a support vector machine of any kind to labelled frames."""

import logging
import math
import time
from dataclasses import replace

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.errors import mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.limits import MOST
from svmhtk.runtime.resources import Resources
from svmhtk.training.calibration import Calibrated
from svmhtk.training.options import SMO_MACHINES, TrainingOptions
from svmhtk.training.sampling import ScaledFrames, draw_samples
from svmhtk.training.svm import crammer_singer, multiclass
from svmhtk.training.svm.grid_search import search_grid
from svmhtk.training.svm.problem import Problem

log = logging.getLogger(__name__)


def fit_svm(
    data: LabelledFrames,
    *,
    valid: LabelledFrames | None,
    scaling: Normalisation,
    kernel: Kernel,
    options: TrainingOptions,
    resources: Resources,
) -> Calibrated:
    """Draw a sample of the frames, search for settings if that is asked, and solve the dual."""
    samples, columns = draw_samples(
        data, scaling, frames_per_class=options.frames_per_class, seed=options.seed
    )
    if len(samples.frames) > MOST["vectors"]:
        expected = f"at most {MOST['vectors']} frames (lower --frames-per-class)"
        raise mismatch(data.source, expected, len(samples.frames))
    scaled_valid = ScaledFrames.of(valid, scaling, columns) if valid else None
    problem = Problem(
        samples=samples,
        class_labels=data.labels_of(columns),
        kernel=kernel,
        trade_off=options.trade_off.given or options.trade_off.default,
    )
    if options.search:
        problem = search_grid(problem, scaled_valid, options, replace(resources, work_path=None))
    _announce(problem, options, all_frames=len(data.frames))

    started = time.perf_counter()
    if options.machine in SMO_MACHINES:
        fitted = multiclass.fit(problem, options, resources)
        machines = f"{len(fitted.calibrated.machine.expansion.bias)} machines, "
    else:
        fitted = crammer_singer.fit(problem, scaled_valid, options, resources)
        machines = ""
    for trouble in fitted.troubles:
        log.warning("%s", trouble)
    vectors = len(fitted.calibrated.machine.expansion.vectors)
    message = "%s%d support vectors, total dual objective %.8g, in %.1f s"
    log.info(message, machines, vectors, fitted.objective, time.perf_counter() - started)
    return fitted.calibrated


def _announce(problem: Problem, options: TrainingOptions, all_frames: int) -> None:
    kernel = problem.kernel
    settings = f"{options.trade_off.name} {problem.trade_off:g}, {kernel}"
    if kernel.name == "rbf":
        # The first paper has exp(-d^2 / (2 sigma^2)), and the second has exp(-d^2 / sigma^2).
        factor = 2 if options.machine in SMO_MACHINES else 1
        settings += f" (sigma {1 / math.sqrt(factor * kernel.gamma):.4g})"
    frames, classes = len(problem.samples.frames), len(problem.class_labels)
    message = "%s on %d of %d frames in %d classes: %s"
    log.info(message, options.machine, frames, all_frames, classes, settings)
