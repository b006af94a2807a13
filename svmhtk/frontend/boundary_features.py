"""What a boundary machine knows of each time to which it might move a boundary."""

import numpy as np

from svmhtk.frontend.band_energies import BANDS, BandEnergies

_STEP, _WINDOW = 0.0025, 0.010  # seconds
# The moves that are weighed, in seconds. They are sparse far away, where only a pause's edge goes.
_REACHES = np.concatenate(
    [np.arange(_STEP, 0.051, _STEP), np.arange(0.055, 0.08, 0.005), np.arange(0.08, 0.161, 0.01)]
)
MOVES = np.concatenate([-_REACHES[::-1], [0], _REACHES])
_SPANS = (2, 5, 12)  # steps on each side of a time, whose mean spectra are compared
_MOVE_SCALES = (0.005, 0.015, 0.05)  # seconds
_RANGE = 9.0  # nats below the loudest time nearby, beyond which all is alike
_MOST_OF_A_PHONE = 40  # steps beside the boundary, from which its spectrum is taken

SPECTRAL_FEATURES = BANDS * (len(_SPANS) + 2)
FEATURES = SPECTRAL_FEATURES + 2 * len(_SPANS) + 7 + 2 * len(_MOVE_SCALES) + 4


class BoundaryFeatures:
    """Those of one passage."""

    def __init__(self, samples: np.ndarray, rate: float) -> None:
        logs, self._step, self._lag = BandEnergies.of(samples, rate, step=_STEP, window=_WINDOW)
        self._sums = np.cumsum(np.vstack([np.zeros(BANDS), logs]), axis=0)

    def of(self, starts: np.ndarray, times: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return (boundaries, moves, features) for some ``times`` between two intervals each."""
        start, at, end = (self._row(np.asarray(one)[:, None]) for one in (starts, times, ends))
        rows = self._row(times[:, None] + MOVES)
        sides = [(self._mean(rows - n, rows), self._mean(rows, rows + n)) for n in _SPANS]
        changes = [right - left for left, right in sides]
        sizes = [np.sqrt(np.mean(change**2, axis=2)) for change in changes]

        # Where each side lies on the line from the earlier phone's spectrum to the later one's.
        first, last = (
            np.maximum(start, at - _MOST_OF_A_PHONE),
            np.minimum(end, at + _MOST_OF_A_PHONE),
        )
        earlier = self._mean((3 * first + at) // 4, (first + 3 * at) // 4 + 1)
        later = self._mean((3 * at + last) // 4, (at + 3 * last) // 4 + 1)
        axis = (later - earlier) / (np.sum((later - earlier) ** 2, axis=2, keepdims=True) + 1)
        along = [np.sum(change * axis, axis=2) for change in changes]
        place = np.sum(((sides[0][0] + sides[0][1]) - (earlier + later)) / 2 * axis, axis=2)
        passed = np.cumsum(np.clip(place, -0.5, 0.5) * np.gradient(MOVES), axis=1)
        peaks = [size / (size.max(axis=1, keepdims=True) + 0.1) for size in sizes[:2]]
        above_least = passed - passed.min(axis=1, keepdims=True)
        progress = [
            place,
            np.abs(place),
            np.minimum(place**2, 0.25),
            above_least,
            np.sqrt(above_least),
        ]

        powers = [np.log(np.exp(side).mean(axis=2)) for side in sides[1]]
        loudness = [
            np.maximum(own - powers[0].max(axis=1, keepdims=True), -_RANGE) for own in powers
        ]

        moves = np.broadcast_to(MOVES, rows.shape)
        by_move = [
            np.tanh(move / scale) for scale in _MOVE_SCALES for move in (moves, np.abs(moves))
        ]
        lengths = [times[:, None] + MOVES - starts[:, None], ends[:, None] - times[:, None] - MOVES]
        durations = [np.log(np.clip(length, 0.005, 0.2)) for length in lengths]
        scalars = np.stack(
            [*sizes, *along, *peaks, *progress, *by_move, *durations, *loudness], axis=2
        )
        levels = [side - np.maximum(earlier, later) for side in sides[1]]
        return np.concatenate([*changes, *levels, scalars], axis=2, dtype=np.float32)

    def _row(self, times: np.ndarray) -> np.ndarray:
        """Return the first spectrum after each time."""
        return np.asarray(np.round(times / self._step - self._lag + 0.5).astype(int))

    def _mean(self, firsts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        firsts = np.clip(firsts, 0, len(self._sums) - 2)
        ends = np.clip(ends, firsts + 1, len(self._sums) - 1)
        return np.asarray((self._sums[ends] - self._sums[firsts]) / (ends - firsts)[..., None])
