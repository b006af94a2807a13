"""The two-class solver and the calibration fits, against cvxpy, LIBSVM and SciPy."""

import cvxpy
import numpy as np
import pytest
from libsvm import svmutil
from oracles import clusters, gram
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.training.calibration import fit_pair_sigmoid, fit_softmax_scale
from svmhtk.training.sampling import Samples, spread_evenly
from svmhtk.training.svm import two_class
from svmhtk.training.svm.two_class import ClassPair, TwoClassTrainer

RBF, LINEAR = Kernel("rbf", 0.2), Kernel("linear")


def margins_of(solution, samples, kernel, frames):
    return gram(kernel, frames, samples.frames[solution.members]) @ solution.weights + solution.bias


def train(samples, kernel=RBF, cost=2.0, calibration="none", cache=1 << 24, pair=(0, 1)):
    trainer = TwoClassTrainer(
        samples, kernel, cost=cost, calibration=calibration, cache_bytes=cache
    )
    return trainer.train(ClassPair(*pair))


@pytest.mark.parametrize("kernel", [RBF, LINEAR])
@pytest.mark.parametrize("cost", [0.01, 2.0, 300.0])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 40), (37, 70)])
def test_the_dual_objective_is_cvxpys(simd, kernel, cost, sizes):
    samples = clusters(sizes, dimension=3)
    signs, k = np.where(samples.labels, -1.0, 1.0), gram(kernel, samples.frames, samples.frames)
    w = cvxpy.Variable(len(signs))
    alpha = cvxpy.multiply(signs, w)
    objective = cvxpy.Maximize(signs @ w - cvxpy.quad_form(w, k, assume_PSD=True) / 2)
    wanted = cvxpy.Problem(objective, [cvxpy.sum(w) == 0, alpha >= 0, alpha <= cost]).solve(
        cvxpy.CLARABEL
    )
    ours = train(samples, kernel, cost)
    rows, weights = ours.members, ours.weights
    assert ours.converged
    assert abs(weights.sum()) < 1e-9 * cost
    assert ((weights * signs[rows] > 0) & (weights * signs[rows] <= cost)).all()
    reached = np.abs(weights).sum() - weights @ k[np.ix_(rows, rows)] @ weights / 2
    assert [reached, ours.objective] == pytest.approx([wanted] * 2, rel=1e-4)


@pytest.mark.parametrize(("kernel", "flags"), [(RBF, "-g 0.2"), (LINEAR, "-t 0")])
@pytest.mark.parametrize("shift", [0, 1e4])
def test_margins_are_libsvms_even_far_from_the_origin(simd, monkeypatch, kernel, flags, shift):
    monkeypatch.setattr(two_class, "TOLERANCE", 1e-5)  # else where each side stops would dominate
    samples = clusters((150, 90), shift=shift)
    near, signs = np.float64(samples.frames) - shift, np.where(samples.labels, -1, 1).tolist()
    model = svmutil.svm_train(signs, near.tolist(), f"-q -c 2 -e 1e-6 {flags}")
    wanted = np.ravel(svmutil.svm_predict(signs, near.tolist(), model, "-q")[2])
    ours = margins_of(train(samples, kernel), samples, kernel, samples.frames)
    np.testing.assert_allclose(ours, wanted, rtol=0, atol=2e-4)


def test_the_optimality_conditions_hold_after_very_many_steps(simd):
    """The gradient is kept in float32, so check it afresh in float64."""
    samples, cost, kernel = clusters((300, 300), dimension=2, seed=3), 1000.0, Kernel("rbf", 2.0)
    ours, signs = train(samples, kernel, cost), np.where(samples.labels, -1.0, 1.0)
    alpha = np.zeros(len(signs))
    alpha[ours.members] = np.abs(ours.weights)
    slack = 1 - signs * margins_of(ours, samples, kernel, samples.frames)
    assert (alpha == cost).any()
    assert slack[alpha < cost].max() < 3e-3
    assert slack[alpha > 0].min() > -3e-3


