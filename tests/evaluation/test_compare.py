"""svmhtk compare."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from helpers.textgrids import compared, short_textgrid, with_gaps

from svmhtk.evaluation import interval_pairs
from svmhtk.formats.textgrid import Interval

PHONES = [(0.5, 0.6, "S"), (0.6, 0.8, "IY1"), (1.0, 1.2, "AY1"), (1.2, 1.3, "T")]
MOVED = [(0.46, 0.61, "s"), (0.61, 0.82, "iy"), (0.98, 1.19, "ay"), (1.19, 1.36, "t")]


@pytest.fixture
def grid(write):
    def grid(path, **tiers):
        write(path, short_textgrid(2, {name: with_gaps(2, own) for name, own in tiers.items()}))

    return grid


def test_errors_by_tier_and_kind(svmhtk, grid):
    grid("reference/a.TextGrid", words=[(0.5, 0.8, "see"), (1.0, 1.3, "ight")], phones=PHONES)
    grid("found/a.TextGrid", phones=MOVED, words=[(0.46, 0.82, "See"), (0.98, 1.36, "ight")])
    rows = compared(svmhtk, "reference", "found")
    assert vars(rows["phones", "all"]) == {"edges": 8, "mean": 22.5, "bias": 0}
    assert vars(rows["phones", "start of speech"]) == {"edges": 2, "mean": 30, "bias": -30}
    assert vars(rows["phones", "end of speech"]) == {"edges": 2, "mean": 40, "bias": 40}
    assert vars(rows["phones", "sibilant | vowel"]) == {"edges": 2, "mean": 10, "bias": 10}
    assert rows["words", "all"].mean == 35


def test_other_peoples_names_for_pauses_tiers_and_files(svmhtk, grid):
    grid("reference/a.textgrid", Phone=[(0, 0.5, "sil"), *PHONES[:2], (0.8, 1, "sp"), *PHONES[2:]])
    grid("found/speaker/a.TextGrid", phones=MOVED, doubts=[(0, 1, "doubtful")])
    assert compared(svmhtk, "reference", "found")["phones", "all"].mean == 22.5


def test_the_worst_files_lead_and_are_drawn(svmhtk, grid):
    for name, found in (("good", PHONES), ("$bad$", MOVED)):
        grid(f"reference/{name}.TextGrid", phones=PHONES)
        grid(f"found/{name}.TextGrid", phones=found)
    out = svmhtk("compare", "reference", "found", "--worst", 1, "-o", "errors.svg").out
    assert out.splitlines()[-1] == "    22.5  $bad$  (+60 ms at 1.300 s, T | (pause))"
    assert "$bad$: 22.5 ms" in Path("errors.svg").read_text()


def test_files_that_cannot_be_compared_are_named(svmhtk, grid, write):
    for name in ("fine", "missing", "damaged", "other tiers"):
        grid(f"reference/{name}.TextGrid", phones=PHONES)
    grid("found/fine.TextGrid", phones=MOVED)
    grid("found/other tiers.TextGrid", segments=MOVED)
    write("found/damaged.TextGrid", "nothing")
    result = svmhtk("compare", "reference", "found", status=1)
    assert result.out.startswith("1 of 4 files")
    assert all(name in result.err for name in ("missing", "damaged", "other tiers", "'segments'"))


def test_folders_with_nothing_to_compare(refused, grid):
    grid("reference/a.TextGrid", phones=PHONES)
    grid("found/b.TextGrid", phones=PHONES)
    refused(["compare", "reference", "found"], "named as those of reference")
    refused(["compare", "reference", "absent"], "a folder of TextGrids")


def cost_of(one, other):
    seconds = (abs(one.start - other.start) + abs(one.end - other.end)) / 2
    return 0.7 * (one.text != other.text) + 2 * min(0.5, seconds)


def least_cost(reference, found):
    @cache
    def rest(i, j):
        if i == len(reference) or j == len(found):
            return len(reference) - i + len(found) - j
        pair = cost_of(reference[i], found[j]) + rest(i + 1, j + 1)
        return min(pair, 1 + rest(i + 1, j), 1 + rest(i, j + 1))

    return rest(0, 0)


@pytest.mark.parametrize("most_cells", [10**6, 1500])
@pytest.mark.parametrize("seed", range(4))
def test_the_pairing_is_the_cheapest(seed, most_cells, monkeypatch):
    monkeypatch.setattr(interval_pairs, "_MOST_CELLS", most_cells)
    rng = np.random.default_rng(seed)
    times, names = np.cumsum(rng.uniform(0.05, 0.2, 81)), rng.choice(list("abcde"), 80)

    def altered():
        own = times + rng.uniform(-0.02, 0.02, len(times))
        texts = np.where(rng.random(80) < 0.1, "x", names)
        return [Interval(texts[n], *own[n : n + 2]) for n in range(80) if rng.random() > 0.1]

    reference, found = altered(), altered()
    pairs = interval_pairs.paired_intervals(reference, found)
    cost = sum(cost_of(*pair) - 2 for pair in pairs) + len(reference) + len(found)
    assert cost == pytest.approx(least_cost(reference, found))
