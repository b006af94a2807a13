"""Estimate the training speakers' transforms together with the Gaussians that they aim at."""

from dataclasses import asdict, dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from svmhtk.batch.passes import run_pass
from svmhtk.corpus.augmentation import stretched
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.hmm.speaker_transforms import ENOUGH_FRAMES, SpeakerTargets, square
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Arrays
from svmhtk.training.gaussians.estimation import from_moments
from svmhtk.training.gaussians.moments import mixture_moments, standardising_for
from svmhtk.training.stored_corpus import StoredCorpus

_ROUNDS = 3  # on the utterances themselves, before a last one that has their copies too


class Adapted(NamedTuple):
    """The outcome of speaker-adaptive training."""

    targets: SpeakerTargets
    view: FeatureView  # with each speaker's transform


def train_speakers(
    corpus: StoredCorpus, alignment: StoredAlignment, silent_states: np.ndarray
) -> Adapted:
    """Estimate the targets and the transforms in turn.

    What the transforms have in common is moved into the targets' basis. So the average speaker
    keeps the features that the front end gave, and one machine can take them adapted or not.
    """
    resources, store, view = corpus.resources, corpus.store, FeatureView.normalised(corpus.store)
    occupancies = alignment.counts[0].astype(float)
    occupancies[silent_states] = 0
    occupancies /= max(1, occupancies.sum())

    def adapted_to(basis: np.ndarray, so_far: FeatureView, *, with_copies: bool) -> Adapted:
        moments = mixture_moments(so_far.followed_by(basis), alignment, None, resources)
        gaussians = [from_moments(row[None]) for row in moments]
        targets = SpeakerTargets(
            basis=basis,
            means=np.vstack([gaussian.means for gaussian in gaussians]),
            variances=np.vstack([gaussian.variances for gaussian in gaussians]),
            occupancies=occupancies,
        )
        return Adapted(targets, _transformed(corpus, alignment, targets, with_copies=with_copies))

    def train() -> Arrays:
        basis = standardising_for(view, alignment, resources)
        so_far = view
        for _ in range(_ROUNDS):
            so_far = adapted_to(basis, so_far, with_copies=False).view
            speakers = view.speakers[alignment.utterances * store.versions]
            weights = np.bincount(speakers, store.lengths[alignment.utterances], len(view.matrices))
            common = square(np.average(so_far.matrices, axis=0, weights=weights))
            basis, so_far = basis @ common, so_far.followed_by(np.linalg.inv(common)[:-1])
        targets, final = adapted_to(basis, so_far, with_copies=True)
        return asdict(targets) | {"matrices": final.matrices}

    arrays = corpus.work.kept(f"speakers-{digest(alignment.key, view.speakers)}", train)
    targets = SpeakerTargets(**{part.name: arrays[part.name] for part in fields(SpeakerTargets)})
    return Adapted(targets, replace(view, matrices=arrays["matrices"]))


def adapted_to_targets(
    corpus: StoredCorpus, alignment: StoredAlignment, targets: SpeakerTargets
) -> FeatureView:
    """Estimate the transforms alone, for a model that has its targets."""
    view = FeatureView.normalised(corpus.store)
    arrays = corpus.work.kept(
        f"speakers-{digest(alignment.key, view.speakers, targets.means)}",
        lambda: {"matrices": _transformed(corpus, alignment, targets, with_copies=True).matrices},
    )
    return replace(view, matrices=arrays["matrices"])


def _transformed(
    corpus: StoredCorpus, alignment: StoredAlignment, targets: SpeakerTargets, *, with_copies: bool
) -> FeatureView:
    """Return the features with each speaker's best transform towards the targets."""
    store, view = corpus.store, FeatureView.normalised(corpus.store)
    recordings = store.recordings_of(alignment.utterances)[:: 1 if with_copies else store.versions]
    speakers = np.unique(view.speakers[recordings])
    items = [recordings[view.speakers[recordings] == speaker] for speaker in speakers]
    estimator = _Estimator(view, alignment, targets)
    view.matrices[speakers] = list(run_pass(estimator, items, corpus.resources, "speakers"))
    return view


@dataclass(frozen=True)
class _Estimator:
    view: FeatureView
    alignment: StoredAlignment
    targets: SpeakerTargets

    def __call__(self, recordings: np.ndarray) -> np.ndarray:
        """Return the transform of one speaker, from recordings that are spread over the list."""
        store = self.view.store
        step = max(1, np.diff(store.starts)[recordings].sum() // ENOUGH_FRAMES)
        frames, states = [], []
        for number in recordings[::step].tolist():
            frames.append(self.view.recording(number))
            states.append(stretched(self.alignment.of(number // store.versions), len(frames[-1])))
        return self.targets.transform_for(np.vstack(frames), np.concatenate(states))
