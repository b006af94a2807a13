"""Learn a few prototypes and their weights: by cross-entropy, then by KMCE."""

import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.errors import mismatch
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.limits import require_within_limit
from svmhtk.training.calibration import Calibrated, calibrate
from svmhtk.training.checkpoint import open_checkpoint
from svmhtk.training.options import TrainingOptions
from svmhtk.training.prototypes.adam import Descent, Outcome, Phase
from svmhtk.training.sampling import Frames, LabelledFrames, spread_evenly

log = logging.getLogger(__name__)

FEW_FRAMES = 20_000  # so few that none can be spared, and that training is quick
_HELD_OUT_SHARES, _WANTED_HELD_OUT = (0.05, 0.2), 4000
_LEAST_FRAMES_SEEN, _MOST_EPOCHS = 600_000, 600
_LEAST_EPOCHS, _LEAST_KMCE_EPOCHS = 100, 8
_SPEECH_NOISE, _TABLE_NOISE = 0.5, 0.2
_ALPHAS = (60.0, 30.0, 120.0)  # for the margins of an SVM
_AMPLE_STEPS, _SETTLED_POINTS = 1800, 2.0


def train_prototypes(
    data: LabelledFrames,
    valid: LabelledFrames | None,
    scaling: Normalisation,
    kernel: Kernel,
    options: TrainingOptions,
    checkpoint_path: str | None = None,
    start: tuple[np.ndarray, np.ndarray | None] | None = None,
) -> Calibrated:
    """``start`` has scaled vectors, and may have their (vectors, all classes) weights.

    Without it, the prototypes start at random frames.
    """
    started, rng = time.perf_counter(), np.random.default_rng(options.seed)
    columns = np.unique(data.columns)
    centre = scaling.apply(data.frames.mean(axis=0, dtype=float))
    stretch = math.sqrt(2 * kernel.gamma)
    to_kernel = replace(scaling, gain=scaling.gain * stretch)
    to_kernel = replace(to_kernel, offset=(scaling.offset - centre) * stretch)
    everything = Frames.of(data, to_kernel, columns)
    if valid:
        training, unseen = everything, Frames.of(valid, to_kernel, columns)
    else:
        training, unseen = _hold_out(everything, data, options.frames_per_class, rng)

    vectors, weights = start or (None, None)
    if vectors is None:
        rows = spread_evenly(everything.owners, options.frames_per_class, rng)
        if len(rows) < (size := options.prototypes.size):
            log.warning("%d frames give only as many prototypes, not %d", len(rows), size)
        positions = everything.values[rng.permutation(rows)[:size]]
    else:
        positions = (vectors - centre) * stretch
    require_within_limit(len(positions), "prototypes", "--size")
    first = np.zeros((len(positions), len(columns))) if weights is None else weights[:, columns]
    state = np.hstack([positions, first], dtype=np.float32)
    log.info(
        "%d prototypes on %d frames in %d classes, with %d for validation: %s",
        len(state), len(training.owners), len(columns), len(unseen.owners), kernel,
    )  # fmt: skip

    with (
        threadpool_limits(1),
        ThreadPoolExecutor(options.threads) as pool,
        open_checkpoint(checkpoint_path) as checkpoint,
    ):
        mapper = pool.map if options.threads > 1 else map
        descent = Descent(training, unseen, mapper, checkpoint)
        trained, phases = _run_phases(descent, state, options, data.utterances is not None)
        outputs = descent.evaluator(trained).outputs(unseen.values)
        if not valid and len(data.frames) < FEW_FRAMES:
            log.info("training again, on the frames for validation too")
            descent, trained = Descent(everything, unseen, mapper, checkpoint), state
            for phase in phases:
                trained = descent.run(trained, phase, keep_best=False).state
    positions, learnt = np.hsplit(trained, [len(centre)])
    expansion = Expansion.from_matrix(kernel, (positions / stretch + centre).astype("f"), learnt)
    log.info("%d prototypes, in %.1f s", len(trained), time.perf_counter() - started)
    labels = tuple(data.labels[column] for column in columns)
    return calibrate(expansion, labels, "prototypes", outputs, unseen.owners)


