"""Boundaries move towards the changes in the spectrum."""

import numpy as np
import pytest

from svmhtk.frontend.spectral_change import refined_boundaries


def moved_to_changes(times, samples, rate):
    return refined_boundaries(times, np.zeros(len(times) - 1, bool), samples, rate)


def hiss_then_tone(rate):
    """The change is at 0.4013 s."""
    seconds = np.arange(rate) / rate
    hiss = np.random.default_rng(0).normal(0, 1000, rate)
    return np.float32(np.where(seconds < 0.4013, hiss, hiss / 3 + 9000 * np.sin(4000 * seconds)))


@pytest.mark.parametrize("rate", [8000, 11025, 16000])
@pytest.mark.parametrize("error", [-0.015, 0.015])
def test_a_boundary_comes_nearer_to_a_change(rate, error):
    moved = moved_to_changes(np.array([0, 0.4013 + error, 1]), hiss_then_tone(rate), rate)
    assert moved[[0, 2]].tolist() == [0, 1]
    assert abs(moved[1] - 0.4013) < 0.7 * abs(error)


def test_no_interval_vanishes_and_nothing_moves_in_silence():
    times = np.array([0, 0.39, 0.395, 0.405, 0.41, 1])
    assert (np.diff(moved_to_changes(times, hiss_then_tone(8000), 8000)) > 0.00099).all()
    times = np.array([0, 0.2125, 0.6675, 1])
    np.testing.assert_allclose(moved_to_changes(times, np.zeros(8000), 8000), times, atol=1e-4)
    assert len(moved_to_changes(np.array([0, 0.001, 0.002]), np.ones(16), 8000)) == 3


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(("edge", "wanted"), [(0.25, 0.4013), (0.5, 0.5)])
def test_a_pause_takes_what_sounds_like_it_and_no_more(edge, wanted, is_reversed):
    samples, is_pause = hiss_then_tone(16000), np.array([True, False])
    samples[: round(0.4013 * 16000)] /= 100
    if is_reversed:
        samples, is_pause, edge, wanted = samples[::-1], ~is_pause, 1 - edge, 1 - wanted
    if wanted == 0.5:  # a phone that differs from its pause throughout
        samples[slice(8000, None) if is_reversed else slice(8000)] = 0
    refined = refined_boundaries(np.array([0, edge, 1]), is_pause, samples, 16000)
    assert refined[1] == pytest.approx(wanted, abs=0.01)
