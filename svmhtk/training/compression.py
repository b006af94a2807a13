"""Make a smaller model from a trained one: prune its vectors, and refit what is left."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from svmhtk.acoustic.classification import margin_blocks
from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.acoustic.machines.one_vs_one import PairwiseMachine
from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.machines.per_class import PrototypeMachine
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import Scorer, score_spread
from svmhtk.errors import mismatch
from svmhtk.training.calibration import calibrate
from svmhtk.training.options import KERNELS, UNBIASED_SHARPNESS, TrainingOptions
from svmhtk.training.prototypes.fitting import FEW_FRAMES, train_prototypes
from svmhtk.training.sampling import LabelledFrames, class_shares, spread_evenly, standardisation
from svmhtk.training.trainer import report_rare_classes, require_two_classes, train_model

log = logging.getLogger(__name__)

REFITS = ("none", "msvm", "kmce")
STARTS = ("largest", "random")
_PROBE_FRAMES, _CALIBRATION_FRAMES = 2000, 50_000


@dataclass(frozen=True)
class Compression:
    size: int | None = None  # one of these two is given
    threshold: float | None = None
    refit: str = "kmce"
    start: str | None = None  # of kmce; None chooses


def compress(
    source: AcousticModel,
    path: str,
    wanted: Compression,
    options: TrainingOptions,
    data: LabelledFrames | None = None,
    valid: LabelledFrames | None = None,
    checkpoint_path: str | None = None,
) -> AcousticModel:
    """``path`` names ``source`` in messages. Only kmce needs ``data``."""
    kept, probes = _largest(source, wanted, path), valid or data
    if data:
        _check_agreement(source, data, path, options.threads)
    if wanted.refit == "kmce" and data:
        model = _refit_kmce(source, kept, wanted, options, data, valid, checkpoint_path)
    else:
        model = replace(source, machine=source.machine.keeping(kept))
        if wanted.refit == "msvm":
            model = _refit_msvm(model, path, options)
        if probes:
            model = _recalibrate(model, probes, options)
    sizes = (len(model.machine.expansion.vectors), len(kept))
    log.info("%d vectors, from %d: %.1f times fewer", *sizes, sizes[1] / sizes[0])
    return _with_decoder_weights_of(source, model, probes) if probes else model


def _largest(model: AcousticModel, wanted: Compression, path: str) -> np.ndarray:
    """Mark the vectors whose weights have the largest norms."""
    expansion = model.machine.expansion
    norms = np.sqrt(np.bincount(expansion.members, expansion.weights**2, len(expansion.vectors)))
    if wanted.size is None:
        if not (kept := norms >= (wanted.threshold or 0)).any():
            expected = f"a weight vector whose norm reaches --threshold {wanted.threshold:g}"
            raise mismatch(path, expected, f"at most {norms.max():.6g}")
        return kept
    if wanted.size > len(norms):
        log.warning("%s has only %d vectors, so that is the size", path, len(norms))
    # Vectors at their bound tie, and are stored class by class.
    ranks = np.lexsort((np.random.default_rng(0).random(len(norms)), -norms.round(9)))
    return np.asarray(np.argsort(ranks) < wanted.size)


def _machine_columns(model: AcousticModel) -> np.ndarray:
    return np.array([model.class_labels.index(label) for label in model.machine.labels])


def _check_agreement(model: AcousticModel, data: LabelledFrames, path: str, threads: int) -> None:
    """Data that are scaled twice, or labelled otherwise, would give a useless model."""
    step, machine = 1 + len(data.frames) // _PROBE_FRAMES, model.machine
    packed = pack(machine.expansion, machine.single_precision, model.normalisation)
    winners = np.concatenate(
        [*margin_blocks(packed, data.frames[::step], threads, machine.winners)]
    )
    guesses, truth = _machine_columns(model)[winners], data.columns[::step]
    right = np.mean(guesses == truth)
    counts = (np.bincount(side, minlength=len(model.classes)) for side in (guesses, truth))
    chance = np.dot(*counts) / len(truth) ** 2
    if right - chance < 0.1 * (1 - chance):
        message = "%s gets %.0f%% of %s right, about as chance would: are the data as in training?"
        log.warning(message, path, 100 * right, data.source)


def _refit_msvm(pruned: AcousticModel, path: str, options: TrainingOptions) -> AcousticModel:
    """Train a Crammer-Singer machine on the kept vectors alone."""
    machine, kernel = pruned.machine, pruned.machine.expansion.kernel
    if kernel.name not in KERNELS:
        raise mismatch(path, "an rbf or linear kernel for --refit msvm", kernel.name)
    vectors = replace(
        LabelledFrames.empty_for(pruned),
        source=f"{path}: the kept vectors",
        frames=machine.expansion.vectors,
        columns=_machine_columns(pruned)[machine.owners()],
    )
    options = replace(
        options,
        machine="crammer-singer",
        kernel=kernel.name,
        gamma=options.gamma or kernel.gamma,
        beta=options.beta or (machine.beta if isinstance(machine, PrototypeMachine) else None),
        calibration="none",
        frames_per_class=None,
        standardise=False,
    )
    refitted = train_model(vectors, options, report_classes=False)
    if lost := sorted(set(refitted.untrained_classes) - set(pruned.untrained_classes)):
        log.warning("%d classes have no vector left, and will score below all others", len(lost))
    return replace(
        pruned, machine=refitted.machine, scoring=refitted.scoring, priors=refitted.priors
    )


def _recalibrate(
    model: AcousticModel, data: LabelledFrames, options: TrainingOptions
) -> AcousticModel:
    """A one-vs-one machine keeps its sigmoids."""
    machine, columns = model.machine, _machine_columns(model)
    rows = spread_evenly(data.columns, options.frames_per_class, np.random.default_rng(0))
    rows = rows[np.isin(data.columns[rows], columns)][:: 1 + len(rows) // _CALIBRATION_FRAMES]
    if isinstance(machine, PairwiseMachine) or not len(rows):
        return model
    packed = pack(machine.expansion, False, model.normalisation)
    outputs = np.vstack([*margin_blocks(packed, data.frames[rows], options.threads, np.float32)])
    owners = (data.columns[rows, None] == columns).argmax(axis=1)
    fit = calibrate(machine.expansion, machine.labels, machine.type, outputs, owners, machine.beta)
    return replace(model, machine=fit.machine, scoring=fit.scoring)


def _refit_kmce(
    source: AcousticModel,
    kept: np.ndarray,
    wanted: Compression,
    options: TrainingOptions,
    data: LabelledFrames,
    valid: LabelledFrames | None,
    checkpoint_path: str | None,
) -> AcousticModel:
    require_two_classes(data)
    report_rare_classes(data)
    expansion, scaling = source.machine.expansion.keeping(kept), source.normalisation
    rbf = expansion.kernel.name == "rbf"
    weights_fit = rbf and isinstance(source.machine, PrototypeMachine)
    as_published = wanted.size is None or (weights_fit and len(data.frames) < FEW_FRAMES)
    largest = wanted.start == "largest" if wanted.start else as_published
    if not rbf and not largest:
        scaling = standardisation(data.frames)
    weights, gamma = None, expansion.kernel.gamma
    if largest and weights_fit:
        weights = np.zeros((len(expansion.vectors), len(source.classes)))
        weights[:, _machine_columns(source)] = expansion.matrix()
    else:  # few prototypes of a wide kernel are too alike to learn from
        variance = scaling.apply(data.frames[:: 1 + len(data.frames) // FEW_FRAMES]).var(axis=0)
        gamma = max(gamma if rbf else 0, float(f"{UNBIASED_SHARPNESS / (variance.sum() or 1):.2g}"))
    options = replace(options, prototypes=replace(options.prototypes, size=int(kept.sum())))
    machine, scoring = train_prototypes(
        *(data, valid, scaling, Kernel("rbf", options.gamma or gamma), options, checkpoint_path),
        start=(expansion.vectors, weights) if largest else None,
    )
    priors = class_shares(data, options.frames_per_class)
    return replace(source, machine=machine, scoring=scoring, normalisation=scaling, priors=priors)


def _with_decoder_weights_of(
    source: AcousticModel, model: AcousticModel, data: LabelledFrames
) -> AcousticModel:
    """A tuned penalty and grammar scale keep their size against the range of the scores."""
    if (source.penalty, source.grammar_scale) == (0, 1):
        return model
    frames = data.frames[:: 1 + len(data.frames) // _PROBE_FRAMES]
    before, after = (
        score_spread(Scorer(m, m.scoring).score(frames, guarded=False).values)
        for m in (source, model)
    )
    ratio = after / before if before and after else 1
    penalty, scale = (float(f"{ratio * x:.2g}") for x in (source.penalty, source.grammar_scale))
    log.info("the scores' range calls for -p %g -s %g, which tune can better", penalty, scale)
    return replace(model, penalty=penalty, grammar_scale=scale)
