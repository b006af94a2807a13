"""A frame store's features as some stage sees them: with an affine transform for each speaker."""

from dataclasses import dataclass, replace

import numpy as np

from svmhtk.corpus.frame_store import FrameStore
from svmhtk.hmm.speaker_transforms import SpeakerTransform, identity_transform, square


@dataclass(frozen=True, kw_only=True)
class FeatureView:
    """Each recording is shifted, and then transformed by its speaker's matrix."""

    store: FrameStore
    speakers: np.ndarray  # the number of each recording's
    shifts: np.ndarray  # (recordings, features)
    matrices: np.ndarray  # (speakers, features, features + 1)

    @classmethod
    def by_utterance(cls, store: FrameStore) -> "FeatureView":
        """Return the features just as the front end gave them."""
        return cls(
            store=store,
            speakers=np.zeros(len(store.removed_means), np.intp),
            shifts=np.zeros_like(store.removed_means),
            matrices=identity_transform(store.dimension)[None],
        )

    @classmethod
    def normalised(cls, store: FrameStore) -> "FeatureView":
        """Return the features less each speaker's mean. Each version counts as another speaker."""
        if not store.has_speakers:
            return cls.by_utterance(store)
        names = [str(utterance.speaker) for utterance in store.utterances]
        _, people = np.unique(names, return_inverse=True)
        speakers = store.recordings_of(people)
        lengths = np.diff(store.starts)
        sums = np.zeros((speakers.max() + 1, store.dimension))
        np.add.at(sums, speakers, lengths[:, None] * store.removed_means)
        means = sums / np.maximum(np.bincount(speakers, lengths), 1)[:, None]
        return cls(
            store=store,
            speakers=speakers,
            shifts=(store.removed_means - means[speakers]).astype(np.float32),
            matrices=np.tile(identity_transform(store.dimension), (len(sums), 1, 1)),
        )

    def followed_by(self, transform: np.ndarray) -> "FeatureView":
        """Return the view with one more transform for every speaker."""
        matrices = np.array([transform @ square(matrix) for matrix in self.matrices])
        return replace(self, matrices=matrices)

    def recording(self, number: int) -> np.ndarray:
        """Return one recording's frames."""
        transform = SpeakerTransform(mean=np.zeros(1), matrix=self.matrices[self.speakers[number]])
        return transform.apply(self.store.recording(number), self.shifts[number])

    def utterance(self, number: int) -> np.ndarray:
        """Return one utterance's frames."""
        return self.recording(number * self.store.versions)

    def transforms_of(self, recordings: np.ndarray) -> np.ndarray:
        """Return the whole transform of each of some recordings, its shift included."""
        matrices = self.matrices[self.speakers[recordings]].astype(np.float32)
        matrices[:, :, -1] += np.einsum("rij,rj->ri", matrices[:, :, :-1], self.shifts[recordings])
        return np.asarray(matrices)
