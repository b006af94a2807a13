"""Train a low-rank machine: ``start``, ``on_frames``, ``on_sequences``, ``model``."""

import logging
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.acoustic.model import LowRankModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.descent.loop import Descent, descend
from svmhtk.training.descent.low_rank.chunks import ChunkSource
from svmhtk.training.descent.low_rank.frame_loss import FrameLoss
from svmhtk.training.descent.low_rank.objective import ChunkObjective
from svmhtk.training.descent.low_rank.parameters import (
    first_parameters,
    machine_of,
    parameters_in,
    scaled_discriminants,
    step_sizes,
)
from svmhtk.training.descent.low_rank.sequence_loss import SequenceLoss
from svmhtk.training.descent.low_rank.settings import (
    BLOCK_SEQUENCES,
    SEQUENCE_ROWS,
    LowRankSettings,
)
from svmhtk.training.descent.low_rank.state_graph import StateGraph
from svmhtk.training.descent.splicing import for_raw_features

log = logging.getLogger(__name__)

_SAMPLE_CHUNKS = 4096  # for the discriminants
_WARM_UP_STEPS = 48
_FALLING_SHARE = 0.8  # of a phase, over which its rates fall to zero
_SCALED_LIKELIHOODS = ScoringOptions(
    method="softmax", softmax_scale=1.0, prior_weight=1.0, prior_limit=0.0
)


class TrainingState(NamedTuple):
    """A machine in training."""

    key: str  # names all that decided it
    discriminants: np.ndarray  # which are fixed at the start
    parameters: Arrays
    step_sizes: dict[str, float]
    phases: int = 0  # so far; each draws other chunks


