"""Train a low-rank machine on an alignment: ``start``, ``on_frames``, ``on_strings``, ``parts``."""

import logging
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.corpus.work_folder import WorkFolder
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.runtime.resources import Resources
from svmhtk.storage.sealed import Arrays
from svmhtk.training.checkpoint import digest
from svmhtk.training.low_rank.chunks import CHUNK_FRAMES, ChunkSource
from svmhtk.training.low_rank.descent import Phase, descend
from svmhtk.training.low_rank.frame_loss import FrameLoss
from svmhtk.training.low_rank.settings import LowRankSettings
from svmhtk.training.low_rank.state_graph import StateGraph
from svmhtk.training.low_rank.string_loss import StringLoss

log = logging.getLogger(__name__)

_SAMPLE_CHUNKS = 8192  # for the discriminants and the first prototypes
_SAMPLE_STRIDE = 4  # frames
_RIDGE = 0.02  # differences are sums of the neighbouring frames, so the scatter is singular


class Learnt(NamedTuple):
    """A machine in training."""

    key: str  # names all that decided it
    discriminants: np.ndarray  # which are fixed at the start
    parameters: Arrays
    phases: int = 0  # so far; each draws other chunks


class MachineParts(NamedTuple):
    """A machine, and what takes a front end's features to it."""

    projection: Projection
    normalisation: Normalisation
    machine: LowRankMachine


