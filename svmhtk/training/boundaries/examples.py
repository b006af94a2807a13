"""The boundaries of an alignment, each with the time to which someone has moved it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.boundary_machine import Boundary, boundaries_at
from svmhtk.evaluation.interval_pairs import paired_intervals
from svmhtk.formats.alignments import AlignedWord, phone_intervals, spoken_intervals
from svmhtk.formats.textgrid import Interval
from svmhtk.frontend.boundary_features import BoundaryFeatures

TIERS = ("phones", "words")
_LEAST_MOVE = 0.0005  # seconds; a smaller one is rounding


class Examples(NamedTuple):
    """One speaker's boundaries in one recording. An *edge* is the start or end of an interval."""

    name: str  # of the recording
    times: np.ndarray  # as they were aligned, with the recording's start and end
    edges: dict[str, tuple[np.ndarray, np.ndarray]]  # by tier: places in times, and the right times
    places: np.ndarray  # in times, of the boundaries that are learnt from
    boundaries: list[Boundary]
    moves: np.ndarray  # the right one of each of those
    features: np.ndarray

    @classmethod
    def of(
        cls,
        name: str,
        words: Sequence[AlignedWord],
        corrected: Mapping[str, Sequence[Interval]],
        sound: BoundaryFeatures,
        *,
        seconds: float,
        most: int,
    ) -> "Examples":
        """Pair the tiers. Where the words and the phones disagree, the one that moved is right."""
        phones = phone_intervals(words)
        aligned = {"phones": phones, "words": spoken_intervals(words)}
        times = np.unique([0.0, seconds, *(time for phone in phones for time in phone[1:])])
        edges, moves_at = {}, defaultdict(list)
        for tier in (tier for tier in TIERS if tier in corrected):
            pairs = paired_intervals(corrected[tier], aligned[tier])
            right, found = (np.ravel([pair[side][1:] for pair in pairs]) for side in (0, 1))
            edges[tier] = np.searchsorted(times, found), right
            for place, move in zip(edges[tier][0].tolist(), (right - found).tolist(), strict=True):
                moves_at[place].append(move)
        places = np.array(sorted(moves_at.keys() - {0, len(times) - 1}), int)
        places = places[:: 1 + len(places) // most]
        moves = np.array([_agreed(moves_at[place]) for place in places.tolist()])
        features = sound.of(times[places - 1], times[places], times[places + 1])
        boundaries = boundaries_at(times[places].tolist(), words)
        return cls(name, times, edges, places, boundaries, moves, features)

    @property
    def is_corrected(self) -> bool:
        """Whether any boundary was moved."""
        return bool((np.abs(self.moves) > _LEAST_MOVE).any())

    def part(self, span: slice) -> "Examples":
        """Return those of only some of the boundaries."""
        places, moves, features = self.places[span], self.moves[span], self.features[span]
        return self._replace(
            places=places, boundaries=self.boundaries[span], moves=moves, features=features.copy()
        )

    def errors(self, times: np.ndarray) -> dict[str, np.ndarray]:
        """Return for each tier the absolute errors of other ``times``, at these boundaries."""
        return {
            tier: np.abs(times[places] - right)[np.isin(places, self.places)]
            for tier, (places, right) in self.edges.items()
        }


def _agreed(moves: list[float]) -> float:
    return float(np.median([move for move in moves if abs(move) > _LEAST_MOVE] or moves))
