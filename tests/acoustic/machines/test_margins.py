import ctypes

import numpy as np
import oracles
import pytest
from libsvm.svm import gen_svm_nodearray, libsvm

from svmhtk.acoustic.machines import packing
from svmhtk.acoustic.machines.expansion import Expansion, Kernel
from svmhtk.formats.libsvm import read_libsvm_model
from svmhtk.interop.libsvm_machines import machine_from_libsvm


def load(path):
    model = read_libsvm_model(str(path))
    return machine_from_libsvm(model, model.vectors[:, 1:].copy())


def margins(machine, frames):
    return packing.pack(machine.expansion, single_precision=machine.single_precision).margins(
        frames
    )


@pytest.mark.parametrize(
    "setup",
    [
        {"options": "-t 0"},
        {"options": "-t 1 -d 3 -r 0.5"},
        {"options": "-t 2"},
        {"options": "-t 3 -g 0.02 -r -0.3"},
        {"options": "-s 1 -n 0.3"},
        {"options": "", "zeros": 0.6},
        {"options": "", "labels": (-1, 1)},
        {"options": "", "labels": (40, -7, 0, 12, 5, 9, 33), "dimension": 1},
    ],
    ids=str,
)
def test_against_libsvm_and_float64(train, simd, setup):
    svm = train(**setup)
    ours = margins(load(svm.path), svm.frames)
    theirs = np.empty_like(ours)
    # Not svmutil.svm_predict, whose buffer is too small for a nu-SVC's margins.
    for frame, row in zip(svm.frames.tolist(), theirs, strict=True):
        out = row.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
        libsvm.svm_predict_values(svm.libsvm, gen_svm_nodearray(frame)[0], out)
    tolerance = 3e-5 if svm.plain.kernel == "rbf" else 1e-9
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
    np.testing.assert_allclose(ours, oracles.margins(svm.plain, svm.frames), rtol=0, atol=tolerance)


@pytest.mark.parametrize("shift", [1e3, 1e6])
def test_data_far_from_the_origin(train, simd, shift):
    svm = train("", shift=shift)
    machine = load(svm.path)
    assert machine.single_precision
    wanted = oracles.margins(svm.plain, svm.frames)
    np.testing.assert_allclose(margins(machine, svm.frames), wanted, rtol=0, atol=3e-5)


def test_a_machine_that_float32_would_spoil_runs_in_float64(train, simd):
    svm = train("-c 100000 -g 0.00001", dimension=2)
    machine, wanted = load(svm.path), oracles.margins(svm.plain, svm.frames)
    in_float32 = packing.pack(machine.expansion, single_precision=True)
    assert np.abs(in_float32.margins(svm.frames) - wanted).max() > 1e-3
    np.testing.assert_allclose(margins(machine, svm.frames), wanted, rtol=0, atol=1e-6)


def test_classes_without_vectors(write, simd):
    text = "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 4\ntotal_sv 3\n"
    text += "rho 0.1 0.2 0.3 0.4 0.5 0.6\nlabel 4 2 1 3\nnr_sv 0 2 0 1\nSV\n"
    text += "-1 0.5 1 1:1 2:1\n0 0.25 0 \n-0.5 -1 -2 2:-1\n"
    path, frames = write("svm", text), np.random.default_rng(0).normal(size=(20, 2))
    ours = margins(load(path), frames)
    wanted = oracles.margins(oracles.parse_libsvm(path, 2), frames)
    np.testing.assert_allclose(ours, wanted, rtol=0, atol=1e-5)
    assert (ours[:, 1] == -0.2).all()


@pytest.mark.parametrize("winograd", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_random_sparse_expansions(simd, monkeypatch, seed, winograd):
    monkeypatch.setattr(packing, "use_winograd", lambda: winograd)
    rng = np.random.default_rng(seed)
    count, dimension, outputs = rng.integers(1, [300, 12, 200])
    dense = rng.normal(size=(outputs, count)) * (rng.random((outputs, count)) < seed / 11)
    vectors, bias = rng.normal(size=(count, dimension)), rng.normal(size=outputs)
    starts = np.cumsum([0, *np.count_nonzero(dense, axis=1)])
    members = dense.nonzero()[1].astype(np.int32)
    expansion = Expansion(Kernel("rbf", 0.2), vectors, starts, members, dense[dense != 0], bias)
    frames = rng.normal(size=(rng.integers(1, 140), dimension))
    wanted = np.exp(-0.2 * ((frames[:, None] - vectors) ** 2).sum(axis=2)) @ dense.T + bias
    for single, tolerance in ((True, 3e-5), (False, 1e-12)):
        ours = packing.pack(expansion, single_precision=single).margins(frames)
        np.testing.assert_allclose(ours, wanted, rtol=0, atol=tolerance)


def test_distant_frames_get_the_biases(small_svm, simd):
    frames = np.full((3, 7), [[100], [-1e10], [1e15]])
    assert np.allclose(margins(load(small_svm.path), frames), -small_svm.plain.rho, atol=1e-12)
