"""Train a whole acoustic model of prototypes on a learnt projection of spliced frames."""

import logging
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.prototypes import PrototypeMachine
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.priors import corrected_for
from svmhtk.corpus.augmentation import stretched
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.errors import Parameter
from svmhtk.limits import require_within_limit
from svmhtk.runtime.resources import MapFunction
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.calibration import HeldOutOutputs, calibrate
from svmhtk.training.data_checks import require_two_classes
from svmhtk.training.descent.prototypes.epochs import Phase, run_epochs
from svmhtk.training.descent.prototypes.projection_descent import ProjectionObjective
from svmhtk.training.descent.splicing import SplicedFrames, for_raw_features
from svmhtk.training.options import TrainingOptions
from svmhtk.training.sampling import spread_evenly

log = logging.getLogger(__name__)

_UNIT_KERNEL = Kernel("rbf", gamma=0.5)  # that of ``KernelLayer``
_SHARPNESS = 1.0  # gamma times the total variance, at the start
_PATIENCE_FRAMES = 300_000  # that may pass with no gain
_FEW_FRAMES = 15_000  # of an epoch
_FINAL_TIMES_TRIAL = 2
_MOST_EPOCHS = 200
_LEAST_FRAMES_SEEN = 600_000
_LEAST_FRAMES_PER_PROTOTYPE = 20
_NOISE = 0.5
_AMPLE_SIZE = 1000  # fewer prototypes under-fit, so they get less noise and more epochs


@dataclass(frozen=True, kw_only=True)
class Splicing:
    """The frames that a model sees around the present one, and how far they are reduced."""

    offsets: tuple[int, ...]
    dimension: int  # at most


class FirstTraining(NamedTuple):
    """How far training came without the held-out utterances, and its outputs on them."""

    parameters: Arrays
    epochs: int
    held_out: HeldOutOutputs


