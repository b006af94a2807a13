"""Global feature statistics: an HCompV prototype, or a row of means and a row of variances."""

from dataclasses import dataclass

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.kinds import Kind
from svmhtk.formats.mmf import read_mmf
from svmhtk.formats.text import parse_float, read_lines


@dataclass(frozen=True)
class MeanVariance:
    """Each feature's mean and variance, and the parameter kind if the file names it."""

    mean: np.ndarray
    variance: np.ndarray
    kind: Kind | None = None


def read_mean_variance(path: str) -> MeanVariance:
    """Read either form of the statistics."""
    lines = [line for line in read_lines(path) if not line.text.startswith("#")]
    if lines and lines[0].text[0] in "~<":
        return _read_prototype(path)
    if len(lines) != 2:
        expected = "an HCompV prototype, or two rows (means, then variances)"
        raise mismatch(path, expected, f"{len(lines)} rows")
    mean, variance = (
        np.array([parse_float(field, place) for field in text.split()]) for place, text in lines
    )
    if len(mean) != len(variance):
        raise mismatch(lines[1].place, f"{len(mean)} variances", len(variance))
    if variance.min() <= 0:
        found = f"{variance.min():g} in column {variance.argmin() + 1}"
        raise mismatch(lines[1].place, "positive variances", found)
    return MeanVariance(mean, variance)


def _read_prototype(path: str) -> MeanVariance:
    hmm_set = read_mmf([path])
    states = [state for hmm in hmm_set.hmms.values() for state in hmm.states]
    gaussians = [gaussian for state in states for _, gaussian in state.mixture]
    distinct = {(g.mean.tobytes(), g.variance.tobytes()) for g in gaussians}
    if len(distinct) != 1:
        expected = "a prototype with the global mean and variance in every state (HCompV -m)"
        raise mismatch(path, expected, f"{len(distinct)} different Gaussians")
    return MeanVariance(gaussians[0].mean, gaussians[0].variance, hmm_set.kind)
