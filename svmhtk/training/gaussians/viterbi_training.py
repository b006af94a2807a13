"""Improve an alignment with Gaussian HMMs: estimate each state from its frames, align, repeat."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.hmm.mixtures import Mixtures
from svmhtk.recognition.score_sources import GaussianSource
from svmhtk.runtime.resources import Resources
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.gaussians.estimation import Mixture, reestimate
from svmhtk.training.sampling import standardisation

log = logging.getLogger(__name__)

_AMPLE_VISITS = 40


def train_by_viterbi(
    corpus: AlignedCorpus,
    components_by_round: Sequence[int],
    resources: Resources,
    *,
    sampled_rounds: int = 0,
) -> AlignedCorpus:
    """Run a round for each number of Gaussians a state, and return the last alignment.

    The first ``sampled_rounds`` align only enough utterances to have every phone often.
    """
    scaling, others = None, []
    positions = {utterance: number for number, utterance in enumerate(corpus.utterances)}
    if sampled_rounds > 0:
        sample = _sample_of(corpus)
        corpus, others = corpus.only(sample), corpus.without(sample).alignments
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
        if others and number == sampled_rounds + 1:
            rejoined = sorted(corpus.alignments + others, key=lambda own: positions[own.utterance])
            corpus = replace(corpus, alignments=rejoined)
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


def _sample_of(corpus: AlignedCorpus) -> list[TranscribedUtterance]:
    """Take utterances at random, while one of their states has been visited only a few times."""
    visits, sample = np.zeros(len(corpus.phone_set.classes), int), []
    for number in np.random.default_rng(0).permutation(len(corpus.alignments)):
        utterance, columns, _ = corpus.alignments[number]
        visited = columns[np.diff(columns, prepend=-1) != 0]
        if visits[visited].min() < _AMPLE_VISITS:
            sample.append(utterance)
            np.add.at(visits, visited, 1)
    return sample
