"""Short spectra in a few mel bands, in which a boundary shows more sharply than in features."""

from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from svmhtk.frontend.analysis import Analysis, FilterBank, fft_size_for, mel
from svmhtk.runtime.instruction_sets import vector_kernels

BANDS = 16
_LEAST_POWER = 100.0  # on the 16-bit scale; changes below this are rounding


class BandEnergies(NamedTuple):
    """The log power in each band. Row i belongs to the time ``(i + lag) * step`` seconds."""

    logs: np.ndarray
    step: float
    lag: float

    @classmethod
    def of(cls, samples: np.ndarray, rate: float, *, step: float, window: float) -> "BandEnergies":
        """Take a ``window`` every ``step`` seconds, as nearly as whole samples allow."""
        shift, length = max(1, round(step * rate)), max(2, round(window * rate))
        powers = np.zeros((1 + max(0, len(samples) - length - 1) // shift, BANDS), np.float32)
        if len(samples) > length:
            extractor = _band_extractor(vector_kernels(), rate, length, shift)
            samples = np.ascontiguousarray(samples, np.float32)
            extractor.extract(samples, powers, np.empty(len(powers)))
        logs = np.log(powers + _LEAST_POWER, out=powers)
        return cls(logs, shift / rate, lag=(length + 1) / 2 / shift)


@lru_cache(maxsize=4)
def _band_extractor(simd: ModuleType, rate: float, length: int, shift: int) -> Any:
    """Each window starts with one more sample, which serves only for the pre-emphasis."""
    fft_size = fft_size_for(length + 1)
    positions = mel(rate / fft_size * np.arange(1, fft_size // 2)) / mel(rate / 2) * (BANDS + 1)
    analysis = Analysis(
        base="MELSPEC",
        shift=shift,
        taper=np.append(0, np.hamming(length)),
        fft_size=fft_size,
        pre_emphasis=0.97,
        uses_power=True,
        filters=FilterBank.of(positions, first_bin=1, channels=BANDS),
    )
    return simd.FeatureExtractor(analysis)