@dataclass(frozen=True, kw_only=True)
class LowRankTrainer:
    """The data of one training. Each phase resumes from ``folder``."""

    data_key: str  # names the views
    standardising: np.ndarray  # the transform of the features to zero mean and unit variance
    plain: FeatureView
    adapted: FeatureView | None
    alignment: StoredAlignment
    settings: LowRankSettings
    folder: WorkFolder
    resources: Resources

    @property
    def priors(self) -> np.ndarray:
        """Each state's share of the frames. One more frame each keeps it above zero."""
        frames, _ = self.alignment.counts
        return np.asarray((frames + 1) / (frames + 1).sum())

    @property
    def corpus_frames(self) -> int:
        """The aligned frames, leaving out the copies."""
        return int(self.alignment.counts[0].sum())

    def start(self) -> Learnt:
        """Return linear discriminants, random projections of them, and prototypes among those."""
        settings, rng = self.settings, np.random.default_rng(self.settings.seed)
        count = min(_SAMPLE_CHUNKS, self.corpus_frames // CHUNK_FRAMES + 16)
        chunks = self._source(phase=0).chunks(0, count)
        numbers = np.arange(0, count * CHUNK_FRAMES, _SAMPLE_STRIDE)
        frames, states = chunks.spliced(numbers), chunks.states.ravel()[numbers]
        groups, size = settings.groups_for(self.corpus_frames), settings.group_size
        width, rank = settings.group_width, min(settings.rank, self.alignment.states)

        with threadpool_limits(1):
            discriminants = _scaled_discriminants(frames, states, settings.discriminants)
            sample = frames[rng.integers(len(frames), size=groups * size)] @ discriminants.T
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
        parameters = {name: own.astype(np.float32) for name, own in parameters.items()}
        return Learnt(digest(*parameters.values()), discriminants, parameters)

    def on_frames(self, learnt: Learnt) -> Learnt:
        """Descend the cross-entropy of single frames."""
        frames = self.settings.frames_to_see(self.corpus_frames)
        return self._descend(learnt, FrameLoss(), frames=frames, rate=self.settings.rate)

    def on_strings(self, learnt: Learnt) -> Learnt:
        """Descend the settings' criterion on strings of frames, if they have one."""
        settings = self.settings
        if not settings.string_loss:
            return learnt
        criterion = StringLoss(
            name=settings.string_loss,
            graph=StateGraph.of(self.alignment, settings.acoustic_scale),
            log_priors=np.log(self.priors).astype(np.float32),
            acoustic_scale=settings.acoustic_scale,
            weight=settings.string_weight,
        )
        frames = round(settings.string_share * settings.frames_to_see(self.corpus_frames))
        return self._descend(learnt, criterion, frames=frames, rate=settings.string_rate)

    def parts(self, learnt: Learnt) -> MachineParts:
        """Fold the standardisation and the discriminants into one projection."""
        parameters, offsets = dict(learnt.parameters), self.settings.offsets
        combined = parameters.pop("projection").astype(float) @ learnt.discriminants
        by_offset = combined.reshape(len(combined), len(offsets), -1) @ self.standardising
        matrix = by_offset[:, :, :-1].reshape(len(combined), -1).T.astype(np.float32)
        centring = Normalisation(
            source="learnt",
            origin=-by_offset[:, :, -1].sum(axis=1),
            gain=np.ones(len(combined)),
            offset=np.zeros(len(combined)),
        )
        as_in_its_file = LowRankMachine.restored(LowRankMachine(**parameters).stored())
        return MachineParts(Projection(offsets, matrix), centring, as_in_its_file)

    @property
    def _deviation(self) -> float:
        """That of a group's features at the start, where the kernel has a gamma of 1/2."""
        return math.sqrt(2 * self.settings.sharpness / self.settings.group_width)

    def _source(self, phase: int) -> ChunkSource:
        return ChunkSource(
            plain=self.plain.followed_by(self.standardising),
            adapted=self.adapted.followed_by(self.standardising) if self.adapted else None,
            alignment=self.alignment,
            offsets=self.settings.offsets,
            perturbation=self.settings.perturbation,
            seed=self.settings.seed + (phase << 32),
        )

    def _descend(
        self, learnt: Learnt, criterion: FrameLoss | StringLoss, *, frames: int, rate: float
    ) -> Learnt:
        settings = self.settings
        schedule = (criterion, frames, rate, settings.perturbation)
        on_cluster = bool(self.resources.scheduler)  # whose workers average their steps
        key = digest(learnt.key, self.data_key, self.alignment.key, schedule, on_cluster)
        groups, size, _ = learnt.parameters["prototypes"].shape
        phase = Phase(
            source=self._source(phase=learnt.phases + 1),
            discriminants=learnt.discriminants,
            criterion=criterion,
            frames=frames,
            rate=rate,
            rate_factors={
                "bottleneck": 3 * math.sqrt(size / groups),
                "weights": 1,
                "projection": 0.3 * self._deviation,
                "prototypes": 3 * self._deviation,
                "bias": 1,
            },
        )
        parameters = descend(
            phase,
            learnt.parameters,
            key=f"descent-{key}",
            folder=self.folder,
            resources=self.resources,
        )
        return Learnt(key, learnt.discriminants, parameters, learnt.phases + 1)


def _scaled_discriminants(frames: np.ndarray, states: np.ndarray, count: int) -> np.ndarray:
    """Return a row for each of the directions that best separate the states (LDA).

    Each is scaled by the fourth root of its share of variance between the states, so that noise
    and descent both weigh the useful ones more. Together they have unit variance.
    """
    sizes = np.bincount(states)
    sums = np.array([np.bincount(states, feature) for feature in frames.T])
    between = (sums / np.maximum(sizes, 1)) @ sums.T / len(frames)
    total = (frames.T @ frames).astype(float) / len(frames)
    variances, axes = np.linalg.eigh(total)
    whitening = axes / np.sqrt(variances + _RIDGE)
    separations, directions = np.linalg.eigh(whitening.T @ between @ whitening)
    scales = (np.maximum(separations, 0) / separations[-1] + 1e-3) ** 0.25
    rows = (whitening @ directions * scales).T[::-1][:count]
    rows /= math.sqrt(np.einsum("ij,jk,ik", rows, total, rows) / len(rows))
    return np.ascontiguousarray(rows, np.float32)