class SplicedTrainer:
    """One training on an aligned corpus and its altered copies: ``trial``, and then ``finished``.

    The trial runs at full rates for as long as the loss on the ``held_out`` utterances falls. The
    final model goes on from there with all the utterances, while the rates fall to zero.
    """

    def __init__(
        self,
        aligned: AlignedCorpus,
        standardising: np.ndarray,
        *,
        held_out: np.ndarray,
        splicing: Splicing,
        options: TrainingOptions,
        map_blocks: MapFunction,
    ) -> None:
        counts, _ = aligned.alignment.counts
        require_two_classes(aligned.classes, counts, "the list")
        self._aligned, self._resources = aligned, aligned.corpus.resources
        self._standardising, self._offsets = standardising, splicing.offsets
        self._options = options
        self._columns = np.flatnonzero(counts)  # of the classes that have frames
        self._rng = np.random.default_rng(options.seed)

        key = digest(
            aligned.corpus.store.key, aligned.alignment.utterances, standardising, splicing
        )
        frames, is_held_out, is_copy = self._spliced(key, held_out)
        self._unseen = frames.subset(is_held_out & ~is_copy if len(held_out) else ~is_copy)
        dimension = min(splicing.dimension, frames.dimension)
        objective = partial(
            ProjectionObjective,
            valid=self._unseen,
            data_digest=key,
            dimension=dimension,
            deviation=math.sqrt(_SHARPNESS / (_UNIT_KERNEL.gamma * dimension)),
            map_blocks=map_blocks,
        )
        self._on_part = objective(frames.subset(~is_held_out))
        self._on_all = objective(frames)
        self._epoch_rows = spread_evenly(frames.labels, options.frames_per_class, self._rng)

    def trial(self) -> FirstTraining:
        """Train from the start, without the held-out utterances."""
        given, objective = self._options.prototypes, self._on_part
        start = self._start(objective)
        most_epochs = math.ceil((given.epochs or _MOST_EPOCHS) / 2)
        patience = math.ceil(_PATIENCE_FRAMES / len(self._epoch_rows))
        if self._is_tiny:
            phase = self._phase(epochs=min(most_epochs, patience))
        else:
            phase = self._phase(epochs=most_epochs, patience=patience)
        parameters, _, epochs = run_epochs(
            objective, start, phase, self._resources, keep_best=bool(phase.patience)
        )
        log.info("the first model is that of epoch %d", epochs)
        outputs = objective.outputs(parameters, self._unseen)
        return FirstTraining(parameters, epochs, HeldOutOutputs(outputs, self._unseen.labels))

    def finished(self, trial: FirstTraining) -> Arrays:
        """Return the final parameters."""
        plenty = min(_LEAST_FRAMES_SEEN // len(self._epoch_rows), _MOST_EPOCHS)
        after_trial = round(_FINAL_TIMES_TRIAL * trial.epochs / self._size_share ** (1 / 3))
        epochs = self._options.prototypes.epochs or max(after_trial, plenty, 1)
        log.info("%d epochs on all %d frames", epochs, len(self._on_all.labels))
        phase = replace(self._phase(epochs=epochs), seed=self._options.seed + 1)
        start = self._start(self._on_all) if self._is_tiny else trial.parameters
        return run_epochs(self._on_all, start, phase, self._resources, keep_best=False).parameters

    @property
    def _is_tiny(self) -> bool:
        """Whether the held-out loss is no guide, and a second training from the start is cheap."""
        return len(self._epoch_rows) < _FEW_FRAMES

    @property
    def _size_share(self) -> float:
        """How much of an ample machine the user has asked for."""
        return min(1, self._options.prototypes.size / _AMPLE_SIZE)

    def _start(self, objective: ProjectionObjective) -> Arrays:
        most = max(len(self._columns), len(self._epoch_rows) // _LEAST_FRAMES_PER_PROTOTYPE)
        size = min(self._options.prototypes.size, most)
        require_within_limit(size, "prototypes", Parameter("size"))
        log.info("%d prototypes on %d frames", size, len(objective.labels))
        rows = spread_evenly(objective.labels, self._options.frames_per_class, self._rng)
        return objective.start(rows, size, self._rng, classes=len(self._columns))

    def _phase(self, *, epochs: int, patience: int | None = None) -> Phase:
        noise = self._options.prototypes.noise
        return Phase(
            epochs=epochs,
            patience=patience,
            noise=_NOISE * math.sqrt(self._size_share) if noise is None else noise,
            frames_per_class=self._options.frames_per_class,
            seed=self._options.seed,
        )

    def model(self, parameters: Arrays, held_out: HeldOutOutputs) -> ExpansionModel:
        """Build the model of the trial's parameters or the final ones."""
        aligned, columns = self._aligned, self._columns
        expansion = Expansion.from_matrix(
            _UNIT_KERNEL, parameters["prototypes"], parameters["weights"]
        )
        machine, scoring = calibrate(
            PrototypeMachine(expansion=expansion, class_labels=tuple((columns + 1).tolist())),
            held_out,
        )
        epoch_columns = columns[self._on_all.labels[self._epoch_rows]]
        priors = np.bincount(epoch_columns, minlength=len(aligned.classes)) / len(epoch_columns)
        parts = for_raw_features(parameters["projection"], self._offsets, self._standardising)
        return aligned.model(*parts, machine, corrected_for(priors, scoring), priors)

    def _spliced(
        self, key: str, held_out: np.ndarray
    ) -> tuple[SplicedFrames, np.ndarray, np.ndarray]:
        """Return all the frames, which of them are held out, and which are of copies."""
        corpus, alignment, offsets = self._aligned.corpus, self._aligned.alignment, self._offsets
        store = corpus.store
        recordings = store.recordings_of(alignment.utterances)
        lengths = np.diff(store.starts)[recordings]
        recordings, lengths = recordings[lengths > 0], lengths[lengths > 0]
        view = FeatureView.by_utterance(store).followed_by(self._standardising)
        padding = ((-min(offsets), max(offsets)), (0, 0))
        parts = (np.pad(view.recording(number), padding, "edge") for number in recordings)
        padded = corpus.work.kept_rows(f"padded-{key}", parts, "float32", (store.dimension,))

        utterances, versions = np.divmod(recordings, store.versions)
        labels = [
            stretched(np.searchsorted(self._columns, alignment.of(number)), length).astype(np.int16)
            for number, length in zip(utterances, lengths, strict=True)
        ]
        marks = np.repeat([np.isin(utterances, held_out), versions > 0], lengths, axis=1)
        return SplicedFrames.of(padded.rows, labels, offsets), marks[0], marks[1]
