"""How sure a lattice is of each word of a path."""

from dataclasses import replace

import numpy as np

from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.paths import Path
from svmhtk.decoding.search_network import NO_WORD

# Raw posteriors are too sure, because frames are not independent and a lattice lacks most paths.
# These two corrections were chosen by normalised cross entropy, on a fifth of libri5 dev.
_FLATTENING = 2.0
_MOST_CONFIDENCE = 0.99


def with_confidences(path: Path, lattice: WordLattice, balance: float) -> Path:
    """Return the path with a confidence for each word.

    At each frame, the posteriors of all the arcs with that word add up, whatever their times and
    pronunciations. The confidence is the greatest such sum within the word: C_max in Wessel et al.,
    IEEE Transactions on Speech and Audio Processing 9(3), 2001. ``balance`` is the search's.
    """
    posteriors = lattice.posteriors(_FLATTENING * balance)
    arcs_by_word = _arcs_by_word(lattice)
    competitors = {
        word: _Occurrences(lattice, arcs_by_word[word], posteriors)
        for word in {visit.pronunciation.word for visit in path.words}
    }
    words = [
        replace(
            visit, confidence=competitors[visit.pronunciation.word].peak(visit.start, visit.end)
        )
        for visit in path.words
    ]
    return Path(path.score, words)


class _Occurrences:
    """One word's arcs, in order of their starts."""

    def __init__(self, lattice: WordLattice, arcs: np.ndarray, posteriors: np.ndarray) -> None:
        arcs = arcs[np.argsort(lattice.sources[arcs], kind="stable")]
        self._starts = lattice.frames[lattice.sources[arcs]]
        # A word of tee models may have no frame. It counts as having the next one.
        self._ends = np.maximum(lattice.frames[lattice.targets[arcs]], self._starts + 1)
        self._posteriors = posteriors[arcs]
        self._longest = int((self._ends - self._starts).max())

    def peak(self, start: int, end: int) -> float:
        """Return the greatest sum of posteriors at any of these frames."""
        end = max(end, start + 1)
        near = slice(*np.searchsorted(self._starts, [start - self._longest, end]))
        changes = np.zeros(end - start + 1)
        np.add.at(changes, np.clip(self._starts[near], start, end) - start, self._posteriors[near])
        np.subtract.at(
            changes, np.clip(self._ends[near], start, end) - start, self._posteriors[near]
        )
        return min(float(np.cumsum(changes).max()), _MOST_CONFIDENCE)


def _arcs_by_word(lattice: WordLattice) -> dict[str, np.ndarray]:
    numbers = lattice.words[lattice.targets]
    order = np.argsort(numbers, kind="stable")
    used, firsts = np.unique(numbers[order], return_index=True)
    groups: dict[str, list[np.ndarray]] = {}
    for number, arcs in zip(used, np.split(order, firsts[1:]), strict=True):
        if number != NO_WORD:
            groups.setdefault(lattice.pronunciations[number].word, []).append(arcs)
    return {word: np.concatenate(parts) for word, parts in groups.items()}
