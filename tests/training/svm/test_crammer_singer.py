"""The Crammer-Singer solver, against cvxpy."""

import cvxpy
import numpy as np
import pytest
from oracles import clusters, gram

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.training.svm import crammer_singer, two_class
from svmhtk.training.svm.crammer_singer import Solver

RBF = Kernel("rbf", 0.2)


@pytest.mark.slow
@pytest.mark.parametrize("kernel", [RBF, Kernel("linear")])
@pytest.mark.parametrize("beta", [0.01, 0.3, 20.0])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 30, 9), (20, 15, 10, 12, 13)])
def test_the_dual_objective_is_cvxpys(simd, kernel, beta, sizes):
    samples = clusters(sizes, dimension=3)
    own, k = np.eye(len(sizes))[samples.labels], gram(kernel, samples.frames, samples.frames)
    values, axes = np.linalg.eigh(k)
    root, tau = (axes * np.sqrt(values.clip(0))).T, cvxpy.Variable(own.shape)
    gain = beta * cvxpy.sum(cvxpy.multiply(own, tau)) - cvxpy.sum_squares(root @ tau) / 2
    problem = cvxpy.Problem(cvxpy.Maximize(gain / beta), [tau <= own, cvxpy.sum(tau, axis=1) == 0])
    wanted = beta * problem.solve("CLARABEL")

    solution = Solver(samples, kernel, beta=beta, cache_bytes=1 << 24).solve()
    ours = solution.weights
    assert solution.converged and (ours <= own).all()
    np.testing.assert_allclose(ours.sum(axis=1), 0, atol=1e-12)
    reached = beta * (own * ours).sum() - (ours * (k @ ours)).sum() / 2
    assert reached == pytest.approx(wanted, rel=1e-4)
    assert solution.objective == pytest.approx(wanted, rel=1e-4)


def test_the_stopping_rule_holds_whatever_the_cache(simd):
    samples, beta = clusters((150, 90, 130, 40), shift=100), 0.2
    roomy, tight = (
        Solver(samples, RBF, beta=beta, cache_bytes=size).solve() for size in (1 << 24, 0)
    )
    np.testing.assert_equal(roomy, tight)
    own = np.eye(4)[samples.labels]
    slopes = gram(RBF, samples.frames, samples.frames) @ roomy.weights - beta * own
    violations = slopes.max(axis=1) - np.where(roomy.weights < own, slopes, np.inf).min(axis=1)
    assert violations.max() < 1.05e-3 * beta
    norms = np.linalg.norm(roomy.weights, axis=1)
    assert norms.min() == 0 and norms.max() == pytest.approx(np.sqrt(2))


def test_a_held_out_fold_gets_the_outputs_of_a_machine_without_it():
    samples = clusters((40, 50, 30))
    inside = samples.folds == 2
    held_out = Solver(samples, RBF, beta=0.2, cache_bytes=1 << 24).solve(without_fold=2)
    rest = samples.subset(np.flatnonzero(~inside))
    weights = Solver(rest, RBF, beta=0.2, cache_bytes=1 << 24).solve().weights
    assert not held_out.weights[inside].any()
    wanted = gram(RBF, samples.frames[inside], rest.frames) @ weights
    np.testing.assert_allclose(held_out.outputs[inside], wanted, atol=1e-3)


def test_zero_and_twin_samples_and_the_limit_on_sweeps(monkeypatch):
    samples = clusters((10, 10, 10))
    samples.frames[[0, 11]], samples.frames[25] = 0, samples.frames[5]
    assert Solver(samples, Kernel("linear"), beta=0.2, cache_bytes=1 << 20).solve().converged
    monkeypatch.setattr(crammer_singer, "_MOST_SWEEPS", 1)
    monkeypatch.setattr(crammer_singer, "_FEWEST_VISITS", 1)
    monkeypatch.setattr(two_class, "_WORK_BETWEEN_CHECKS", 1)
    assert not Solver(samples, RBF, beta=0.2, cache_bytes=1 << 20).solve().converged
