"""Train a low-rank machine: ``start``, ``on_frames``, ``on_sequences``, ``model``."""

import logging
import math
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
from svmhtk.training.descent.low_rank.chunks import CHUNK_FRAMES, ChunkSource
from svmhtk.training.descent.low_rank.frame_loss import FrameLoss
from svmhtk.training.descent.low_rank.objective import ChunkObjective
from svmhtk.training.descent.low_rank.sequence_loss import SequenceLoss
from svmhtk.training.descent.low_rank.settings import LowRankSettings
from svmhtk.training.descent.low_rank.state_graph import StateGraph
from svmhtk.training.descent.splicing import SplicedFrames, for_raw_features, linear_discriminants

log = logging.getLogger(__name__)

_SAMPLE_CHUNKS = 8192  # for the discriminants and the first prototypes
_SAMPLE_STRIDE = 4  # frames
_RIDGE = 0.02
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
        settings, rng = self.settings, np.random.default_rng(self.settings.seed)
        count = min(_SAMPLE_CHUNKS, self.corpus_frames // CHUNK_FRAMES + 16)
        frames = self._source(phase=0).chunks(0, count)
        rows = np.arange(0, count * CHUNK_FRAMES, _SAMPLE_STRIDE)
        groups, size = settings.groups_for(self.corpus_frames), settings.group_size
        width, rank = settings.group_width, min(settings.rank, self.alignment.states)

        with threadpool_limits(1):
            discriminants = _scaled_discriminants(frames, rows, settings.discriminants)
            sample = frames[rng.choice(rows, groups * size)] @ discriminants.T
            projection = rng.standard_normal((groups * width, len(discriminants)))
            projection *= self._deviation / (sample @ projection.T).std()
            by_group = sample.reshape(groups, size, -1)
            prototypes = 0.7 * by_group @ projection.reshape(groups, width, -1).transpose(0, 2, 1)
        bottleneck = 0.3 * math.sqrt(size / groups) * rng.standard_normal((rank, groups, size))
        bottleneck -= bottleneck.mean(axis=2, keepdims=True)
        parameters = {
            "projection": projection,
            "prototypes": prototypes,
            "bottleneck": bottleneck.reshape(rank, -1),
            "weights": 0.02 * rng.standard_normal((self.alignment.states, rank)),
            "bias": np.log(self.priors),
        }
        log.info("%d prototypes for %d states", groups * size, self.alignment.states)
        parameters = {name: array.astype(np.float32) for name, array in parameters.items()}
        return TrainingState(digest(*parameters.values()), discriminants, parameters)

    def on_frames(self, state: TrainingState) -> TrainingState:
        """Descend the cross-entropy of single frames."""
        frames = self.settings.frames_to_see(self.corpus_frames)
        return self._descend(state, FrameLoss(), frames=frames, rate=self.settings.rate)

    def realigned(self, state: TrainingState) -> "LowRankTrainer":
        """Return the trainer of the machine's own alignment.

        That may empty a state whose posterior the machine has learnt. Over a prior of nothing, its
        score would win everywhere, so each prior keeps at least half of its frames.
        """
        aligned = self.aligned.realigned(self.model(state), self.adapted)
        return replace(self, aligned=aligned, least_frames=self.alignment.counts[0] / 2)

    def on_sequences(self, state: TrainingState) -> TrainingState:
        """Do sequence training, if the settings have a criterion for it."""
        settings = self.settings
        if not settings.sequence_loss:
            return state
        criterion = SequenceLoss(
            name=settings.sequence_loss,
            graph=StateGraph.of(self.alignment, settings.acoustic_scale),
            log_priors=np.log(self.priors).astype(np.float32),
            acoustic_scale=settings.acoustic_scale,
            weight=settings.sequence_weight,
        )
        frames = round(settings.sequence_share * settings.frames_to_see(self.corpus_frames))
        return self._descend(state, criterion, frames=frames, rate=settings.sequence_rate)

    def model(self, state: TrainingState) -> LowRankModel:
        """Build the model, whose projection has the standardisation and the discriminants too."""
        parameters = dict(state.parameters)
        combined = parameters.pop("projection").astype(float) @ state.discriminants
        parts = for_raw_features(combined.T, self.settings.offsets, self.standardising)
        as_in_its_file = LowRankMachine.restored(LowRankMachine(**parameters).stored())
        return self.aligned.model(*parts, as_in_its_file, _SCALED_LIKELIHOODS, self.priors)

    @property
    def _deviation(self) -> float:
        """That of a group's features at the start, where the kernel has a gamma of 1/2."""
        return math.sqrt(2 * self.settings.sharpness / self.settings.group_width)

    def _source(self, phase: int) -> ChunkSource:
        return ChunkSource(
            plain=FeatureView.by_utterance(self.aligned.corpus.store).followed_by(
                self.standardising
            ),
            adapted=self.adapted.followed_by(self.standardising) if self.adapted else None,
            alignment=self.alignment,
            offsets=self.settings.offsets,
            perturbation=self.settings.perturbation,
            seed=self.settings.seed + (phase << 32),
        )

    def _descend(
        self, state: TrainingState, criterion: FrameLoss | SequenceLoss, *, frames: int, rate: float
    ) -> TrainingState:
        schedule = (criterion, frames, rate, self.settings.perturbation)
        resources = self.aligned.corpus.resources
        on_cluster = bool(resources.scheduler)  # whose workers average their steps
        adaptation = self.adapted.matrices if self.adapted else None
        key = digest(state.key, adaptation, self.alignment.key, schedule, on_cluster)
        objective = ChunkObjective(
            source=self._source(phase=state.phases + 1),
            discriminants=state.discriminants,
            criterion=criterion,
            frames=frames,
        )
        groups, size, _ = state.parameters["prototypes"].shape
        descent = Descent(
            name=str(criterion),
            key=key,
            mini_batches=objective.mini_batches,
            rounds=objective.rounds,
            rates={
                "bottleneck": rate * 3 * math.sqrt(size / groups),
                "weights": rate,
                "projection": rate * 0.3 * self._deviation,
                "prototypes": rate * 3 * self._deviation,
                "bias": rate,
            },
            warm_up_steps=_WARM_UP_STEPS,
            decay=_decay,
            by_muon=("bottleneck", "weights", "projection"),
            most_workers=objective.blocks_a_step,
        )
        parameters = descend(descent, state.parameters, resources).parameters
        return TrainingState(key, state.discriminants, parameters, state.phases + 1)


def _decay(elapsed: float) -> float:
    return min(1, (1 - elapsed) / _FALLING_SHARE)


def _scaled_discriminants(frames: SplicedFrames, rows: np.ndarray, count: int) -> np.ndarray:
    """Return a row for each of the directions that best separate the states (LDA).

    Each is scaled by the fourth root of its share of variance between the states, so that noise
    and descent both weigh the useful ones more. Together they have unit variance.
    """
    lda = linear_discriminants(frames, rows, count, ridge=_RIDGE)
    scales = (np.maximum(lda.separations, 0) / lda.separations[0] + 1e-3) ** 0.25
    scales /= math.sqrt(np.mean(scales**2 * lda.variances))
    return np.ascontiguousarray((lda.directions * scales).T, np.float32)
