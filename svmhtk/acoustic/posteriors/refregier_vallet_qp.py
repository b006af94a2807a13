"""The modified Refregier-Vallet coupling (eq. 15) as the paper states it, solved by cvxpy."""

import threading
import warnings

import numpy as np

from svmhtk.errors import SvmhtkError

_CLAMP = 1e-7
# Looser settings, and Clarabel, leave small posteriors wrong by whole units of ln p.
_OSQP_SETTINGS = {"eps_abs": 1e-12, "eps_rel": 1e-12, "polishing": True, "max_iter": 100_000}
_cvxpy_lock = threading.Lock()  # cvxpy keeps global state while it compiles a problem


def solve_with_cvxpy(exponents: np.ndarray, classes: int) -> np.ndarray:
    """Minimise sum_i sum_j (r_ji p_i - r_ij p_j)^2 on the simplex, and return ln p.

    ``exponents`` holds one frame's A f + B for each pair, so r_ij = 1 / (1 + exp(exponent)).
    """
    upper = np.triu_indices(classes, k=1)
    r = np.zeros((classes, classes))
    r[upper] = np.exp(-np.logaddexp(0, exponents)).clip(_CLAMP, 1 - _CLAMP)
    r.T[upper] = np.exp(-np.logaddexp(0, -exponents)).clip(_CLAMP, 1 - _CLAMP)
    # On the simplex, adding 11' to Q only adds a constant. It keeps OSQP from stalling where
    # saturated sigmoids leave Q all but singular.
    q = np.diag((r * r).sum(axis=0)) - r * r.T + 1
    with _cvxpy_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the status is checked below
        import cvxpy

        p = cvxpy.Variable(classes)
        objective = cvxpy.Minimize(cvxpy.quad_form(p, q, assume_PSD=True))
        problem = cvxpy.Problem(objective, [p >= 0, cvxpy.sum(p) == 1])
        try:
            problem.solve(solver=cvxpy.OSQP, **_OSQP_SETTINGS)
        except cvxpy.SolverError as error:
            raise SvmhtkError(f"cvxpy could not solve the coupling QP: {error}") from None
    if problem.status != cvxpy.OPTIMAL or not (p.value > 0).all():
        raise SvmhtkError(f"cvxpy found no positive optimum of the coupling QP ({problem.status})")
    return np.asarray(np.log(p.value))
