"""fMLLR on frames that are drawn from its own targets."""

import numpy as np
import pytest

from svmhtk.hmm.speaker_transforms import SpeakerTargets, identity_transform, square, transformed

FEATURES, STATES = 5, 30


@pytest.fixture
def targets():
    rng = np.random.default_rng(0)
    return SpeakerTargets(
        basis=identity_transform(FEATURES) + rng.normal(size=(FEATURES, FEATURES + 1)) / 5,
        means=2 * rng.normal(size=(STATES, FEATURES)),
        variances=rng.uniform(0.3, 2, size=(STATES, FEATURES)),
        occupancies=np.append(0, np.full(STATES - 1, 1 / (STATES - 1))),  # state 0 is silence
    )


def speech(targets, count, rng):
    states = rng.integers(1, STATES, size=count)
    points = rng.normal(targets.means[states], np.sqrt(targets.variances[states]))
    return transformed(points, np.linalg.inv(square(targets.basis))[:-1]), states


def test_a_speakers_distortion_is_undone(targets):
    rng = np.random.default_rng(1)
    frames, states = speech(targets, 30_000, rng)
    distortion = identity_transform(FEATURES) + rng.normal(size=(FEATURES, FEATURES + 1)) / 6
    found = targets.transform_for(transformed(frames, distortion), states)
    np.testing.assert_allclose(found @ square(distortion), identity_transform(FEATURES), atol=0.03)


def test_the_prior_alone_changes_nothing(targets):
    found = targets.prior_sums.best_transform()
    np.testing.assert_allclose(found, identity_transform(FEATURES), atol=1e-4)


def test_silence_counts_for_nothing_and_too_little_speech_changes_nothing(targets):
    frames, states = speech(targets, 5000, np.random.default_rng(2))
    states[99:] = 0
    assert not targets.has_enough_speech(states)
    assert (targets.transform_for(frames + 5, states) == identity_transform(FEATURES)).all()


def test_constant_features_give_a_finite_transform(targets):
    found = targets.transform_for(np.ones((500, FEATURES)), np.ones(500, int))
    assert np.isfinite(found).all()
    assert np.linalg.det(found[:, :-1]) > 0
