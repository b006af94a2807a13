"""Make a smaller model from a trained one: prune its vectors, and refit what is left."""

import logging
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.machines.per_class import PerClassMachine
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.priors import corrected_for
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.errors import mismatch
from svmhtk.runtime.resources import ONE_THREAD, Resources
from svmhtk.training.calibration import HeldOutOutputs, calibrate, rounded
from svmhtk.training.data_checks import report_rare_classes, require_two_classes
from svmhtk.training.descent.prototypes.fitting import FEW_FRAMES, Start, fit_prototypes
from svmhtk.training.options import KERNELS, UNBIASED_SHARPNESS, TrainingOptions
from svmhtk.training.sampling import class_shares, spread_evenly, standardisation, thinned
from svmhtk.training.trainer import train_model

log = logging.getLogger(__name__)

REFITS = ("none", "msvm", "kmce")
STARTS = ("largest", "random")
_PROBE_FRAMES = 2000
_MUCH_WORSE = 0.9  # of the source's frame accuracy
_CALIBRATION_FRAMES = 50_000


@dataclass(frozen=True, kw_only=True)
class Compression:
    """How many vectors to keep, by ``size`` or by ``threshold``, and how to refit them."""

    size: int | None = None
    threshold: float | None = None  # on the norm of a vector's weights
    refit: str = "kmce"
    start: str | None = None  # of kmce; None chooses


def compress(
    source: ExpansionModel,
    wanted: Compression,
    options: TrainingOptions,
    resources: Resources = ONE_THREAD,
    *,
    name: str,
    data: LabelledFrames | None = None,
    valid: LabelledFrames | None = None,
) -> ExpansionModel:
    """Shrink the model ``source``, which messages call ``name``. Only kmce needs ``data``."""
    kept = _largest_vectors(source, wanted, name)
    probes = valid or data
    if data:
        _require_agreeing_data(source, data, name, resources)
    if wanted.refit == "kmce" and data:
        model = _refit_kmce(
            source, kept, wanted, data=data, valid=valid, options=options, resources=resources
        )
    else:
        model = replace(source, machine=source.machine.keeping(kept))
        if wanted.refit == "msvm":
            model = _refit_msvm(model, name, options, resources)
        if probes:
            model = _recalibrate(model, probes, options, resources)
    before, after = len(kept), len(model.machine.expansion.vectors)
    log.info("%d vectors, from %d: %.1f times fewer", after, before, before / after)
    _report_agreement(source, model, probes, wanted, resources)
    if model.scoring is not source.scoring and model.priors is not None:
        model = replace(model, scoring=corrected_for(model.priors, model.scoring))
    return model.with_weights_scaled_from(source)


def _largest_vectors(model: ExpansionModel, wanted: Compression, name: str) -> np.ndarray:
    """Mark the vectors whose weights have the largest norms."""
    expansion = model.machine.expansion
    squares = np.bincount(
        expansion.members, weights=expansion.weights**2, minlength=len(expansion.vectors)
    )
    norms = np.sqrt(squares)
    if wanted.size is None:
        kept = norms >= (wanted.threshold or 0)
        if not kept.any():
            expected = f"a weight vector whose norm reaches --threshold {wanted.threshold:g}"
            raise mismatch(name, expected, f"at most {norms.max():.6g}")
        return kept
    if wanted.size > len(norms):
        log.warning("%s has only %d vectors, so that is the size", name, len(norms))
    # Vectors at their bound tie, and are stored class by class, so ties are broken at random.
    largest_first = np.lexsort((np.random.default_rng(0).random(len(norms)), -norms.round(9)))
    ranks = np.argsort(largest_first)
    return np.asarray(ranks < wanted.size)


def _require_agreeing_data(
    model: ExpansionModel, data: LabelledFrames, name: str, resources: Resources
) -> None:
    """Try the model on the data, which give a useless one if scaled twice or labelled otherwise."""
    guesses = _best_columns(model, thinned(data.frames, _PROBE_FRAMES), resources)
    truth = thinned(data.columns, _PROBE_FRAMES)
    right = np.mean(guesses == truth)
    guess_counts = np.bincount(guesses, minlength=len(model.classes))
    true_counts = np.bincount(truth, minlength=len(model.classes))
    chance = guess_counts @ true_counts / len(truth) ** 2
    if right - chance < 0.1 * (1 - chance):
        found = (
            f"{right:.0%} right, about as chance would (train makes a model of these data alone)"
        )
        raise mismatch(data.source, f"data scaled and labelled as those of {name}", found)


def _report_agreement(
    source: ExpansionModel,
    model: ExpansionModel,
    data: LabelledFrames | None,
    wanted: Compression,
    resources: Resources,
) -> None:
    """Say how many frames each model gets right. With no data, the source's vectors serve."""
    if data:
        frames, truth, what = data.frames, data.columns, data.source
    else:
        frames = source.normalisation.invert(source.machine.expansion.vectors)
        truth, what = (
            source.machine_columns[source.machine.vector_classes()],
            "the source's vectors",
        )
    frames, truth = thinned(frames, _PROBE_FRAMES), thinned(truth, _PROBE_FRAMES)
    before, after = (
        np.mean(_best_columns(version, frames, resources) == truth) for version in (source, model)
    )
    figures = f"the source gets {before:.1%} of {what} right, and the new model {after:.1%}"
    if wanted.refit != "kmce" and after < _MUCH_WORSE * before:
        message = "--refit %s loses much accuracy: %s (the default, --refit kmce, keeps it)"
        log.warning(message, wanted.refit, figures)
    else:
        log.info("%s", figures)


