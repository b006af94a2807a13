"""The free phone loop, against Viterbi's recursion with a full matrix of transitions."""

import numpy as np

from svmhtk.hmm.free_loop import FreeLoop, LoopScores
from svmhtk.hmm.topology import HmmShape, Topology

COLUMNS = {"x-a+y": (0, 1, 2), "y-a+x": (3, 1, 4), "b": (5, 6), "sil": (7,)}
POOLS = [[0, 3], [1], [2, 4], [5], [6], [7]]
FIRSTS, LASTS = [0, 3, 5], [2, 4, 5]


def test_the_loop_in_blocks_has_the_best_score_of_any_string_of_phones():
    hmms = {name: HmmShape(own, np.eye(len(own) + 2, k=1)) for name, own in COLUMNS.items()}
    loop = FreeLoop(Topology(hmms, {name: name for name in hmms}), "sil")
    scores = np.random.default_rng(0).normal(size=(60, 8)).astype(np.float32)
    tokens = loop.start()
    found = LoopScores.joined([loop.feed(part, tokens) for part in np.split(scores, [1, 25])])

    pooled = np.column_stack([scores[:, pool].max(axis=1) for pool in POOLS])
    best, totals = np.zeros(len(POOLS)), []
    for emissions, spread in zip(pooled, found.spread, strict=True):
        moves = np.full((len(POOLS), len(POOLS)), -np.inf)
        moves[np.ix_(LASTS, FIRSTS)] = -0.25 * spread
        moves[[0, 1, 3], [1, 2, 4]] = moves[np.diag_indices(len(POOLS))] = 0
        best = (best[:, None] + moves).max(axis=0) + emissions
        totals.append(best.max())
    np.testing.assert_array_equal(found.states, pooled)
    np.testing.assert_allclose(np.cumsum(found.gains), totals, atol=1e-4)
