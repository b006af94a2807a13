"""The most accurate way that we know from a first alignment to a recogniser."""

import logging
import math
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.acoustic.model import AcousticModel
from svmhtk.corpus.augmentation import altered_copies, stretched
from svmhtk.formats.script import Entry
from svmhtk.frontend.reader import FeatureReader
from svmhtk.limits import require_within_limit
from svmhtk.recognition.aligner import Aligner, Alignment
from svmhtk.training.calibration import calibrate
from svmhtk.training.checkpoint import Checkpoint, open_checkpoint
from svmhtk.training.options import TrainingOptions
from svmhtk.training.prototypes.adam import Phase
from svmhtk.training.prototypes.kernel_layer import Mapper
from svmhtk.training.prototypes.projection_descent import MetricDescent, SplicedFrames
from svmhtk.training.sampling import spread_evenly, standardisation
from svmhtk.training.trainer import report_rare_classes, require_two_classes
from svmhtk.training.tuning.held_out import hold_out, tune_on_held_out

log = logging.getLogger(__name__)

USUAL_INGREDIENTS = ("splicing", "speed", "realignment")  # "noise" is the other one
FRAMES_PER_CLASS = 3000  # of an epoch
_OFFSETS, _DIMENSION = tuple(range(-12, 13, 3)), 48
_SHARPNESS = 1.0  # gamma times the total variance, at the start
_EPOCHS, _LEAST_FRAMES_SEEN, _MOST_EPOCHS = 40, 600_000, 200
_FRAMES_PER_PROTOTYPE = 20  # at least
_NOISE = 0.5
_ROUND_SHARES = (0.25, 0.5)  # of the last round's epochs


def train_best(
    alignments: list[Alignment],
    aligner: Aligner,
    reader: FeatureReader,
    ingredients: Collection[str],
    options: TrainingOptions,
    checkpoint_path: str | None,
) -> tuple[AcousticModel, list[Alignment]]:
    """Return the model, and the alignment that it was trained on."""
    spoken = [alignment.utterance for alignment in alignments]
    held_out = [spoken[number] for number in sorted(hold_out(spoken, options.seed))]
    unseen = {id(utterance) for utterance in held_out}
    recorded = [utterance.entry for utterance in spoken if utterance.features.sample_period]
    if (kinds := {"speed", "noise"} & set(ingredients)) and not recorded:
        log.info("stored features cannot be sped up or given noise: audio trains a better model")
    with (
        threadpool_limits(1),
        ThreadPoolExecutor(options.threads) as pool,
        open_checkpoint(checkpoint_path) as checkpoint,
    ):
        copies = altered_copies(recorded, reader, kinds, options.seed, options.threads)
        offsets = _OFFSETS if "splicing" in ingredients else (0,)
        mapper = pool.map if options.threads > 1 else map
        trainer = _Trainer(aligner, copies, offsets, options, mapper, checkpoint)
        for share in _ROUND_SHARES["realignment" not in ingredients :]:
            log.info("training with %d utterances held out", len(held_out))
            kept = [a for a in alignments if id(a.utterance) not in unseen]
            valid = [a for a in alignments if id(a.utterance) in unseen]
            model, evidence = trainer.train(kept, share, valid or kept)
            if "realignment" in ingredients:
                log.info("realigning")
                alignments = aligner.align_with(model, alignments)
        tuned = tune_on_held_out(model, held_out, spoken, aligner.lexicon, options.threads)
        log.info("training on all utterances")
        report_rare_classes(aligner.pool(alignments))
        model, _ = trainer.train(alignments, 1, evidence)
    scoring = replace(tuned.scoring, softmax_scale=model.scoring.softmax_scale)
    return replace(model, scoring=scoring, penalty=tuned.penalty), alignments


@dataclass(frozen=True)
class _Evidence:
    """For calibration: a machine's outputs on frames that it was not trained on."""

    outputs: np.ndarray  # (n, all classes)
    columns: np.ndarray  # (n,) the true ones


@dataclass(frozen=True)
class _Trainer:
    aligner: Aligner
    copies: dict[Entry, list[np.ndarray]]
    offsets: tuple[int, ...]
    options: TrainingOptions
    mapper: Mapper
    checkpoint: Checkpoint | None

    def train(
        self, alignments: Sequence[Alignment], share: float, valid: Sequence[Alignment] | _Evidence
    ) -> tuple[AcousticModel, _Evidence]:
        """``valid`` has utterances to calibrate on, or else a like machine's evidence."""
        given, most = self.options.prototypes, self.options.frames_per_class
        require_two_classes(data := self.aligner.pool(alignments))
        scaling, columns = standardisation(data.frames), np.unique(data.columns)
        owner_of = np.full(len(data.classes), -1, np.int32)
        owner_of[columns] = range(len(columns))

        def with_copies(
            some: Sequence[Alignment], copies: dict[Entry, list[np.ndarray]]
        ) -> SplicedFrames:
            versions = [
                (frames, owner_of[stretched(a.columns, len(frames))])
                for a in some
                for frames in (a.utterance.features.frames, *copies.get(a.utterance.entry, ()))
            ]
            return SplicedFrames.of(versions, scaling, self.offsets)

        frames, rng = with_copies(alignments, self.copies), np.random.default_rng(self.options.seed)
        epoch = spread_evenly(frames.owners, most, rng)
        size = min(given.size, max(len(columns), len(epoch) // _FRAMES_PER_PROTOTYPE))
        require_within_limit(size, "prototypes", "--size")
        epochs = given.epochs or np.clip(_LEAST_FRAMES_SEEN // len(epoch), _EPOCHS, _MOST_EPOCHS)
        noise = _NOISE if given.noise is None else given.noise
        phase = Phase(
            None, math.ceil(share * epochs), 512, 0.5, 0.02, noise, most, self.options.seed
        )
        dimension = min(_DIMENSION, len(self.offsets) * data.frames.shape[1])
        deviation = math.sqrt(2 * _SHARPNESS / dimension)
        log.info("%d prototypes on %d frames, in %d epochs", size, len(frames.owners), phase.epochs)
        descent = MetricDescent(frames, dimension, deviation, self.mapper, self.checkpoint)
        state = descent.run(descent.start(epoch, size, rng), phase, keep_best=False).state

        if not isinstance(valid, _Evidence):
            unseen = with_copies(valid, {})
            outputs = np.zeros((len(unseen.owners), len(data.classes)), np.float32)
            outputs[:, columns] = descent.outputs(state, unseen, np.arange(len(outputs)))
            valid = _Evidence(outputs, columns[unseen.owners])
        known, learnt = owner_of[valid.columns] >= 0, descent.parts(state)[0]
        machine, scoring = calibrate(
            Expansion.from_matrix(Kernel("rbf", 0.5), learnt.prototypes, learnt.weights),
            *(tuple(data.labels[column] for column in columns), "prototypes"),
            *(valid.outputs[known][:, columns], owner_of[valid.columns[known]]),
        )
        counts = np.bincount(columns[frames.owners[epoch]], minlength=len(data.classes))
        projection, centring = descent.as_projection(state, scaling)
        model = AcousticModel(
            *(data.classes, data.labels, machine, centring, data.topology, data.front_end),
            *(counts / counts.sum(), scoring),
            frame_period=data.frame_period,
            projection=projection,
        )
        return model, valid
