"""The losses of prototype machines as plain float64 formulas."""

import numpy as np
from oracles import log_softmax
from scipy.spatial.distance import cdist
from scipy.special import expit

DIMENSION, CLASSES, ALPHA = 3, 4, 5.0


def kernels(x, z):
    return np.exp(-cdist(x, z, "sqeuclidean") / 2)


def plain_kmce(parameters, frames, labels, gram=None):
    """A ``gram`` matrix that is given stays fixed, whatever the prototypes are."""
    prototypes, tau = parameters["prototypes"], parameters["weights"]
    if gram is None:
        gram = kernels(prototypes, prototypes)
    losses = []
    for k, own in zip(kernels(frames, prototypes), labels, strict=True):
        competitor = max((c for c in range(CLASSES) if c != own), key=lambda c: k @ tau[:, c])
        difference = tau[:, own] - tau[:, competitor]
        losses.append(expit(-ALPHA * difference @ k / np.sqrt(difference @ gram @ difference)))
    return np.mean(losses)


def plain_cross_entropy(parameters, frames, labels):
    outputs = kernels(frames, parameters["prototypes"]) @ parameters["weights"]
    return -log_softmax(outputs)[np.arange(len(labels)), labels].mean()


def finite_differences(loss, parameters, step=1e-6):
    """Return the gradient of ``loss`` by each of the named parameters."""
    gradients = {}
    for name, values in parameters.items():
        gradients[name] = np.empty_like(values)
        for place in np.ndindex(values.shape):
            nudge = np.zeros_like(values)
            nudge[place] = step
            above = loss(parameters | {name: values + nudge})
            below = loss(parameters | {name: values - nudge})
            gradients[name][place] = (above - below) / (2 * step)
    return gradients


def assert_same_gradients(found, wanted, tolerance):
    assert found.keys() == wanted.keys()
    for name in wanted:
        np.testing.assert_allclose(found[name], wanted[name], rtol=0, atol=tolerance, err_msg=name)
