"""Teach a few prototypes to give a large model's posteriors, with no labels and even no data.

An SVM's support vectors are frames of its training data, so altered copies of them stand in for
speech. The student learns a linear metric with its prototypes.
"""

import logging
import math
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.packing import single_precision_suffices
from svmhtk.acoustic.machines.prototypes import PrototypeMachine
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.posteriors.options import MARGIN_METHODS
from svmhtk.errors import Parameter, mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.word_weights import NETWORK_KINDS, ChosenWeights
from svmhtk.interop.hvite import network_for_hvite
from svmhtk.limits import require_within_limit
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.descent.prototypes.epochs import Phase, run_epochs
from svmhtk.training.descent.prototypes.kernel_layer import KernelLayer
from svmhtk.training.descent.prototypes.soft_targets import SoftTargetObjective, softened
from svmhtk.training.descent.splicing import SplicedFrames, for_raw_features
from svmhtk.training.distillation_plan import DistillationPlan
from svmhtk.training.sampling import standardisation, thinned
from svmhtk.training.transfer_set import altered_copies

log = logging.getLogger(__name__)

_UNIT_KERNEL = Kernel("rbf", gamma=0.5)  # that of ``KernelLayer``
_SHARPNESS = 2.5  # gamma times the total variance, at the start
_MOST_DIMENSIONS = 64
_HELD_OUT_SHARE = 0.03
_TEST_FRAMES = 4000
_POOR_AGREEMENT = 0.6
_LOG_POSTERIOR_ERROR = 1e-2  # that float32 may cost, which is far below the student's own


