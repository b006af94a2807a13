"""CAUSALNORM, against the formulas of docs/methods.md."""

import numpy as np
import pytest
from svmhtk_kernels.running_norm import RunningNorm

import svmhtk as api

DECIBEL = np.log(10) / 10
STEP = 0.01
CONFIG = "TARGETKIND = MFCC_E_Z\nTARGETRATE = 100000\nCAUSALNORM = T\n"


def reference(cepstra, decibels, prior):
    peak, floor, sums, count, centred, depths = -np.inf, np.inf, 0, 0, [], []
    for frame, energy in zip(cepstra, decibels, strict=True):
        kept = np.exp(-STEP / 20) * min(1, 10 ** ((peak - energy) / 20))
        peak, floor = max(energy, peak - STEP), min(energy, floor + 3 * STEP)
        depths.append(max(peak, floor + 20) - energy)
        weight = np.interp(depths[-1], [30, 40], [1, 0])
        sums, count = kept * sums + weight * frame, kept * count + weight
        centred.append(frame - (sums + 60 * prior) / (count + 60))
    return np.array(centred), np.array(depths)


@pytest.mark.parametrize("block", [1, 70, 1000])
def test_the_kernel_in_blocks_of_any_size(block):
    rng = np.random.default_rng(0)
    frames, prior = rng.normal(3, 5, (600, 4)).astype(np.float32), rng.normal(size=4)
    decibels = np.repeat(rng.uniform(20, 90, 60), 10) + rng.normal(size=600)
    centred, depths = reference(frames.astype(float), decibels, prior)
    norm, energies = RunningNorm(STEP, prior, np.zeros(4), True), DECIBEL * decibels
    for first in range(0, len(frames), block):
        norm.apply(frames[first : first + block], energies[first : first + block])
    np.testing.assert_allclose(frames, centred, atol=1e-5)
    np.testing.assert_allclose(energies, -DECIBEL * depths, atol=1e-9)


@pytest.fixture
def speech():
    rng = np.random.default_rng(1)
    return rng.normal(size=16000) * np.repeat(10 ** rng.uniform(-3, -1, 20), 800)


def test_later_audio_changes_no_frame(write, speech):
    config = write("conf", CONFIG)
    whole = api.compute_features(np.append(speech, 3 * speech), 16000, config=config).frames
    start = api.compute_features(speech, 16000, config=config).frames
    np.testing.assert_array_equal(whole[: len(start)], start)


def test_the_level_and_leading_digital_silence_change_nothing(write, speech):
    config = write("conf", CONFIG)
    plain, altered = (
        api.compute_features(np.append(np.zeros(zeros), gain * speech), 16000, config=config).frames
        for zeros, gain in ((480, 1), (16480, 0.25))
    )
    np.testing.assert_allclose(altered[100:], plain, atol=1e-3)


def test_a_prior_of_the_wrong_size_is_refused(write, speech):
    with pytest.raises(api.SvmhtkError, match="PRIORMEAN of 12 numbers"):
        api.compute_features(speech, 16000, config=write("conf", CONFIG + "PRIORMEAN = 1,2\n"))