def _best_columns(model: ExpansionModel, frames: np.ndarray, resources: Resources) -> np.ndarray:
    machine = model.machine
    packed = pack(
        machine.expansion, single_precision=machine.single_precision, scaling=model.normalisation
    )
    winners = packed.map_margins(machine.winners, frames, resources)
    return np.asarray(model.machine_columns[winners])


def _refit_msvm(
    pruned: ExpansionModel, name: str, options: TrainingOptions, resources: Resources
) -> ExpansionModel:
    """Train a Crammer-Singer machine on the kept vectors alone."""
    machine = pruned.machine
    kernel = machine.expansion.kernel
    if kernel.name not in KERNELS:
        raise mismatch(name, "an rbf or linear kernel for --refit msvm", kernel.name)
    vectors = replace(
        LabelledFrames.empty_for(pruned),
        source=f"{name}: the kept vectors",
        frames=machine.expansion.vectors,
        columns=pruned.machine_columns[machine.vector_classes()],
    )
    options = replace(
        options,
        machine="crammer-singer",
        kernel=kernel.name,
        gamma=options.gamma or kernel.gamma,
        beta=options.beta or machine.trained_beta,
        calibration="none",
        frames_per_class=None,
        standardise=False,
    )
    refitted = train_model(vectors, options, resources, report_classes=False)
    if lost := set(refitted.untrained_classes) - set(pruned.untrained_classes):
        log.warning("%d classes have no vector left, and will score below all others", len(lost))
    return replace(
        pruned, machine=refitted.machine, scoring=refitted.scoring, priors=refitted.priors
    )


def _recalibrate(
    model: ExpansionModel, data: LabelledFrames, options: TrainingOptions, resources: Resources
) -> ExpansionModel:
    """Fit the softmax and sigmoids of a pruned machine again. One-vs-one keeps its sigmoids."""
    machine, columns = model.machine, model.machine_columns
    rows = spread_evenly(data.columns, options.frames_per_class, np.random.default_rng(0))
    stride = 1 + len(rows) // _CALIBRATION_FRAMES
    rows = rows[np.isin(data.columns[rows], columns)][::stride]
    if not machine.has_class_outputs or len(rows) == 0:
        return model
    packed = pack(machine.expansion, single_precision=False, scaling=model.normalisation)
    outputs = packed.map_margins(
        lambda margins: margins.astype(np.float32), data.frames[rows], resources
    )
    labels = (data.columns[rows, None] == columns).argmax(axis=1)
    fit = calibrate(cast(PerClassMachine, machine), HeldOutOutputs(outputs, labels))
    return replace(model, machine=fit.machine, scoring=fit.scoring)


def _refit_kmce(
    source: ExpansionModel,
    kept: np.ndarray,
    wanted: Compression,
    *,
    data: LabelledFrames,
    valid: LabelledFrames | None,
    options: TrainingOptions,
    resources: Resources,
) -> ExpansionModel:
    """Learn as many prototypes as there are kept vectors, starting from those or from frames."""
    require_two_classes(data.classes, data.frame_counts(), data.source)
    report_rare_classes(data.classes, data.frame_counts())
    expansion = source.machine.expansion.keeping(kept)
    is_rbf = expansion.kernel.name == "rbf"
    weights_carry_over = is_rbf and source.machine.has_class_outputs
    if wanted.start:
        from_vectors = wanted.start == "largest"
    else:  # the paper starts from the vectors, which pays only on small tasks
        from_vectors = wanted.size is None or (weights_carry_over and len(data.frames) < FEW_FRAMES)

    scaling = source.normalisation
    if not is_rbf and not from_vectors:
        scaling = standardisation(data.frames)
    weights = None
    gamma = expansion.kernel.gamma if is_rbf else 0.0
    if from_vectors and weights_carry_over:
        weights = np.zeros((len(expansion.vectors), len(source.classes)))
        weights[:, source.machine_columns] = expansion.matrix()
    else:  # few prototypes of a wide kernel are too alike to learn from
        variance = scaling.apply(thinned(data.frames, FEW_FRAMES)).var(axis=0).sum()
        gamma = max(gamma, rounded(UNBIASED_SHARPNESS / (variance or 1), digits=2))

    machine, scoring = fit_prototypes(
        data,
        valid=valid,
        scaling=scaling,
        kernel=Kernel("rbf", gamma=options.gamma or gamma),
        options=replace(options, prototypes=replace(options.prototypes, size=int(kept.sum()))),
        resources=resources,
        start=Start(expansion.vectors, weights) if from_vectors else None,
    )
    priors = class_shares(data, options.frames_per_class)
    return replace(source, machine=machine, scoring=scoring, normalisation=scaling, priors=priors)