def _run_phases(
    descent: Descent, state: np.ndarray, options: TrainingOptions, speech: bool
) -> tuple[np.ndarray, list[Phase]]:
    """Return the best state, and the phases that led to it."""
    given, most = options.prototypes, options.frames_per_class
    epoch_frames = int(np.minimum(np.bincount(descent.training.owners), most or np.inf).sum())
    plenty = min(_MOST_EPOCHS, -(-_LEAST_FRAMES_SEEN // epoch_frames))
    noise = (_SPEECH_NOISE if speech else _TABLE_NOISE) if given.noise is None else given.noise
    common = Phase(None, plenty, 256, 0.03, 0.03, noise, most, options.seed)
    has_weights, phases = bool(state[:, descent.dimension :].any()), []

    def keep(phase: Phase, outcome: Outcome) -> np.ndarray:
        message = "%s: %.2f%% in validation, after epoch %d of %d"
        log.info(message, phase, outcome.accuracy, outcome.epoch, phase.epochs)
        phases.extend([phase] if outcome.epoch else [])
        return outcome.state

    epochs = (
        (0 if has_weights else max(plenty, _LEAST_EPOCHS)) if given.epochs is None else given.epochs
    )
    if not epochs and not has_weights:
        raise mismatch("--epochs", "at least 1, since KMCE needs weights to start from", 0)
    if epochs:
        phase = replace(common, epochs=epochs, batch_frames=512, weight_rate=0.5)
        phase = replace(phase, prototype_rate=0 if given.fixed else 0.02)
        state = keep(phase, descent.run(state, phase))
    if given.kmce_epochs == 0:
        return state, phases

    # The Gram term costs as much as one frame for each prototype.
    kmce = replace(
        common,
        epochs=given.kmce_epochs or max(plenty, _LEAST_KMCE_EPOCHS),
        batch_frames=max(common.batch_frames, len(state)),
    )
    if epochs:  # these margins are far narrower than an SVM's, and the state needs only a nudge
        measures = descent.evaluator(state).measures(descent.valid.values, descent.valid.owners)
        alpha = float(f"{3 / max(np.median(np.abs(measures)), 1e-6):.2g}")
        trials = [replace(kmce, alpha=given.alpha or alpha, weight_rate=0.05, prototype_rate=0.002)]
    else:  # pruning leaves many samples so wrong that a steep loss would give up on them
        alphas = [given.alpha] if given.alpha else _ALPHAS
        trials = [replace(kmce, alpha=alpha, first_alpha_share=0.15) for alpha in alphas]
    outcomes = {phase: descent.run(state, phase) for phase in trials}
    # Many prototypes on few frames get few steps. Trials that end far apart had too few.
    accuracies = {phase: outcome.accuracy for phase, outcome in outcomes.items()}
    enough = _AMPLE_STEPS // max(1, epoch_frames // kmce.batch_frames)
    unsettled = np.ptp(list(accuracies.values())) > _SETTLED_POINTS
    if unsettled and not given.kmce_epochs and enough > kmce.epochs:
        longer = replace(max(accuracies, key=accuracies.__getitem__), epochs=enough)
        outcomes[longer] = descent.run(state, longer)
    return keep(*max(outcomes.items(), key=lambda trial: trial[1].accuracy)), phases


def _hold_out(
    frames: Frames, data: LabelledFrames, most: int | None, rng: np.random.Generator
) -> tuple[Frames, Frames]:
    """Whole utterances. Their frames are thinned to the class shares of an epoch."""
    groups = np.arange(len(data.frames)) if data.utterances is None else data.utterances
    if not (last := int(groups.max())):
        raise mismatch(data.source, "two utterances, to hold one out for validation", "one")
    share = float(np.clip(_WANTED_HELD_OUT / len(groups), *_HELD_OUT_SHARES))
    held_out = (rng.permutation(last + 1) <= share * last)[groups]
    # A class that would vanish from training stays in it.
    held_out &= np.isin(frames.owners, frames.owners[~held_out])
    rows = np.flatnonzero(held_out if held_out.any() else ~held_out)
    rows = rows[spread_evenly(frames.owners[rows], most and math.ceil(most * share), rng)]
    training, unseen = (Frames(frames.values[r], frames.owners[r]) for r in (~held_out, rows))
    return training, unseen