def distil(
    source: ExpansionModel,
    plan: DistillationPlan,
    resources: Resources,
    *,
    name: str,
    seed: int = 0,
    speech: np.ndarray | None = None,
) -> ExpansionModel:
    """Return the student of ``source``, which messages call ``name``.

    ``speech`` has any frames that it may also learn from, after the source's projection.
    """
    expansion = source.machine.expansion
    if expansion.kernel.name == "linear":
        raise mismatch(name, "a kernel to approximate", "a linear one, which is quicker already")
    require_within_limit(plan.size, "prototypes", Parameter("size"))
    vectors = source.normalisation.invert(expansion.vectors)
    if not source.machine.vectors_are_frames:
        vectors = vectors[:0]
        if speech is None or len(speech) < plan.size:
            found = "learnt prototypes, which are not like speech (give some with -S)"
            raise mismatch(name, f"support vectors, or {plan.size} frames to learn from", found)
    scaling = standardisation(vectors if len(vectors) or speech is None else speech)
    frames, unseen = _transfer_set(vectors, speech, scaling, plan, np.random.default_rng(seed))

    log.info("labelling %d frames with the source's posteriors", len(frames))
    scorer = source.scorer(source.posterior_options(), name).without_guard()

    def posteriors_of(part: np.ndarray) -> np.ndarray:
        logs = scorer.score(scaling.invert(part), name, resources=resources).values
        return softened(logs[:, source.machine_columns])

    targets = np.vstack(list(map(posteriors_of, np.array_split(frames, 1 + len(frames) // 30_000))))
    log.info("%d prototypes learn them, in place of %d vectors", plan.size, len(expansion.vectors))
    parameters = _learnt(frames, targets, plan, seed, resources)
    outputs = KernelLayer(parameters).outputs(unseen @ parameters["projection"])
    what = "altered support vectors" if speech is None else "frames of the speech"
    _report_agreement(posteriors_of(unseen), softened(outputs), what)
    return _student(source, parameters, scaling)


def _transfer_set(
    vectors: np.ndarray,
    speech: np.ndarray | None,
    scaling: Normalisation,
    plan: DistillationPlan,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return standardised frames to learn from, and others that owe nothing to those.

    Speech makes up to half of the first, and then its last stretch is the second.
    """
    points = scaling.apply(vectors).astype(np.float32)
    if speech is None:
        held_out = rng.permutation(len(points))[: math.ceil(_HELD_OUT_SHARE * len(points))]
        unseen = altered_copies(points[held_out], _TEST_FRAMES, rng)
        points = np.delete(points, held_out, axis=0) if len(points) > 1 else points
        return altered_copies(points, plan.frames, rng), unseen
    last = len(speech) - math.ceil(_HELD_OUT_SHARE * len(speech))
    real, unseen = (
        scaling.apply(thinned(part, most)).astype(np.float32)
        for part, most in ((speech[:last], plan.frames // 2), (speech[last:], _TEST_FRAMES))
    )
    copies = altered_copies(np.vstack([points, real]), plan.frames - len(real), rng)
    return np.vstack([real, copies]), unseen


def _learnt(
    frames: np.ndarray, targets: np.ndarray, plan: DistillationPlan, seed: int, resources: Resources
) -> Arrays:
    labelled = SplicedFrames.of(frames, [targets.argmax(axis=1)], offsets=(0,))
    dimension = min(labelled.dimension, _MOST_DIMENSIONS)
    with resources.thread_map() as map_blocks:
        objective = SoftTargetObjective(
            labelled,
            targets,
            dimension=dimension,
            deviation=math.sqrt(_SHARPNESS / (_UNIT_KERNEL.gamma * dimension)),
            map_blocks=map_blocks,
            valid=labelled,
            data_digest=digest(frames, targets),
        )
        rows, rng = np.arange(len(frames)), np.random.default_rng(seed)
        start = objective.start(rows, plan.size, rng, classes=targets.shape[1])
        phase = Phase(epochs=plan.epochs, prototype_rate=0.07, seed=seed)
        return run_epochs(objective, start, phase, resources, keep_best=False).parameters


def _report_agreement(soft_p: np.ndarray, soft_q: np.ndarray, what: str) -> None:
    p, q = (soft**2 / (soft**2).sum(axis=1, keepdims=True) for soft in (soft_p, soft_q))
    agreement = np.mean(p.argmax(axis=1) == q.argmax(axis=1))
    divergence = np.mean((p * np.log(p / q)).sum(axis=1))
    figures = (
        f"on {len(p)} {what} that it was not trained on, the new model has the source's best class "
        f"in {agreement:.1%}, and a Kullback-Leibler divergence of {divergence:.3f} nats"
    )
    if agreement < _POOR_AGREEMENT:
        log.warning("%s; that is poor, so give a larger --size, or speech with -S", figures)
    else:
        log.info("%s", figures)


def _student(source: ExpansionModel, parameters: Arrays, scaling: Normalisation) -> ExpansionModel:
    """Put the learnt machine in the source's place, and keep all its decoder settings."""
    standardising = np.column_stack([np.diag(scaling.gain), -scaling.origin * scaling.gain])
    projection, centring = for_raw_features(parameters["projection"], (0,), standardising)
    if earlier := source.projection:
        projection = Projection(earlier.offsets, earlier.matrix @ projection.matrix)
    expansion = Expansion.from_matrix(_UNIT_KERNEL, parameters["prototypes"], parameters["weights"])
    machine = PrototypeMachine(
        expansion=expansion,
        class_labels=source.machine.class_labels,
        single_precision=single_precision_suffices(expansion, _LOG_POSTERIOR_ERROR),
    )
    scoring = replace(source.scoring, method="softmax", softmax_scale=1.0)
    student = replace(
        source, projection=projection, normalisation=centring, machine=machine, scoring=scoring
    )
    if source.scoring.method in MARGIN_METHODS:  # whose scale is not that of its posteriors
        return replace(student, scoring=scoring.unweighted()).with_weights_scaled_from(source)
    scorer = source.scorer()
    for kind in (*NETWORK_KINDS, network_for_hvite(source)):
        student = student.with_weights(kind, ChosenWeights(*scorer.word_weights(kind)))
    return student
