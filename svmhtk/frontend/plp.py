"""Perceptual linear prediction (H. Hermansky, JASA 87, 1990), on HTK's mel filter bank."""

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.frontend.analysis import Perception
from svmhtk.frontend.settings import FrontEnd


def perception_of(centres: np.ndarray, settings: FrontEnd, path: str) -> Perception:
    """Return the tables for filters whose ``centres`` are in Hz."""
    order = settings.lpcorder
    if settings.numceps > order:
        raise mismatch(path, f"NUMCEPS of at most LPCORDER, {order}", settings.numceps)
    if order > 2 * settings.numchans:
        raise mismatch(path, f"LPCORDER of at most twice NUMCHANS, {settings.numchans}", order)
    squares = centres**2
    equal_loudness = (squares / (squares + 1.6e5)) ** 2 * (squares + 1.44e6) / (squares + 9.61e6)
    # The end channels stand for 0 Hz and for the Nyquist frequency too.
    spectra = np.pad(np.eye(len(centres)), ((0, 0), (1, 1)), mode="edge")
    cosines = np.fft.irfft(spectra)[:, : order + 1].T
    return Perception(np.log(equal_loudness), settings.compressfact, np.ascontiguousarray(cosines))
