"""Train a whole acoustic model of prototypes on a learnt projection of spliced frames."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.machines.prototypes import PrototypeMachine
from svmhtk.acoustic.model import AcousticModel
from svmhtk.corpus.augmentation import Copies, stretched
from svmhtk.limits import require_within_limit
from svmhtk.runtime.resources import MapFunction
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.calibration import HeldOutOutputs, calibrate
from svmhtk.training.checkpoint import Checkpoint
from svmhtk.training.data_checks import require_two_classes
from svmhtk.training.options import TrainingOptions
from svmhtk.training.prototypes.adam import Phase, descend
from svmhtk.training.prototypes.kernel_layer import NamedArrays
from svmhtk.training.prototypes.projection_descent import ProjectionObjective
from svmhtk.training.prototypes.spliced_frames import NO_LABEL, SplicedFrames
from svmhtk.training.sampling import spread_evenly, standardisation

log = logging.getLogger(__name__)

_UNIT_KERNEL = Kernel("rbf", gamma=0.5)  # that of ``KernelLayer``
_SHARPNESS = 1.0  # gamma times the total variance, at the start
_LEAST_EPOCHS = 40
_MOST_EPOCHS = 200
_LEAST_FRAMES_SEEN = 600_000
_LEAST_FRAMES_PER_PROTOTYPE = 20
_NOISE = 0.5


@dataclass(frozen=True, kw_only=True)
class Splicing:
    """The frames that a model sees around the present one, and how far they are reduced."""

    offsets: tuple[int, ...]
    dimension: int  # at most


class SplicedTrainer:
    """One training on an aligned corpus and its altered copies: ``train``, then ``model``."""

    def __init__(
        self,
        corpus: AlignedCorpus,
        copies: Copies,
        *,
        splicing: Splicing,
        options: TrainingOptions,
        map_blocks: MapFunction,
    ) -> None:
        self._data = corpus.pooled()
        require_two_classes(self._data)
        self._options = options
        self._offsets = splicing.offsets
        self._scaling = standardisation(self._data.frames)
        self._columns = np.unique(self._data.columns)  # of the classes that have frames
        self._label_of_column = np.full(len(self._data.classes), NO_LABEL, np.int32)
        self._label_of_column[self._columns] = range(len(self._columns))

        frames = self._spliced(corpus, copies)
        dimension = min(splicing.dimension, frames.dimension)
        deviation = math.sqrt(_SHARPNESS / (_UNIT_KERNEL.gamma * dimension))
        self._objective = ProjectionObjective(
            frames, dimension=dimension, deviation=deviation, map_blocks=map_blocks
        )
        self._rng = np.random.default_rng(options.seed)
        self._epoch_rows = spread_evenly(frames.labels, options.frames_per_class, self._rng)

    def train(self, checkpoint: Checkpoint | None, *, epoch_share: float) -> NamedArrays:
        """Return the parameters after ``epoch_share`` of the epochs that a final model gets."""
        given = self._options.prototypes
        epoch_frames = len(self._epoch_rows)
        size = min(given.size, max(len(self._columns), epoch_frames // _LEAST_FRAMES_PER_PROTOTYPE))
        require_within_limit(size, "prototypes", "--size")
        epochs = given.epochs or min(
            max(_LEAST_FRAMES_SEEN // epoch_frames, _LEAST_EPOCHS), _MOST_EPOCHS
        )
        phase = Phase(
            epochs=math.ceil(epoch_share * epochs),
            batch_size=512,
            weight_rate=0.5,
            prototype_rate=0.02,
            noise=_NOISE if given.noise is None else given.noise,
            frames_per_class=self._options.frames_per_class,
            seed=self._options.seed,
        )
        log.info(
            "%d prototypes on %d frames, in %d epochs",
            size,
            len(self._objective.labels),
            phase.epochs,
        )
        start = self._objective.start(self._epoch_rows, size, self._rng)
        return descend(self._objective, start, phase, checkpoint, keep_best=False).parameters

    def outputs_on(self, parameters: NamedArrays, corpus: AlignedCorpus) -> HeldOutOutputs:
        """Return the outputs on other utterances, with a column for every class of the corpus."""
        frames = self._spliced(corpus, copies={})
        outputs = np.zeros((len(frames.labels), len(self._data.classes)), np.float32)
        outputs[:, self._columns] = self._objective.outputs(parameters, frames)
        return HeldOutOutputs(outputs, labels=self._columns[frames.labels])

    def model(self, parameters: NamedArrays, held_out: HeldOutOutputs) -> AcousticModel:
        """Build the model, calibrated on what ``outputs_on`` gave here or in a like training."""
        data, columns = self._data, self._columns
        labels = self._label_of_column[held_out.labels]
        known = labels != NO_LABEL
        expansion = Expansion.from_matrix(
            _UNIT_KERNEL, parameters["prototypes"], parameters["weights"]
        )
        machine, scoring = calibrate(
            PrototypeMachine(expansion=expansion, class_labels=data.labels_of(columns)),
            HeldOutOutputs(held_out.outputs[known][:, columns], labels[known]),
        )
        epoch_columns = columns[self._objective.labels[self._epoch_rows]]
        counts = np.bincount(epoch_columns, minlength=len(data.classes))
        projection, centring = self._objective.for_raw_features(parameters, self._scaling)
        return AcousticModel(
            classes=data.classes,
            class_labels=data.class_labels,
            front_end=data.front_end,
            frame_period=data.frame_period,
            projection=projection,
            normalisation=centring,
            machine=machine,
            scoring=scoring,
            priors=counts / counts.sum(),
            topology=data.topology,
        )

    def _spliced(self, corpus: AlignedCorpus, copies: Copies) -> SplicedFrames:
        versions = []
        for utterance, columns, _ in corpus.alignments:
            for frames in [utterance.features.frames, *copies.get(utterance.entry, ())]:
                versions.append((frames, self._label_of_column[stretched(columns, len(frames))]))
        return SplicedFrames.of(versions, self._scaling, self._offsets)
