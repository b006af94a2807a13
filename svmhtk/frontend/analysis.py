"""The tables from which front_end.pxi turns windows of samples into features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class FilterBank(NamedTuple):
    """Triangles of peak 1. Each rises from the centre of the one before, and falls to the next."""

    edges: np.ndarray  # the first bin of each span between two centres, and the end of the last
    rises: np.ndarray  # how far each bin is through its span, from 0 to 1

    @classmethod
    def of(cls, positions: np.ndarray, *, first_bin: int, channels: int) -> "FilterBank":
        """``positions`` are those of the bins that count, where channel m has its centre at m."""
        edges = first_bin + np.searchsorted(positions, np.arange(channels + 2))
        return cls(edges.astype(np.int32), rises=np.append(np.zeros(first_bin), positions % 1))


class Perception(NamedTuple):
    """The steps of PLP from a filter bank to an autocorrelation."""

    log_loudness: np.ndarray  # of each channel
    compression: float
    cosines: np.ndarray  # (lags, channels)


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """All that is done to one window."""

    base: str  # MELSPEC, FBANK, MFCC or PLP
    shift: int  # in samples
    taper: np.ndarray
    fft_size: int
    pre_emphasis: float
    uses_power: bool
    filters: FilterBank
    removes_mean: bool = False
    raw_energy: bool = True
    perception: Perception | None = None
    # The matrix that gives cepstra: for MFCC from the log channels, and for PLP from its plain
    # cepstra and the log of its gain.
    outputs: np.ndarray | None = None

    @property
    def columns(self) -> int:
        """The number of values that a window gives, besides its energy."""
        return len(self.filters.edges) - 2 if self.outputs is None else len(self.outputs)

    @property
    def roots(self) -> np.ndarray:
        """The real and imaginary parts of exp(-2 pi i j / fft_size), for each j."""
        angles = -2 * np.pi / self.fft_size * np.arange(self.fft_size)
        return np.column_stack([np.cos(angles), np.sin(angles)])

    @property
    def places(self) -> np.ndarray:
        """Where the FFT takes each sample: in pairs, whose numbers have their bits reversed."""
        pairs = np.zeros(1, np.int32)
        while 2 * len(pairs) < self.fft_size:
            pairs = np.concatenate([2 * pairs, 2 * pairs + 1])
        return np.column_stack([2 * pairs, 2 * pairs + 1]).ravel()


def fft_size_for(length: int) -> int:
    """Return the first power of two that holds a window."""
    return 1 << (length - 1).bit_length()


def mel(hertz: np.ndarray | float) -> np.ndarray:
    """Return frequencies on the mel scale."""
    return np.asarray(1127 * np.log1p(np.asarray(hertz) / 700))
