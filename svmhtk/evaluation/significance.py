"""Whether one system's lead over another on the same utterances could be chance."""

from collections import Counter
from collections.abc import Sequence

import numpy as np


def paired_p_value(differences: Sequence[int]) -> float:
    """Run the two-sided exact permutation test on each utterance's difference in errors.

    If the systems were alike, each difference would be as likely with the other sign. The result
    is the share of those choices of sign whose sum is as far from zero as the real one.
    """
    from scipy.stats import binom

    sizes = Counter(abs(difference) for difference in differences if difference)
    chances = np.ones(1)  # of each sum of the differences that come out positive
    for size, count in sizes.items():
        of_this_size = np.zeros(size * count + 1)
        of_this_size[::size] = binom.pmf(np.arange(count + 1), n=count, p=0.5)
        chances = np.convolve(chances, of_this_size)
    all_positive = len(chances) - 1
    signed_sums = 2 * np.arange(len(chances)) - all_positive
    return min(1.0, float(chances[np.abs(signed_sums) >= abs(sum(differences))].sum()))
