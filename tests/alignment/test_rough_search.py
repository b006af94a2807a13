"""The compiled recursions behind the anchors and the garbage model, against plain ones."""

import numpy as np
import pytest
from svmhtk_kernels.rough_search import RoughSearch, phone_loop

COST = 4.0


def best_score(scores, garbage, pause, words):
    """Viterbi's search over every state, with the score of each path relative to the garbage's."""
    phones = [np.full(len(word), -np.inf) for word in words]
    pausing, passing = np.append(0.0, np.full(len(words), -np.inf)), np.zeros(len(words) + 1)
    for row, own_garbage, own_pause in zip(scores.astype(float), garbage, pause, strict=True):
        entries = np.maximum(pausing, passing - COST)
        phones = [
            np.maximum(tokens, np.append(entry, tokens[:-1])) + row[word].max(axis=1) - own_garbage
            for tokens, entry, word in zip(phones, entries, words, strict=False)
        ]
        finished = [-np.inf, *(tokens[-1] for tokens in phones)]
        pausing = np.maximum(pausing + own_pause - own_garbage, finished)
        passing = np.maximum.accumulate(np.maximum(passing, pausing))
    return passing[-1]


def search_for(words):
    starts = np.cumsum([0, *map(len, words)], dtype=np.int32)
    return RoughSearch(np.concatenate(words, dtype=np.int32), starts, COST)


@pytest.mark.parametrize("seed", range(12))
def test_the_best_path_is_found_whatever_the_blocks(seed):
    rng = np.random.default_rng(seed)
    words = [rng.integers(20, size=(rng.integers(1, 4), 3)) for _ in range(12)]
    scores = rng.normal(scale=2, size=(90, 20)).astype(np.float32)
    garbage = rng.normal(2, 0.3, 90).astype(np.float32)
    pause = garbage - rng.random(90, np.float32)
    search = search_for(words)
    for block in np.split(np.arange(90), np.sort(rng.choice(89, 3, replace=False) + 1)):
        search.feed(scores[block], garbage[block], pause[block], 0, len(words))
    score, path = search.best_path()
    assert score == pytest.approx(best_score(scores, garbage, pause, words), abs=1e-3)
    numbers, starts, ends, _ = np.transpose(path)
    assert (
        (np.diff(numbers) > 0).all() and (starts < ends).all() and (ends[:-1] <= starts[1:]).all()
    )


def test_a_path_outside_the_band_is_kept():
    """Word n has the one state n. The band jumps ahead to a false match, and then comes back."""
    words = [np.full((1, 3), number) for number in range(40)]
    search, zeros = search_for(words), np.zeros(6, np.float32)
    for spoken, band in (([0, 1, 2], (0, 8)), ([30, 30, 30], (25, 35)), ([5, 6, 7], (0, 10))):
        scores = np.full((6, 40), -9, np.float32)
        scores[range(6), np.repeat(spoken, 2)] = 1 if spoken[0] == 30 else 3
        gains = search.feed(scores, zeros, zeros - 9, *band)
        assert band[0] + gains.argmax() == spoken[-1] + 1
    score, path = search.best_path()
    assert [word[:3] for word in path[2:4]] == [(2, 4, 6), (5, 12, 14)]
    assert (score, len(path)) == (36 - COST, 6)


def test_the_phone_loop():
    rng = np.random.default_rng(0)
    scores, costs = rng.normal(size=(50, 7)).astype(np.float32), rng.random(50, np.float32)
    totals, bests, leaders = np.zeros(7), [0.0], []
    for row, cost in zip(scores, costs, strict=True):
        totals = np.maximum(totals, bests[-1] - float(cost)) + row
        bests.append(totals.max())
        leaders.append(totals.argmax())
    tokens = np.zeros(7)
    halves = [phone_loop(scores[half], costs[half], tokens) for half in (slice(20), slice(20, 50))]
    gains, found = map(np.concatenate, zip(*halves, strict=True))
    np.testing.assert_allclose(gains, np.diff(bests), atol=1e-5)
    assert found.tolist() == leaders
