"""Align two word sequences with HResults' costs and its choice among ties."""

from collections.abc import Sequence

import numpy as np

Pair = tuple[str | None, str | None]  # reference and recognised word; None is a gap

_DIAGONAL, _DELETION, _INSERTION = range(3)


def align(reference: Sequence[str], recognised: Sequence[str], nist: bool = False) -> list[Pair]:
    """Ties prefer the diagonal and then a deletion. ``nist`` swaps those, and has other costs."""
    substitution, gap = (4, 3) if nist else (10, 7)
    numbers = {word: number for number, word in enumerate(recognised)}
    heard = np.array([numbers[word] for word in recognised], int)
    ramp = gap * np.arange(len(recognised) + 1)
    moves = np.full((len(reference) + 1, len(recognised) + 1), _INSERTION, np.int8)
    costs = ramp
    for row, word in enumerate(reference, 1):
        diagonal = costs[:-1] + substitution * (heard != numbers.get(word, -1))
        deletion = costs + gap
        costs = np.minimum(deletion, np.concatenate([deletion[:1], diagonal]))
        # A run of insertions is a running minimum, once their cost is taken off.
        costs = np.minimum.accumulate(costs - ramp) + ramp
        moves[row, 1:][costs[1:] == diagonal] = _DIAGONAL
        moves[row, (costs == deletion) & (nist | (moves[row] != _DIAGONAL))] = _DELETION

    pairs: list[Pair] = []
    row, column = len(reference), len(recognised)
    while row or column:
        takes_reference = moves[row, column] != _INSERTION
        takes_recognised = moves[row, column] != _DELETION
        row, column = row - int(takes_reference), column - int(takes_recognised)
        pairs.append(
            (
                reference[row] if takes_reference else None,
                recognised[column] if takes_recognised else None,
            )
        )
    return pairs[::-1]