@pytest.mark.parametrize("kernel", [RBF, LINEAR])
def test_identical_frames_with_both_labels(simd, kernel):
    samples = Samples(np.ones((6, 2), np.float32), np.array([0, 3, 6]), np.arange(6) % 5)
    ours = train(samples, kernel)
    assert ours.weights.tolist() == [2, 2, 2, -2, -2, -2]
    assert ours.bias == 0


@pytest.mark.parametrize("kernel", [RBF, LINEAR])
@pytest.mark.parametrize("cache", [0, 20_000])
def test_the_cache_size_changes_nothing(simd, kernel, cache):
    samples = clusters((100, 131, 40))
    roomy, tight = (
        train(samples, kernel, calibration="platt", cache=size, pair=(1, None))
        for size in (1 << 24, cache)
    )
    np.testing.assert_equal(vars(tight), vars(roomy))


def test_held_out_margins_are_those_of_machines_trained_without_the_fold(simd):
    samples = clusters((60, 80))
    held_out = train(samples, calibration="platt", pair=(0, None)).held_out
    for fold in range(5):
        left_out = samples.folds == fold
        rest = samples.subset(np.flatnonzero(~left_out))
        wanted = margins_of(train(rest), rest, RBF, samples.frames[left_out])
        np.testing.assert_allclose(held_out[left_out], wanted, rtol=0, atol=1e-4)


def test_a_class_inside_one_fold_gets_no_sigmoid():
    samples = clusters((10, 80))
    samples.folds[:10] = 3
    ours = train(samples, calibration="platt", pair=(0, None))
    assert ours.sigmoid is None
    np.testing.assert_equal(np.isnan(ours.held_out), samples.folds == 3)


@pytest.mark.parametrize("noise", [0.01, 0.8, 3.0])
def test_platts_fit_maximises_the_likelihood(noise):
    signs = np.repeat([1.0, -1.0], [70, 200])
    margins = signs + np.random.default_rng(1).normal(0.2, noise, len(signs))
    targets = np.where(signs > 0, 71 / 72, 1 / 202)

    def loss(sigmoid):
        t = sigmoid[0] * margins + sigmoid[1]
        return targets @ np.logaddexp(0, t) + (1 - targets) @ np.logaddexp(0, -t)

    wanted = minimize(loss, [0, 0], method="Nelder-Mead", tol=1e-10).x
    assert fit_pair_sigmoid("platt", margins, signs) == pytest.approx(wanted, abs=1e-4)
    assert fit_pair_sigmoid("platt", -margins, signs) is None


def test_hastie_and_tibshiranis_fit():
    margins, signs = np.array([1.5, 0.5, -0.5, -1.5, np.nan]), np.array([1.0, 1, -1, -1, 1])
    assert fit_pair_sigmoid("hastie", margins, signs) == (-2 / 0.25, 0)


def test_the_softmax_scale_maximises_the_likelihood():
    rng = np.random.default_rng(2)
    labels = rng.integers(6, size=20_000)
    outputs = np.float32(np.eye(6)[labels] + rng.normal(0, 0.6, (len(labels), 6)))
    wanted = minimize_scalar(
        lambda scale: -log_softmax(scale * np.float64(outputs), 1)[range(len(labels)), labels].sum()
    ).x
    assert fit_softmax_scale(outputs, labels) == pytest.approx(wanted, rel=2e-3)
    assert fit_softmax_scale(np.float32(np.eye(6)[labels]), labels) < 20  # though separable


def test_sampling_is_even_and_keeps_small_classes_whole():
    labels = np.r_[np.tile([2, 0], 100), [1] * 3]
    rows = spread_evenly(labels, 10, np.random.default_rng(0))
    assert labels[rows].tolist() == [0] * 10 + [1] * 3 + [2] * 10
    assert set(np.diff(rows[:10])) == {20}
