"""The losses of prototype machines, against plain formulas and finite differences."""

import numpy as np
import pytest
from helpers.losses import (
    ALPHA,
    CLASSES,
    DIMENSION,
    finite_differences,
    plain_cross_entropy,
    plain_kmce,
)

from svmhtk.training.prototypes import kernel_layer as gradients
from svmhtk.training.prototypes.kernel_layer import Evaluator


@pytest.fixture(params=[0, 1, 2])
def problem(request, monkeypatch):
    monkeypatch.setattr(gradients, "_BLOCK_FRAMES", 4)  # of both frames and prototypes
    rng = np.random.default_rng(request.param)
    state = rng.normal(size=(7, DIMENSION + CLASSES))
    return state, rng.normal(size=(18, DIMENSION)), rng.integers(CLASSES, size=18)


def test_kmce_with_its_gram_term(problem):
    state, *data = problem
    loss, gradient = Evaluator(state, DIMENSION).kmce(*data, ALPHA)
    assert loss == pytest.approx(plain_kmce(state, *data), rel=1e-10)
    wanted = finite_differences(lambda s: plain_kmce(s, *data), state)
    np.testing.assert_allclose(gradient, wanted, rtol=0, atol=1e-8)
    without = finite_differences(lambda s: plain_kmce(s, *data, state[:, :DIMENSION]), state)
    assert np.abs(without - wanted).max() > 1e-3


def test_cross_entropy(problem):
    state, *data = problem
    loss, gradient = Evaluator(state, DIMENSION).cross_entropy(*data)
    assert loss == pytest.approx(plain_cross_entropy(state, *data), rel=1e-10)
    wanted = finite_differences(lambda s: plain_cross_entropy(s, *data), state)
    np.testing.assert_allclose(gradient, wanted, rtol=0, atol=1e-8)


def test_float32_agrees_and_classes_with_no_weights_stay_finite(problem):
    state, frames, owners = problem
    single = Evaluator(np.float32(state), DIMENSION).kmce(np.float32(frames), owners, ALPHA)[1]
    assert single.dtype == np.float32
    double = Evaluator(state, DIMENSION).kmce(frames, owners, ALPHA)[1]
    np.testing.assert_allclose(single, double, rtol=0, atol=1e-6)
    state[:, DIMENSION + 1 :] = 0
    assert np.isfinite(Evaluator(state, DIMENSION).kmce(frames, owners, ALPHA)[1]).all()
