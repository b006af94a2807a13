"""An affine transform of one speaker's features, by maximum likelihood (fMLLR).

The method is that of M. Gales, Computer Speech and Language 12, 1998. The target is a single
diagonal Gaussian for each state, which adapts as well as mixtures do (Stemmer, Brugnara and
Giuliani, ICASSP 2005). A transform is a matrix [A b], and it takes x to A x + b.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmhtk.errors import require_shapes

_LEAST_FRAMES = 100  # of speech; with fewer, the features are left as they are
ENOUGH_FRAMES = 15_000  # more would change a transform little
_PRIOR_FRAMES = 300  # from the targets themselves, which draw a transform towards the identity
_SWEEPS = 12  # over the rows of the matrix; enough for training, which has many speakers
_BLOCK_FRAMES = 256
_PAUSE_SHARE = 0.2  # of the frames of speech
_SYLLABLE_FRAMES = 15
_LEAST_WANDERING = 0.4  # of a deviation of speech, in some feature's means over a syllable
_SHRUNK = 0.8
_MOST_STRETCH, _STRETCH_POWER = 4.0, 0.8
_COMMON_STATES = 500
_FRAMES_TO_JUDGE = 150
_LEAST_GAIN = 0.5  # in log likelihood for each frame


def identity_transform(dimension: int) -> np.ndarray:
    """Return the transform that changes nothing."""
    return np.eye(dimension, dimension + 1)


def transformed(frames: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """Apply a transform to each row, in float32."""
    matrix = transform.astype(np.float32)
    return np.asarray(frames @ matrix[:, :-1].T + matrix[:, -1])


def square(transform: np.ndarray) -> np.ndarray:
    """Return a transform with the last row that lets it be multiplied and inverted."""
    return np.vstack([transform, np.eye(transform.shape[1])[-1]])


class TransformSums(NamedTuple):
    """All that the likelihood of a transform needs of some frames, each extended by a 1."""

    frames: float
    quadratic: np.ndarray  # for each feature i, the sum of x x' / variance_i
    linear: np.ndarray  # for each feature i, the sum of x mean_i / variance_i

    def plus(self, other: "TransformSums") -> "TransformSums":
        """Return the sums of both sets of frames."""
        return TransformSums(
            self.frames + other.frames, self.quadratic + other.quadratic, self.linear + other.linear
        )

    def best_transform(self, sweeps: int = _SWEEPS) -> np.ndarray:
        """Maximise frames ln|det A| + sum_i (w_i . linear_i - w_i' quadratic_i w_i / 2) by rows."""
        inverses = np.linalg.inv(self.quadratic)
        transform = identity_transform(len(self.linear))
        rests = np.einsum("rij,rj->ri", inverses, self.linear)
        for _ in range(sweeps):
            cofactors = np.linalg.inv(transform[:, :-1]).T.copy()  # to within a factor
            for row, rest in enumerate(rests):
                cofactor = cofactors[row]
                direction = inverses[row, :, :-1] @ cofactor
                # The row is step * direction + rest, where a step^2 + b step = frames.
                a, b = float(direction[:-1] @ cofactor), float(rest[:-1] @ cofactor)
                step = (-b + math.sqrt(b * b + 4 * a * self.frames)) / (2 * a)
                transform[row] = step * direction + rest
                # Sherman and Morrison's formula gives the cofactors after a change of one row.
                changes = cofactors @ transform[row, :-1]
                changes[row] -= 1
                cofactors -= changes[:, None] * (cofactor / (step * a + b))
        return transform


@dataclass(frozen=True, kw_only=True)
class SpeakerTargets:
    """The Gaussians that every speaker's features are moved towards.

    They lie in a space of their own, in which their covariances are as near to diagonal as can be.
    """

    basis: np.ndarray  # the transform from the features into that space
    means: np.ndarray  # (states, features)
    variances: np.ndarray
    occupancies: np.ndarray  # each state's share of the speech; 0 for silence, which is ignored

    def __post_init__(self) -> None:
        states, dimension = self.means.shape
        require_shapes(
            basis=(self.basis.shape, (dimension, dimension + 1)),
            variances=(self.variances.shape, self.means.shape),
            occupancies=(self.occupancies.shape, (states,)),
        )
        if not (self.variances > 0).all():
            raise ValueError("the speaker targets have a variance that is not positive")

    def feature_means(self) -> np.ndarray:
        """Return the states' means in the space of the features."""
        centred = (self.means - self.basis[:, -1]).astype(float)
        return np.asarray(centred @ np.linalg.pinv(self.basis[:, :-1].astype(float)).T)

    def has_enough_speech(self, states: np.ndarray) -> bool:
        """Tell whether an alignment has enough frames outside silence to give a transform."""
        return int(np.count_nonzero(self.occupancies[states])) >= _LEAST_FRAMES

    def may_be_speech(self, frames: np.ndarray) -> bool:
        """Tell whether an utterance's features wander as far as speech takes them."""
        syllables = frames[: len(frames) // _SYLLABLE_FRAMES * _SYLLABLE_FRAMES]
        if len(syllables) < 2 * _SYLLABLE_FRAMES:
            return False
        means = syllables.reshape(-1, _SYLLABLE_FRAMES, frames.shape[1]).mean(axis=1)
        # Differences leave out the slow drift that causal normalisation gives a steady sound.
        deviations = np.sqrt(np.mean(np.diff(means, axis=0) ** 2, axis=0) / 2)
        return bool(np.max(deviations / self._moments[1]) > _LEAST_WANDERING)

    def with_variance_restored(self, frames: np.ndarray) -> np.ndarray:
        """Stretch an utterance's features towards the variances of speech, which noise shrinks.

        This needs no alignment, and so serves where the speech is too unclear to give one.
        """
        (mean, deviation), own_mean = self._moments, frames.mean(axis=0)
        gains = np.clip(deviation / (frames.std(axis=0) + 1e-6), 1, _MOST_STRETCH) ** _STRETCH_POWER
        return np.asarray(
            (frames - own_mean) * gains + own_mean + (mean - own_mean) * (1 - 1 / gains), np.float32
        )

    def has_shrunk(self, frames: np.ndarray) -> bool:
        """Tell whether an utterance's features vary much less than clean speech's do."""
        return bool(np.mean(frames.std(axis=0) / self._moments[1]) < _SHRUNK)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of each feature, in speech with its pauses."""
        is_silence = self.occupancies == 0
        weights = self.occupancies + _PAUSE_SHARE * is_silence / max(1, is_silence.sum())
        weights, means = weights / weights.sum(), self.feature_means()
        within = np.linalg.pinv(self.basis[:, :-1].astype(float)) ** 2 @ (weights @ self.variances)
        mean = weights @ means
        return mean, np.sqrt(weights @ (means - mean) ** 2 + within)

    def log_likelihood(self, frames: np.ndarray) -> float:
        """Return its mean over some frames, each in the likeliest of the commonest states."""
        points = transformed(frames, self.basis)
        weights, constants = self._common_gaussians
        return float((np.hstack([points, points**2]) @ weights + constants).max(axis=1).mean())

    @cached_property
    def _common_gaussians(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights of x and of x squared in their log densities, and the constants."""
        ranks = np.where(self.occupancies > 0, -self.occupancies, -1)
        states = np.argsort(ranks, kind="stable")[:_COMMON_STATES]
        means, variances = self.means[states], self.variances[states]
        constants = -0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
        weights = np.hstack([means / variances, -0.5 / variances]).T
        return np.ascontiguousarray(weights, np.float32), constants.astype(np.float32)

    def transform_for(
        self, frames: np.ndarray, states: np.ndarray, sweeps: int = _SWEEPS
    ) -> np.ndarray:
        """Return the best transform of one speaker's features, which are aligned to ``states``."""
        if not self.has_enough_speech(states):
            return identity_transform(len(self.basis))
        is_speech = self.occupancies[states] > 0
        points, states = transformed(frames[is_speech], self.basis), states[is_speech]
        sums = self._weighted_sums(points, states, np.ones(len(states), np.float32))
        basis = square(self.basis)
        in_basis = square(sums.plus(self.prior_sums).best_transform(sweeps))
        return np.asarray(np.linalg.solve(basis, in_basis @ basis)[:-1])

    @cached_property
    def prior_sums(self) -> TransformSums:
        """The expected sums of frames from the targets, whose best transform is none."""
        weights = (_PRIOR_FRAMES * self.occupancies).astype(np.float32)
        sums = self._weighted_sums(self.means, np.arange(len(weights)), weights)
        features = np.arange(len(self.basis))
        sums.quadratic[:, features, features] += (weights / self.variances.T) @ self.variances
        return sums

    def _weighted_sums(
        self, points: np.ndarray, states: np.ndarray, weights: np.ndarray
    ) -> TransformSums:
        dimension = len(self.basis)
        upper_rows, upper_columns = np.triu_indices(dimension + 1)  # x x' is symmetric
        upper = np.zeros((dimension, len(upper_rows)))
        linear = np.zeros((dimension, dimension + 1))
        for first in range(0, len(points), _BLOCK_FRAMES):
            block = slice(first, first + _BLOCK_FRAMES)
            extended = np.insert(points[block], dimension, 1, axis=1).astype(np.float32)
            precisions = (weights[block, None] / self.variances[states[block]]).astype(np.float32)
            by_feature = np.ascontiguousarray(extended.T)
            products = by_feature[upper_rows]
            products *= by_feature[upper_columns]
            upper += (products @ precisions).T
            linear += (precisions * self.means[states[block]]).T @ extended
        quadratic = np.empty((dimension, dimension + 1, dimension + 1))
        quadratic[:, upper_rows, upper_columns] = quadratic[:, upper_columns, upper_rows] = upper
        return TransformSums(float(weights.sum()), quadratic, linear)


class SpeakerTransform(NamedTuple):
    """All that is done to one speaker's features."""

    mean: np.ndarray  # of the speaker's cepstra, which replaces each utterance's own
    matrix: np.ndarray
    targets: SpeakerTargets | None = None  # by which to judge it on each utterance

    def apply(
        self, frames: np.ndarray, own_mean: np.ndarray, speech: np.ndarray | None = None
    ) -> np.ndarray:
        """Adapt an utterance from which the front end has removed ``own_mean``.

        It may be another person's, or from another microphone. So it keeps its own mean, or stays
        as it is, if that brings its ``speech`` frames (by default all) nearer to the targets.
        """
        shift = (own_mean - self.mean).astype(np.float32)
        if self.targets:
            sample = frames if speech is None else speech
            sample = sample[:: 1 + len(sample) // _FRAMES_TO_JUDGE]
            likelihood = self.targets.log_likelihood
            as_speaker, with_own_mean = (
                likelihood(transformed(points, self.matrix)) for points in (sample + shift, sample)
            )
            jacobian = np.linalg.slogdet(self.matrix[:, :-1])[1]
            if max(as_speaker, with_own_mean) + jacobian < likelihood(sample) + _LEAST_GAIN:
                return frames
            if with_own_mean > as_speaker:
                return transformed(frames, self.matrix)
        return transformed(frames + shift, self.matrix)
