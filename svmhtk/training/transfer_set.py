"""Make frames like speech from a few that are, for a model to label and another to learn from."""

import math

import numpy as np

_BLOCK = 2048  # points among which each finds its neighbour
_STEPS = (-0.2, 0.5)  # the least and the most of the way to that neighbour
_NOISE = 0.28  # in standard deviations


def altered_copies(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return ``count`` of the standardised points, each moved towards a near one and at random."""
    copies: list[np.ndarray] = []
    while sum(map(len, copies)) < count:
        order = rng.permutation(len(points))
        for rows in np.array_split(order, math.ceil(len(points) / _BLOCK)):
            if sum(map(len, copies)) < count:
                copies.append(_altered(points[rows], rng))
    return np.vstack(copies)[:count]


def _altered(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    nearness = points @ points.T - np.einsum("ij,ij->i", points, points) / 2
    np.fill_diagonal(nearness, -np.inf)
    steps = rng.uniform(*_STEPS, (len(points), 1)).astype(np.float32)
    moved = points + steps * (points[nearness.argmax(axis=1)] - points)
    return np.asarray(moved + _NOISE * rng.standard_normal(points.shape, np.float32))