@dataclass(frozen=True, kw_only=True)
class LowRankTrainer:
    """The data of one training. Each phase resumes from the work folder."""

    aligned: AlignedCorpus
    standardising: np.ndarray  # the transform of the features to zero mean and unit variance
    adapted: FeatureView | None = None  # to each speaker
    settings: LowRankSettings
    least_frames: np.ndarray | float = 0.0  # that each state's prior counts

    @property
    def alignment(self) -> StoredAlignment:
        """The states that are learnt."""
        return self.aligned.alignment

    @property
    def priors(self) -> np.ndarray:
        """Each state's share of the frames. One more frame each keeps it above zero."""
        frames = np.maximum(self.alignment.counts[0], self.least_frames) + 1
        return np.asarray(frames / frames.sum())

    @property
    def corpus_frames(self) -> int:
        """The aligned frames, leaving out the copies."""
        return int(self.alignment.counts[0].sum())

    def start(self) -> TrainingState:
        """Return linear discriminants, random projections of them, and prototypes among those."""
        settings, source = self.settings, self._source(phase=0)
        groups = settings.groups_for(self.corpus_frames)
        with threadpool_limits(1):
            discriminants = self._discriminants(settings.discriminants)
            inputs = source.chunks(0, BLOCK_SEQUENCES).inputs(discriminants)
            parameters = first_parameters(inputs, settings, groups=groups, priors=self.priors)
        layers = 1 + len(settings.splicing)
        size = layers * groups * settings.group_size
        log.info("%d prototypes in %d layers, for %d states", size, layers, self.alignment.states)
        key = digest(settings.splicing, *parameters.values())
        return TrainingState(key, discriminants, parameters, step_sizes(parameters))

    def start_from(self, model: LowRankModel) -> TrainingState:
        """Return a model's machine, with its biases moved from its own priors to this corpus's.

        So its scores stay as they were, and training hardly lowers those of states that are unseen.
        """
        assert model.priors is not None
        with threadpool_limits(1):
            discriminants = self._discriminants(len(self.settings.offsets) * model.input_dimension)
            parameters = parameters_in(model, discriminants, self.standardising)
        parameters["bias"] += np.log(self.priors / model.priors)
        key = digest(self.settings.splicing, *parameters.values())
        return TrainingState(key, discriminants, parameters, step_sizes(parameters))

    def on_frames(self, state: TrainingState) -> TrainingState:
        """Descend the cross-entropy of single frames."""
        share = 1 - self.settings.sequence_share if self.settings.sequence_loss else 1
        return self._descend(state, FrameLoss(), share)

    def realigned(self, state: TrainingState) -> "LowRankTrainer":
        """Return the trainer of the machine's own alignment.

        That may empty a state whose posterior the machine has learnt. Over a prior of nothing, its
        score would win everywhere, so each prior keeps at least half of its frames.
        """
        aligned = self.aligned.realigned(self.model(state), self.adapted).with_edges_at_the_sound()
        return replace(self, aligned=aligned, least_frames=self.alignment.counts[0] / 2)

    def on_sequences(self, state: TrainingState) -> TrainingState:
        """Do sequence training, if the settings have a criterion for it."""
        settings = self.settings
        if not settings.sequence_loss:
            return state
        scale = settings.acoustic_scale * settings.step
        criterion = SequenceLoss(
            name=settings.sequence_loss,
            graph=StateGraph.of(self.alignment, settings.acoustic_scale, settings.step),
            log_priors=np.log(self.priors).astype(np.float32),
            acoustic_scale=scale,
            weight=settings.sequence_weight,
        )
        return self._descend(state, criterion, settings.sequence_share)

    def model(self, state: TrainingState) -> LowRankModel:
        """Build the model, whose projection has the standardisation and the discriminants too."""
        combined = state.parameters["projection"].astype(float) @ state.discriminants
        parts = for_raw_features(combined.T, self.settings.offsets, self.standardising)
        machine = machine_of(state.parameters, self.settings.splicing)
        as_in_its_file = LowRankMachine.restored(machine.stored())
        return self.aligned.model(*parts, as_in_its_file, _SCALED_LIKELIHOODS, self.priors)

    def _discriminants(self, count: int) -> np.ndarray:
        chunks = min(_SAMPLE_CHUNKS, self.corpus_frames // SEQUENCE_ROWS + BLOCK_SEQUENCES)
        return scaled_discriminants(self._source(phase=0).chunks(0, chunks).labelled(), count)

    def _source(self, phase: int) -> ChunkSource:
        return ChunkSource(
            plain=FeatureView.by_utterance(self.aligned.corpus.store).followed_by(
                self.standardising
            ),
            adapted=self.adapted.followed_by(self.standardising) if self.adapted else None,
            alignment=self.alignment,
            offsets=self.settings.offsets,
            step=self.settings.step,
            perturbation=self.settings.perturbation,
            seed=self.settings.seed + (phase << 32),
        )

    def _descend(
        self, state: TrainingState, criterion: FrameLoss | SequenceLoss, share: float
    ) -> TrainingState:
        """Run one phase, which has a ``share`` of the frames that the whole training sees."""
        frames, rate = (
            round(share * self.settings.frames_to_see(self.corpus_frames)),
            self.settings.rate,
        )
        schedule = (criterion, frames, rate, self.settings.weight_decay, self.settings.perturbation)
        resources = self.aligned.corpus.resources
        on_cluster = bool(resources.scheduler)  # whose workers average their steps
        adaptation = self.adapted.matrices if self.adapted else None
        key = digest(state.key, adaptation, self.alignment.key, schedule, on_cluster)
        objective = ChunkObjective(
            source=self._source(phase=state.phases + 1),
            discriminants=state.discriminants,
            splicing=self.settings.splicing,
            criterion=criterion,
            frames=frames,
        )
        matrices = tuple(name for name, values in state.parameters.items() if values.ndim == 2)
        descent = Descent(
            name=str(criterion),
            key=key,
            mini_batches=objective.mini_batches,
            rounds=objective.rounds,
            rates={name: rate * size for name, size in state.step_sizes.items()},
            weight_decay=rate * self.settings.weight_decay,
            warm_up_steps=_WARM_UP_STEPS,
            decay=_decay,
            by_muon=matrices,
            most_workers=objective.blocks_a_step,
        )
        parameters = descend(descent, state.parameters, resources).parameters
        return state._replace(key=key, parameters=parameters, phases=state.phases + 1)


def _decay(elapsed: float) -> float:
    return min(1, (1 - elapsed) / _FALLING_SHARE)
