"""The losses of prototype machines, against plain formulas and finite differences."""

import numpy as np
import pytest
from helpers.losses import (
    ALPHA,
    CLASSES,
    DIMENSION,
    assert_same_gradients,
    finite_differences,
    kernels,
    plain_cross_entropy,
    plain_kmce,
)

from svmhtk.training.descent.prototypes import kernel_layer
from svmhtk.training.descent.prototypes.cross_entropy import cross_entropy
from svmhtk.training.descent.prototypes.kernel_layer import KernelLayer
from svmhtk.training.descent.prototypes.kmce_loss import kmce_loss


@pytest.fixture(params=[0, 1, 2])
def problem(request, monkeypatch):
    monkeypatch.setattr(kernel_layer, "_BLOCK_FRAMES", 4)  # of both frames and prototypes
    rng = np.random.default_rng(request.param)
    prototypes, weights = np.hsplit(rng.normal(size=(7, DIMENSION + CLASSES)), [DIMENSION])
    parameters = {"prototypes": prototypes, "weights": weights}
    return parameters, rng.normal(size=(18, DIMENSION)), rng.integers(CLASSES, size=18)


def test_kmce_with_its_gram_term(problem):
    parameters, frames, labels = problem
    loss, gradients = kmce_loss(KernelLayer(parameters), frames, labels, alpha=ALPHA)
    assert loss == pytest.approx(plain_kmce(parameters, frames, labels), rel=1e-10)
    wanted = finite_differences(lambda nudged: plain_kmce(nudged, frames, labels), parameters)
    assert_same_gradients(gradients, wanted, tolerance=1e-8)

    gram = kernels(parameters["prototypes"], parameters["prototypes"])
    without = finite_differences(
        lambda nudged: plain_kmce(nudged, frames, labels, gram), parameters
    )
    assert np.abs(without["prototypes"] - wanted["prototypes"]).max() > 1e-3


def test_cross_entropy(problem):
    parameters, frames, labels = problem
    loss, gradients = cross_entropy(KernelLayer(parameters), frames, labels)
    assert loss == pytest.approx(plain_cross_entropy(parameters, frames, labels), rel=1e-10)
    wanted = finite_differences(
        lambda nudged: plain_cross_entropy(nudged, frames, labels), parameters
    )
    assert_same_gradients(gradients, wanted, tolerance=1e-8)


def test_float32_agrees(problem):
    parameters, frames, labels = problem
    rounded = {name: np.float32(values) for name, values in parameters.items()}
    _, single = kmce_loss(KernelLayer(rounded), np.float32(frames), labels, alpha=ALPHA)
    _, double = kmce_loss(KernelLayer(parameters), frames, labels, alpha=ALPHA)
    assert all(gradient.dtype == np.float32 for gradient in single.values())
    assert_same_gradients(single, double, tolerance=1e-6)


def test_classes_with_no_weights_stay_finite(problem):
    parameters, frames, labels = problem
    parameters["weights"][:, 1:] = 0
    _, gradients = kmce_loss(KernelLayer(parameters), frames, labels, alpha=ALPHA)
    assert all(np.isfinite(gradient).all() for gradient in gradients.values())
