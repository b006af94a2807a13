"""The medians of boundaries' posteriors, against a sum over every path."""

from itertools import combinations

import numpy as np
import pytest
from svmhtk_kernels.chain_sums import median_entries

from svmhtk.alignment.median_boundaries import median_boundaries
from svmhtk.decoding.paths import ModelVisit
from svmhtk.hmm.topology import left_to_right


def by_every_path(likelihoods, stays, states, first_states, last_states):
    frames, count = likelihoods.shape
    entries = np.zeros((count, frames))
    for first in range(first_states):
        for last in range(count - last_states, count):
            for moves in combinations(range(1, frames), last - first):
                path = first + np.searchsorted(moves, np.arange(frames), "right")
                steps = np.where(np.diff(path), 1 - stays[path[:-1]], stays[path[:-1]])
                probability = likelihoods[np.arange(frames), path].prod(dtype=float) * steps.prod()
                entries[range(first + 1, last + 1), moves] += probability
    below = np.cumsum(entries[states], axis=1)
    return [np.interp(own[-1] / 2, own, np.arange(frames) + 0.5) for own in below]


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel(seed):
    rng = np.random.default_rng(seed)
    likelihoods = np.exp(2 * rng.normal(size=(11, 6)), dtype=np.float32)
    arguments = likelihoods, rng.uniform(0.2, 0.9, 6), np.array([2, 3, 5], np.int32), 2, 1
    assert median_entries(*arguments) == pytest.approx(by_every_path(*arguments))


def test_too_few_frames_give_no_time():
    arguments = np.ones((2, 4), np.float32), np.full(4, 0.5), np.array([2], np.int32), 1, 1
    assert np.isnan(median_entries(*arguments)).all()


def test_a_boundary_goes_to_the_middle_of_frames_that_fit_both_sides():
    """The path is long enough to be cut into stretches."""
    topology, count = left_to_right(["a", "b"], "classes"), 50
    visits = [ModelVisit("ab"[n % 2], 20 * n, 20 * n + 20, 0, 0, ()) for n in range(count)]
    scores = np.tile(np.repeat([[0.0, -30], [-30, 0]], 20, axis=0), (count // 2, 1))
    scores[np.arange(len(scores)) % 20 < 6] = 0
    times = median_boundaries(visits, scores, topology, scale=1, offsets={})
    assert list(times.values()) == pytest.approx([0, *range(23, 20 * count, 20), 20 * count])
