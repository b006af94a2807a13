"""Improve a frame store's alignment with Gaussian HMMs, in rounds that each resume."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.hmm.mixtures import Mixtures
from svmhtk.hmm.tying import Tying
from svmhtk.recognition.score_sources import GaussianSource
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.gaussians.estimation import Mixture, from_moments, grown
from svmhtk.training.gaussians.moments import mixture_moments
from svmhtk.training.stored_corpus import Aligned, StoredCorpus, TrainingLexicon


class Round(NamedTuple):
    """A few steps of EM on a fixed alignment, and then a new alignment."""

    components: tuple[int, ...]  # the most Gaussians of a state, in each step
    utterances: np.ndarray | None = None  # to align; None is all


@dataclass(frozen=True, kw_only=True)
class GaussianTrainer:
    """The HMMs of one tying, on one view of the features, which has about unit variance."""

    corpus: StoredCorpus
    view: FeatureView
    tying: Tying
    lexicon: TrainingLexicon

    def train(self, alignment: StoredAlignment, rounds: Sequence[Round]) -> StoredAlignment:
        """Run the rounds from single Gaussians, and return the last alignment."""
        corpus, view_key = self.corpus, digest(self.view.matrices, self.view.shifts)
        estimate: Arrays | None = None
        with corpus.resources.progress(len(rounds), "rounds", in_logs=True) as advance:
            for this_round in rounds:
                key = digest(alignment.key, view_key, *this_round)
                estimate = corpus.work.kept(
                    f"gaussians-{key}",
                    partial(self._estimate, alignment, estimate, this_round.components),
                )
                realign = partial(self._realign, alignment, estimate, this_round.utterances)
                alignment = corpus.alignment(key, alignment.states, realign)
                advance()
        return alignment

    def _estimate(
        self, alignment: StoredAlignment, estimate: Arrays | None, components: Sequence[int]
    ) -> Arrays:
        """Return the Gaussians' moments, and where each state's start."""
        count = partial(mixture_moments, self.view, alignment, resources=self.corpus.resources)
        if estimate is None:
            estimate = {"moments": count(None), "starts": np.arange(alignment.states + 1)}
        frames, _ = alignment.counts
        for most in components:
            states = zip(_mixtures(estimate), frames.tolist(), strict=True)
            laid_out = _laid_out([grown(one, components=most, frames=n) for one, n in states])
            estimate = {"moments": count(laid_out), "starts": laid_out.starts}
        return estimate

    def _realign(
        self, alignment: StoredAlignment, estimate: Arrays, utterances: np.ndarray | None
    ) -> Aligned:
        topology = self.tying.topology(*alignment.counts)
        source = GaussianSource(topology, _laid_out(_mixtures(estimate)))
        return self.corpus.align(self.view, self.lexicon.aligner(source), utterances)


def _mixtures(estimate: Arrays) -> list[Mixture]:
    return list(map(from_moments, np.split(estimate["moments"], estimate["starts"][1:-1])))


def _laid_out(mixtures: Sequence[Mixture]) -> Mixtures:
    return Mixtures.of([mixture.as_state() for mixture in mixtures])
