"""The losses of prototype machines as plain float64 formulas."""

import numpy as np
from oracles import log_softmax
from scipy.spatial.distance import cdist
from scipy.special import expit

DIMENSION, CLASSES, ALPHA = 3, 4, 5.0


def kernels(x, z):
    return np.exp(-cdist(x, z, "sqeuclidean") / 2)


def plain_kmce(state, frames, owners, gram_of=None):
    p, tau = state[:, :DIMENSION], state[:, DIMENSION:]
    gram, losses = kernels(*[p if gram_of is None else gram_of] * 2), []
    for k, own in zip(kernels(frames, p), owners, strict=True):
        rival = max((c for c in range(CLASSES) if c != own), key=lambda c: k @ tau[:, c])
        difference = tau[:, own] - tau[:, rival]
        losses.append(expit(-ALPHA * difference @ k / np.sqrt(difference @ gram @ difference)))
    return np.mean(losses)


def plain_cross_entropy(state, frames, owners):
    outputs = kernels(frames, state[:, :DIMENSION]) @ state[:, DIMENSION:]
    return -log_softmax(outputs)[np.arange(len(owners)), owners].mean()


def finite_differences(loss, state, step=1e-6):
    nudges = step * np.eye(state.size).reshape(-1, *state.shape)
    return np.reshape([loss(state + n) - loss(state - n) for n in nudges], state.shape) / (2 * step)
