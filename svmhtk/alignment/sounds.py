"""Samples that know their place in a recording."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from svmhtk.frontend.extraction import FrameTimes

BLOCK_FRAMES = 3000  # a longer sound may change its speaker or its room


class Sound(NamedTuple):
    """Mono samples, as the front end takes them."""

    samples: np.ndarray
    rate: float
    times: FrameTimes
    start: float  # in the recording, in seconds
    end: float

    def between(self, start: float, end: float) -> "Sound":
        """Return the part that lies between two of the recording's times."""
        start = min(max(start, self.start), self.end)
        end = min(max(end, start), self.end)
        first, last = (round((time - self.start) * self.rate) for time in (start, end))
        return self._replace(samples=self.samples[first:last], start=start, end=end)

    def of_frames(self, first: int, end: int) -> "Sound":
        """Return the part that lies between the starts of two frames, or from one to the end."""
        start, stop = (round(self.start + frame * self.times.step, 5) for frame in (first, end))
        return self.between(start if first else self.start, stop if end < self.frames else self.end)

    def blocks(self) -> list["Sound"]:
        """Cut it into parts whose frames, end to end, are its own."""
        overhang = self.times.window - self.times.step
        firsts = range(0, max(1, self.frames - BLOCK_FRAMES // 2), BLOCK_FRAMES)
        edges = [*(self.start + first * self.times.step for first in firsts), self.end]
        return [self.between(start, end + overhang) for start, end in pairwise(edges)]

    @property
    def frames(self) -> int:
        """The number of whole windows."""
        window, step = round(self.times.window * self.rate), round(self.times.step * self.rate)
        return max(0, 1 + (len(self.samples) - window) // step)
