"""Improve an alignment with Gaussian HMMs: estimate each state from its frames, align, repeat."""

import logging
from collections.abc import Sequence

from svmhtk.hmm.mixtures import Mixtures
from svmhtk.recognition.score_sources import GaussianSource
from svmhtk.runtime.resources import Resources
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.gaussians.estimation import Mixture, reestimate
from svmhtk.training.sampling import standardisation

log = logging.getLogger(__name__)


def train_by_viterbi(
    corpus: AlignedCorpus, components_by_round: Sequence[int], resources: Resources
) -> AlignedCorpus:
    """Run a round for each number of Gaussians a state, and return the last alignment."""
    scaling = None
    for number, components in enumerate(components_by_round, start=1):
        data = corpus.pooled()
        if scaling is None:
            scaling = standardisation(data.frames)
            mixtures = [Mixture.flat(data.dimension) for _ in data.classes]
        for column, mixture in enumerate(mixtures):
            frames = scaling.apply(data.frames[data.columns == column])
            mixtures[column] = reestimate(mixture, frames, components=components)
        states = [mixture.as_state() for mixture in mixtures]
        source = GaussianSource(data.topology, Mixtures.of(states), scaling=scaling)
        corpus = corpus.realigned(source, resources)

        gaussians = sum(len(mixture.weights) for mixture in mixtures)
        total = sum(alignment.path.score for alignment in corpus.alignments if alignment.path)
        message = "round %d of %d: %d Gaussians, log likelihood %.2f a frame"
        log.info(
            message,
            number,
            len(components_by_round),
            gaussians,
            total / corpus.frame_counts().sum(),
        )
    return corpus
