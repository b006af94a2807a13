import dataclasses

import numpy as np
import oracles
import pytest

from svmhtk.acoustic.posteriors.options import COUPLINGS, ScoringOptions
from svmhtk.acoustic.posteriors.rule import Rule


def problem(k, spread, frames=37):
    """Margins that mostly agree on an order of the classes, and Platt sigmoids."""
    rng = np.random.default_rng(k)
    i, j = np.triu_indices(k, 1)
    merit = rng.normal(size=(frames, k))
    margins = spread * (merit[:, i] - merit[:, j] + 0.3 * rng.normal(size=(frames, len(i))))
    return margins, np.array([rng.uniform(-8, -1.5, len(i)), rng.normal(0, 0.3, len(i))])


@pytest.mark.parametrize("coupling", COUPLINGS)
@pytest.mark.parametrize("k", [2, 3, 4, 5, 7, 12, 54, 63])
@pytest.mark.parametrize("spread", [0, 1, 5, 1e6], ids=["tied", "usual", "sure", "saturated"])
def test_couplings_against_float64(simd, coupling, k, spread):
    margins, sigmoids = problem(k, spread)
    logs, failed = Rule.for_pairs(
        ScoringOptions(method="platt", coupling=coupling), k, sigmoids
    ).apply(margins)
    assert not failed.any()
    assert logs.max() <= 0
    wanted = oracles.coupled(margins, k, *sigmoids, coupling)
    np.testing.assert_allclose(logs, wanted, rtol=0, atol=1e-4)


def test_consistent_pairs_give_their_posteriors_back(simd):
    logs = np.log([[0.6, 0.3, 0.09999, 0.00001]])
    i, j = np.triu_indices(4, 1)
    for coupling in ("wu", "chain"):
        rule = Rule.for_pairs(ScoringOptions(coupling=coupling, slope=-0.5), 4, None)
        np.testing.assert_allclose(rule.apply(2 * (logs[:, i] - logs[:, j]))[0], logs, atol=1e-5)


def test_margin_methods(simd):
    margins, _ = problem(9, 30)
    sums = oracles.margin_sums(margins, 9)
    for options, wanted in (
        (ScoringOptions(method="margin-sum"), sums),
        (ScoringOptions(method="margin-mean"), sums / 9),
        (ScoringOptions(method="softmax"), oracles.log_softmax(0.02 * sums)),
        (ScoringOptions(method="softmax", softmax_scale=7), oracles.log_softmax(7 * sums)),
    ):
        scores, _ = Rule.for_pairs(options, 9, None).apply(margins)
        np.testing.assert_allclose(scores, wanted, rtol=0, atol=1e-9)


@pytest.mark.parametrize("k", [2, 6, 54])
@pytest.mark.parametrize("spread", [1, 5, 1e6])
def test_cvxpy_agrees_in_logs(capfd, k, spread):
    margins, sigmoids = problem(k, spread, frames=6)
    rule = Rule.for_pairs(ScoringOptions(method="platt", solver="cvxpy"), k, sigmoids)
    logs = [rule.solve_with_cvxpy(frame) for frame in margins]
    np.testing.assert_allclose(logs, oracles.coupled(margins, k, *sigmoids), rtol=0, atol=1e-3)
    assert capfd.readouterr() == ("", "")


def test_the_check_flags_only_the_frames_that_fail(simd):
    margins, sigmoids = problem(6, 1)
    rule = Rule.for_pairs(ScoringOptions(method="platt"), 6, sigmoids)
    assert dataclasses.replace(rule, tolerance=0.0).apply(margins)[1].all()
    margins[11, 3] = np.nan
    assert np.flatnonzero(rule.apply(margins)[1]).tolist() == [11]
