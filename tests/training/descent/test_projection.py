"""Splicing, LDA and the learnt projection, against plain formulas."""

import numpy as np
import pytest
from helpers.losses import assert_same_gradients, finite_differences, plain_cross_entropy

from svmhtk.frontend.normalisation import Normalisation
from svmhtk.training.descent.prototypes import kernel_layer
from svmhtk.training.descent.prototypes.epochs import Phase
from svmhtk.training.descent.prototypes.projection_descent import ProjectionObjective
from svmhtk.training.descent.splicing import SplicedFrames, for_raw_features, linear_discriminants

OFFSETS = (-2, 0, 1)


def plain_spliced(frames):
    last = len(frames) - 1
    return np.array(
        [np.hstack([frames[min(max(t + o, 0), last)] for o in OFFSETS]) for t in range(last + 1)]
    )


def spliced(utterances, scale=np.asarray):
    padded = [np.pad(np.float32(scale(x)), ((2, 1), (0, 0)), "edge") for x, _ in utterances]
    return SplicedFrames.of(np.vstack(padded), [y for _, y in utterances], OFFSETS)


@pytest.fixture
def utterances(monkeypatch):
    monkeypatch.setattr(kernel_layer, "_BLOCK_FRAMES", 16)
    rng = np.random.default_rng(0)
    labels = [rng.integers(4, size=length) for length in (1, 30, 19)]
    return [(np.float32(rng.normal(size=(len(y), 2)) + y[:, None]), y) for y in labels]


def test_lda_against_the_eigenvectors_of_the_scatter_ratio(utterances):
    frames = spliced(utterances)
    x, y = np.vstack([plain_spliced(x) for x, _ in utterances]), frames.labels
    means = np.array([x[y == label].mean(axis=0) for label in y])
    between, total = np.cov(means.T, bias=True), np.cov(x.T, bias=True)
    values, vectors = np.linalg.eig(np.linalg.solve(total, between))
    wanted = vectors[:, np.argsort(-values.real)[:2]].real
    wanted /= (x @ wanted).std(axis=0)
    found = linear_discriminants(frames, rows=np.arange(len(y)), count=2, ridge=1e-3).directions
    np.testing.assert_allclose(found * np.sign(found[0] * wanted[0]), wanted, atol=0.01)


def test_the_gradient_and_the_stored_projection(utterances):
    scaling = Normalisation.standardising(np.array([1.0, -3.0]), np.array([4.0, 0.25]))
    frames, rows = spliced(utterances, scaling.apply), np.arange(50)
    objective = ProjectionObjective(
        frames, dimension=3, deviation=0.5, map_blocks=map, valid=frames, data_digest=""
    )
    rng = np.random.default_rng(1)
    start = objective.start(rows, size=5, rng=rng)
    parameters = {name: values.astype(float) for name, values in start.items()}
    parameters["weights"] = rng.normal(size=(5, 4))
    inputs = np.vstack([plain_spliced(np.float32(scaling.apply(x))) for x, _ in utterances])

    def loss(parameters):
        return plain_cross_entropy(parameters, inputs @ parameters["projection"], frames.labels)

    noiseless = Phase(epochs=1, batch_size=1, weight_rate=0, prototype_rate=0)
    found, gradients = objective.gradient(parameters, rows, noiseless, rng)
    assert found == pytest.approx(loss(parameters))
    assert_same_gradients(gradients, finite_differences(loss, parameters), tolerance=1e-7)
    assert np.abs(gradients["projection"]).max() > 1e-3

    stored, centring = for_raw_features(
        parameters["projection"], OFFSETS, np.array([[0.5, 0, -0.5], [0, 2, 6]])
    )
    projected = np.vstack([centring.apply(stored.apply(x)) for x, _ in utterances])
    np.testing.assert_allclose(projected, inputs @ parameters["projection"], rtol=0, atol=1e-5)
