"""Altered copies of recordings."""

import numpy as np
import pytest

from svmhtk.corpus.augmentation import at_speed, stretched, with_background, with_noise


@pytest.mark.parametrize("speed", [0.9, 1.1])
def test_a_tone_at_another_speed(speed):
    changed = at_speed(np.sin(0.2 * np.arange(5000)), speed)
    assert len(changed) == pytest.approx(5000 / speed, rel=0.002)
    wanted = np.sin(0.2 * 256 / round(256 / speed) * np.arange(len(changed)))
    np.testing.assert_allclose(changed[200:-200], wanted[200:-200], atol=0.01)


def test_noise_levels_and_stretched_alignments():
    rng, tone = np.random.default_rng(0), np.sin(0.2 * np.arange(4000))
    levels = [20 * np.log10(tone.std() / (with_noise(tone, rng) - tone).std()) for _ in range(50)]
    assert 10 <= min(levels) < 13 < 27 < max(levels) <= 30
    assert stretched(np.array([5, 5, 7, 9]), 6).tolist() == [5, 5, 5, 7, 9, 9]


def test_a_background_is_louder_and_has_peaks_anywhere():
    rng, tone = np.random.default_rng(0), np.sin(0.2 * np.arange(4000))
    noises = [with_background(tone, rng) - tone for _ in range(50)]
    levels = [20 * np.log10(tone.std() / noise.std()) for noise in noises]
    assert 5 <= min(levels) < 7 < 18 < max(levels) <= 20
    bands = (np.abs(np.fft.rfft(noises))[:, 1:] ** 2).reshape(50, 8, -1).sum(axis=2)
    assert len(set(bands[:, 1:].argmax(axis=1))) >= 3
