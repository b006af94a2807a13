"""Whether one system's lead over another on the same utterances could be chance."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np


def paired_p_value(differences: Iterable[int]) -> float:
    """The two-sided exact permutation test on each utterance's difference in errors.

    If the systems were alike, each difference would be as likely with the other sign. This is
    the share of those choices of sign whose sum is as far from zero as the real one.
    """
    counts = Counter(differences)
    observed = sum(difference * count for difference, count in counts.items())
    sizes = Counter(abs(difference) for difference in counts.elements() if difference)
    chances = np.ones(1)  # of each sum of the positive differences
    for size, count in sizes.items():
        log_factorials = np.array([math.lgamma(k + 1) for k in range(count + 1)])
        logs = log_factorials[-1] - log_factorials - log_factorials[::-1] - count * math.log(2)
        binomial = np.zeros(size * count + 1)
        binomial[::size] = np.exp(logs)
        chances = np.convolve(chances, binomial)
    sums = 2 * np.arange(len(chances)) - (len(chances) - 1)
    return min(1.0, float(chances[np.abs(sums) >= abs(observed)].sum()))
