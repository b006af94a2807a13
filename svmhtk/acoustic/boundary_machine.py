"""A kernel machine that moves boundaries to where one person would put them.

It ranks the times near a boundary. A time with the features x scores w . (x, k(x)), where k has
the RBF kernel's value at each prototype. The weights w are a sum of rows: one for all boundaries,
and one for the phone on each side, for its broad class, for the pair of classes, and for whether a
word starts or ends there. The boundary moves to the median of the softmax of the scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from svmhtk.errors import require_shapes
from svmhtk.formats.alignments import AlignedWord
from svmhtk.frontend.boundary_features import FEATURES, MOVES, BoundaryFeatures
from svmhtk.lexicon.broad_classes import BROAD_CLASSES, broad_classes
from svmhtk.lexicon.notations import Notation
from svmhtk.storage.store import Arrays

WIDTHS = np.gradient(MOVES)  # of the times that each move stands for
_EDGES = np.append(MOVES - WIDTHS / 2, MOVES[-1] + WIDTHS[-1] / 2)
# With no weights, a boundary stays. Student's t leaves room for a few far moves.
_USUAL_MOVE = 0.02  # seconds
LOG_PRIOR = (np.log(WIDTHS) - 1.5 * np.log1p((MOVES / _USUAL_MOVE) ** 2)).astype(np.float32)

_LEAST_LENGTH = 0.01  # seconds, of an interval that was no shorter
_BLOCK_BOUNDARIES = 256
_PREFIX = "boundary_"


class Boundary(NamedTuple):
    """The phones on its two sides, where a pause has ''."""

    before: str
    after: str
    parts_words: bool


def boundaries_at(times: Sequence[float], words: Sequence[AlignedWord]) -> list[Boundary]:
    """Describe some times, at each of which a phone of the words starts or ends."""
    phones = [phone for word in words for phone in word.phones]
    ending, starting = (
        {one.end: one.text for one in phones},
        {one.start: one.text for one in phones},
    )
    edges = {time for word in words for time in (word.start, word.end)}
    return [Boundary(ending.get(time, ""), starting.get(time, ""), time in edges) for time in times]


@dataclass(frozen=True, kw_only=True)
class BoundaryMachine:
    """The parameters, with the arrays in float32."""

    notation: Notation
    phones: tuple[str, ...]  # that have rows of their own; any others share the last
    origin: np.ndarray  # x is (features - origin) * gain
    gain: np.ndarray
    projection: np.ndarray  # from x to the prototypes' space, in which gamma is 1
    prototypes: np.ndarray
    weights: np.ndarray

    def __post_init__(self) -> None:
        count, width = self.prototypes.shape
        require_shapes(
            boundary_origin=(self.origin.shape, (FEATURES,)),
            boundary_gain=(self.gain.shape, (FEATURES,)),
            boundary_projection=(self.projection.shape, (FEATURES, width)),
            boundary_weights=(self.weights.shape, (sum(row_counts(self.phones)), FEATURES + count)),
        )

    def moved(
        self, times: np.ndarray, boundaries: Sequence[Boundary], samples: np.ndarray, rate: float
    ) -> np.ndarray:
        """Move some rising ``times``, in seconds from the first sample. The two outer ones stay.

        ``boundaries`` describes the others.
        """
        sound, moves = BoundaryFeatures(samples, rate), np.zeros(len(times))
        rows = self.rows_of(boundaries)
        for first in range(0, len(rows), _BLOCK_BOUNDARIES):
            own = times[first : first + _BLOCK_BOUNDARIES + 2]
            expanded = self.expanded(sound.of(own[:-2], own[1:-1], own[2:]))
            moves[first + 1 :][: len(expanded)] = self.moves(
                expanded, rows[first:][: len(expanded)]
            )
        return in_order(times, moves)

    def moves(self, expanded: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the median move of each boundary, in seconds."""
        scores = (expanded @ self.weights[rows].sum(axis=1)[:, :, None])[:, :, 0] + LOG_PRIOR
        shares = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=float)
        below = np.cumsum(np.pad(shares, ((0, 0), (1, 0))), axis=1)
        return np.array([np.interp(own[-1] / 2, own, _EDGES) for own in below])

    def expanded(self, features: np.ndarray) -> np.ndarray:
        """Return (x, k(x)) along the last axis."""
        scaled = (features - self.origin) * self.gain
        return np.concatenate([scaled, self.kernel_values(scaled @ self.projection)], axis=-1)

    def kernel_values(self, points: np.ndarray) -> np.ndarray:
        """Return exp(-|point - prototype|^2) for each prototype."""
        exponents = 2 * points @ self.prototypes.T - np.sum(self.prototypes**2, axis=1)
        return np.asarray(np.exp(exponents - np.sum(points**2, axis=-1, keepdims=True)))

    def rows_of(self, boundaries: Sequence[Boundary]) -> np.ndarray:
        """Return the rows of weights for each boundary."""
        numbers = {phone: number for number, phone in enumerate(self.phones)}
        rows = []
        for before, after, parts_words in boundaries:
            left = BROAD_CLASSES.index(broad_classes(before, self.notation)[1])
            right = BROAD_CLASSES.index(broad_classes(after, self.notation)[0])
            own = (
                numbers.get(self.notation.unstressed(one), len(numbers)) for one in (before, after)
            )
            rows.append([0, left, right, left * len(BROAD_CLASSES) + right, *own, parts_words])
        counts = row_counts(self.phones)
        firsts = np.cumsum([0, *counts[:-1]])
        return np.asarray(np.reshape(rows, (-1, len(counts))) + firsts, int)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """Return its description and its arrays, for a model file."""
        description = {"notation": self.notation.value, "phones": self.phones}
        names = (part.name for part in fields(self) if part.name not in description)
        return description, {_PREFIX + name: getattr(self, name) for name in names}

    @classmethod
    def restored(cls, description: dict[str, Any], arrays: Arrays) -> "BoundaryMachine":
        """Rebuild a machine from a model file."""
        own = {
            name.removeprefix(_PREFIX): values.astype(np.float32)
            for name, values in arrays.items()
            if name.startswith(_PREFIX)
        }
        notation, phones = Notation(description["notation"]), tuple(description["phones"])
        return cls(notation=notation, phones=phones, **own)


def row_counts(phones: Sequence[str]) -> list[int]:
    """Return the number of rows of each kind: for all, classes, pairs, phones and words."""
    classes = len(BROAD_CLASSES)
    return [1, classes, classes, classes**2, len(phones) + 1, len(phones) + 1, 2]


def in_order(times: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Move some times. Two that would pass each other, or come too near, meet halfway."""
    least = np.cumsum(np.append(0, np.minimum(np.diff(times), _LEAST_LENGTH)))
    slack = np.clip(times + moves - least, times[0], times[-1] - least[-1])
    rising = np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]
    return np.asarray(least + rising / 2)
