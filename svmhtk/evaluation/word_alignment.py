"""Align two word sequences with HResults' costs and its choice among ties."""

from collections.abc import Sequence

import numpy as np

Pair = tuple[str | None, str | None]  # reference and recognised word; None is a gap

_DIAGONAL, _DELETION, _INSERTION = range(3)


def align(reference: Sequence[str], recognised: Sequence[str], *, nist: bool = False) -> list[Pair]:
    """Return the cheapest alignment.

    Ties prefer the diagonal and then a deletion. ``nist`` swaps those two, and has other costs.
    """
    moves = _best_moves(reference, recognised, nist=nist)
    pairs: list[Pair] = []
    row, column = len(reference), len(recognised)
    while row or column:
        move = moves[row, column]
        said = heard = None
        if move != _INSERTION:
            row -= 1
            said = reference[row]
        if move != _DELETION:
            column -= 1
            heard = recognised[column]
        pairs.append((said, heard))
    return pairs[::-1]


def _best_moves(reference: Sequence[str], recognised: Sequence[str], *, nist: bool) -> np.ndarray:
    """Return the last move of the cheapest alignment of each two prefixes."""
    substitution_cost, gap_cost = (4, 3) if nist else (10, 7)
    numbers = {word: number for number, word in enumerate(recognised)}
    heard = np.array([numbers[word] for word in recognised], int)
    insertion_costs = gap_cost * np.arange(len(recognised) + 1)
    moves = np.full((len(reference) + 1, len(recognised) + 1), _INSERTION, np.int8)
    costs = insertion_costs
    for row, word in enumerate(reference, start=1):
        diagonal = costs[:-1] + np.where(heard == numbers.get(word, -1), 0, substitution_cost)
        deletion = costs + gap_cost
        costs = np.minimum(deletion, np.concatenate([deletion[:1], diagonal]))
        # A run of insertions is a running minimum, once their cost is taken off.
        costs = np.minimum.accumulate(costs - insertion_costs) + insertion_costs
        moves[row, 1:][costs[1:] == diagonal] = _DIAGONAL
        deletes = costs == deletion
        if not nist:
            deletes &= moves[row] != _DIAGONAL
        moves[row, deletes] = _DELETION
    return moves
