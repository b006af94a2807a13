"""The compiled front end and projection, against plain float64 formulas."""

import numpy as np
import pytest
from scipy.linalg import solve_toeplitz

from svmhtk.formats.kinds import Kind
from svmhtk.formats.parameters import Parameters
from svmhtk.frontend.extraction import extract_statics
from svmhtk.frontend.projection import Projection
from svmhtk.frontend.qualifiers import convert_kind
from svmhtk.frontend.settings import FrontEnd

RATE = 8000


def mel(hertz):
    return 1127 * np.log(1 + hertz / 700)


def plain_frame(x, settings):
    """Return one window's values of the base kind, with C0 for cepstra, and its log energy."""
    x = x - x.mean() * settings.zmeansource
    shaped = (x - settings.preemcoef * np.r_[x[0], x[:-1]]) * np.hamming(len(x))
    energy = np.log(x @ x if settings.rawenergy else shaped @ shaped)
    size = 2 ** int(np.ceil(np.log2(len(x)))) * (1 + settings.doublefft)
    spectrum = np.abs(np.fft.fft(shaped, size))[1 : size // 2] ** (1 + settings.usepower)
    count, spacing = settings.numchans, mel(RATE / 2) / (settings.numchans + 1)
    positions = mel(np.arange(1, size // 2) * RATE / size) / spacing
    bank = np.array([spectrum @ (1 - abs(positions - m)).clip(0) for m in range(1, count + 1)])
    base, orders = settings.targetkind.base, np.r_[1:13, 0]
    if base == "MELSPEC":
        return np.append(bank, energy)
    logs = np.log(bank.clip(1))
    if base == "FBANK":
        return np.append(logs, energy)
    if base == "MFCC":
        cosines = np.cos(np.pi * np.outer(orders, np.arange(count) + 0.5) / count)
        cepstra = np.sqrt(2 / count) * cosines @ logs
    else:
        f2 = (700 * (np.exp(spacing * np.arange(1, count + 1) / 1127) - 1)) ** 2
        heard = (bank.clip(1) * (f2 / (f2 + 1.6e5)) ** 2 * (f2 + 1.44e6) / (f2 + 9.61e6)) ** 0.33
        lags = np.fft.irfft(np.r_[heard[0], heard, heard[-1]])[:13]
        predictor = solve_toeplitz(lags[:-1], lags[1:])
        model = -2 * np.log(np.abs(np.fft.rfft(np.r_[1, -predictor], 8192)))
        cepstra = np.append(np.fft.irfft(model)[1:13], np.log(lags[0] - predictor @ lags[1:]))
    return np.append(cepstra * (1 + 11 * np.sin(np.pi * orders / 22)), energy)


@pytest.mark.parametrize("kind", ["MELSPEC_E", "FBANK_E", "MFCC_E_0", "PLP_E_0"])
@pytest.mark.parametrize("length", [2, 5, 16, 33, 128, 200, 401])
def test_each_base_kind_at_each_size_of_fft(simd, kind, length):
    rng = np.random.default_rng(length)
    switches = ("zmeansource", "rawenergy", "usepower", "doublefft")
    settings = FrontEnd(
        targetkind=Kind.parse(kind, ""),
        targetrate=1e5,
        windowsize=length * 1e7 / RATE,
        enormalise=False,
        **dict(zip(switches, (rng.random(4) < 0.5).tolist(), strict=True)),
    )
    samples = rng.normal(100, 3000, length + 80 * rng.integers(19)).astype(np.float32)
    found = extract_statics(samples, 1e7 / RATE, settings, "").frames
    starts = range(0, len(samples) - length + 1, 80)
    wanted = [plain_frame(samples[at : at + length].astype(float), settings) for at in starts]
    np.testing.assert_allclose(found, wanted, rtol=2e-7, atol=1e-6)


def plain_differences(values, window):
    def at(t):
        return values[min(max(t, 0), len(values) - 1)]

    lags = range(1, window + 1)
    sums = [sum(w * (at(t + w) - at(t - w)) for w in lags) for t in range(len(values))]
    return np.array(sums) / (2 * sum(w * w for w in lags))


@pytest.mark.parametrize("count", [1, 2, 7, 50])
def test_differences_and_mean_removal(simd, count):
    statics = np.random.default_rng(count).normal(size=(count, 5)).astype(np.float32)
    settings = FrontEnd(
        targetkind=Kind.parse("MFCC_E_D_A_T_Z", ""), deltawindow=3, accwindow=1, thirdwindow=9
    )
    found = convert_kind(Parameters(statics, 100000, Kind.parse("MFCC_E", "")), settings, "")
    blocks = [statics.astype(float)]
    for window in (3, 1, 9):
        blocks.append(plain_differences(blocks[-1], window))
    blocks[0][:, :4] -= blocks[0][:, :4].mean(axis=0)
    np.testing.assert_allclose(found.frames, np.hstack(blocks), rtol=0, atol=3e-7)


@pytest.mark.parametrize(("count", "outputs"), [(1, 1), (6, 48), (23, 50), (9, 100)])
def test_projection(simd, count, outputs):
    rng, offsets = np.random.default_rng(count), (-7, -1, 0, 2)
    frames = rng.normal(size=(count, 3)).astype(np.float32)
    projection = Projection(offsets, rng.normal(size=(12, outputs)).astype(np.float32))
    spliced = frames[np.clip(np.arange(count)[:, None] + offsets, 0, count - 1)].reshape(count, -1)
    found = projection.apply(frames)
    np.testing.assert_allclose(found, spliced.astype(float) @ projection.matrix, rtol=0, atol=3e-6)
    assert np.array_equal(projection.apply(frames, slice(1, 6)), found[1:6])
