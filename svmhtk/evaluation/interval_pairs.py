"""Pair the tiers of two TextGrids of one recording, and the intervals of two tiers."""

import os
from collections import defaultdict
from collections.abc import Sequence
from glob import escape, glob

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.textgrid import Interval, Tier
from svmhtk.lexicon.characters import folded
from svmhtk.lexicon.marks import is_pause

Pair = tuple[Interval, Interval]  # of the reference, and as it was found

_NOT_SEGMENTS = ("doubt", "utterance")
_PLAIN_PAUSES = ("sil", "sp", "#")
# The costs of a pairing, beside 1 for an interval that has no partner.
_OTHER_LABEL, _PER_SECOND, _MOST_SECONDS = 0.7, 2.0, 0.5
_MOST_CELLS = 1_000_000  # of the table; longer tiers are cut in two
_BOTH, _REFERENCE, _FOUND = range(3)


def textgrids_under(root: str) -> dict[str, str]:
    """Return their paths, by their names from the folder and without the extension."""
    if not os.path.isdir(root):
        raise mismatch(root, "a folder of TextGrids", "a file" if os.path.exists(root) else "none")
    paths = sorted(glob(os.path.join(escape(root), "**", "*"), recursive=True))
    found = {
        os.path.relpath(stem, root): path
        for path, (stem, extension) in zip(paths, map(os.path.splitext, paths), strict=True)
        if extension.lower() == ".textgrid"
    }
    if not found:
        raise mismatch(root, "files that end in .TextGrid", "none")
    return found


def namesakes(names: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Pair files by their paths, or if they lie in other folders, by names that are unique."""
    by_base = defaultdict(list)
    for other in others:
        by_base[os.path.basename(other)].append(other)
    listed = set(names)
    pairs = {}
    for name in names:
        own = by_base[os.path.basename(name)]
        if name in own or (len(own) == 1 and own[0] not in listed):
            pairs[name] = name if name in own else own[0]
    return pairs


def segment_tiers(tiers: Sequence[Tier]) -> dict[str, list[Interval]]:
    """Return the intervals other than pauses, by names in which Words and word are the same."""
    return {
        name: [one for one in tier.intervals if not _marks_a_pause(one.text)]
        for tier in tiers
        if not (name := tier.name.strip().lower().removesuffix("s")).endswith(_NOT_SEGMENTS)
    }


def paired_intervals(reference: Sequence[Interval], found: Sequence[Interval]) -> list[Pair]:
    """Return the cheapest pairing in order, by times and by labels without case or stress."""
    labels = [[folded(one.text).rstrip("012") for one in tier] for tier in (reference, found)]
    if labels[0] == labels[1]:
        return list(zip(reference, found, strict=True))
    if not (reference and found):
        return []
    _, numbers = np.unique([*labels[0], *labels[1]], return_inverse=True)
    rows = np.column_stack([numbers, [one[1:] for one in (*reference, *found)]])
    pairs = _cheapest(rows[: len(reference)], rows[len(reference) :])
    return [(reference[one], found[other]) for one, other in pairs]


def _marks_a_pause(label: str) -> bool:
    return label.lower() in _PLAIN_PAUSES or is_pause(label)


def _cheapest(reference: np.ndarray, found: np.ndarray) -> list[tuple[int, int]]:
    """Each row is an interval's label, start and end."""
    if len(reference) * len(found) > _MOST_CELLS and len(reference) > 4:
        rows = range(len(reference) // 2, len(reference))[:50]
        costs = np.array([_costs(reference[row], found) for row in rows])
        at, column = divmod(int(costs.argmin()), len(found))
        later = _cheapest(reference[rows[at] :], found[column:])
        earlier = _cheapest(reference[: rows[at]], found[:column])
        return earlier + [(rows[at] + one, column + other) for one, other in later]

    skipping = np.arange(len(found) + 1.0)
    totals, moves = skipping, np.full((len(reference) + 1, len(found) + 1), _FOUND, np.int8)
    for row, interval in enumerate(reference, start=1):
        both, alone = totals[:-1] + _costs(interval, found), totals + 1
        moves[row] = np.append(_REFERENCE, np.where(both <= alone[1:], _BOTH, _REFERENCE))
        direct = np.append(alone[0], np.minimum(both, alone[1:]))
        totals = np.minimum.accumulate(direct - skipping) + skipping
        moves[row, totals < direct - 1e-9] = _FOUND
    pairs, row, column = [], len(reference), len(found)
    while row and column:
        move = moves[row, column]
        row, column = row - int(move != _FOUND), column - int(move != _REFERENCE)
        if move == _BOTH:
            pairs.append((row, column))
    return pairs[::-1]


def _costs(interval: np.ndarray, others: np.ndarray) -> np.ndarray:
    seconds = np.minimum(np.abs(others[:, 1:] - interval[1:]).mean(axis=1), _MOST_SECONDS)
    return np.asarray(_OTHER_LABEL * (others[:, 0] != interval[0]) + _PER_SECOND * seconds)
