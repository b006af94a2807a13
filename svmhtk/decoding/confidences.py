"""How sure a lattice is of each word of a path."""

from dataclasses import replace

import numpy as np

from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.paths import Path
from svmhtk.decoding.search_network import NO_WORD


def with_confidences(path: Path, lattice: WordLattice, balance: float) -> Path:
    """Return the path with a confidence for each word.

    At each frame, the posteriors of all the arcs with that word add up, whatever their times and
    pronunciations. The confidence is the greatest such sum within the word: C_max in Wessel et al.,
    IEEE Transactions on Speech and Audio Processing 9(3), 2001. ``balance`` divides the scores.
    """
    posteriors = lattice.posteriors(balance)
    starts, ends = lattice.frames[lattice.sources], lattice.frames[lattice.targets]
    arcs_of = _arcs_by_word(lattice)
    words = []
    for word in path.words:
        arcs = arcs_of[word.pronunciation.word]
        if word.start == word.end:  # it has no frame, so only arcs at the same instant count
            sums = posteriors[arcs[(starts[arcs] == word.start) & (ends[arcs] == word.end)]].sum()
        else:
            arcs = arcs[(starts[arcs] < word.end) & (ends[arcs] > word.start)]
            frames = np.arange(word.start, word.end)[:, None]
            sums = ((starts[arcs] <= frames) & (frames < ends[arcs])) @ posteriors[arcs]
        words.append(replace(word, confidence=min(float(np.max(sums)), 1.0)))
    return Path(path.score, words)


def _arcs_by_word(lattice: WordLattice) -> dict[str, np.ndarray]:
    numbers = lattice.words[lattice.targets]
    order = np.argsort(numbers, kind="stable")
    used, firsts = np.unique(numbers[order], return_index=True)
    groups: dict[str, list[np.ndarray]] = {}
    for number, arcs in zip(used, np.split(order, firsts[1:]), strict=True):
        if number != NO_WORD:
            groups.setdefault(lattice.pronunciations[number].word, []).append(arcs)
    return {word: np.concatenate(parts) for word, parts in groups.items()}
