"""Perceptual linear prediction (H. Hermansky, JASA 87, 1990), on HTK's mel filter bank."""

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.frontend.settings import FrontEnd


def plp_cepstra(
    channels: np.ndarray, centres: np.ndarray, settings: FrontEnd, path: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's cepstra before liftering, and the log of its prediction's gain.

    ``channels`` are the outputs of filters whose ``centres`` are in Hz.
    """
    order = settings.lpcorder
    if settings.numceps > order:
        raise mismatch(path, f"NUMCEPS of at most LPCORDER, {order}", settings.numceps)
    if order > 2 * settings.numchans:
        raise mismatch(path, f"LPCORDER of at most twice NUMCHANS, {settings.numchans}", order)
    squares = centres**2
    equal_loudness = (squares / (squares + 1.6e5)) ** 2 * (squares + 1.44e6) / (squares + 9.61e6)
    loudness = (np.maximum(channels, 1.0) * equal_loudness) ** settings.compressfact
    # The end channels stand for 0 Hz and for the Nyquist frequency too.
    spectrum = np.pad(loudness, ((0, 0), (1, 1)), mode="edge")
    autocorrelation = np.fft.irfft(spectrum)[:, : order + 1]
    predictor, gain = _durbin(autocorrelation.T)
    return _cepstra(predictor, settings.numceps).T, np.log(gain)


def _durbin(autocorrelation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients of A(z) from a_0 = 1 on, and the error. Frames are columns."""
    predictor, error = np.zeros_like(autocorrelation), autocorrelation[0].copy()
    predictor[0] = 1
    for order in range(1, len(predictor)):
        reflection = -(predictor[:order] * autocorrelation[order:0:-1]).sum(axis=0) / error
        predictor[: order + 1] += reflection * predictor[order::-1]
        error *= 1 - reflection**2
    return predictor, error


def _cepstra(predictor: np.ndarray, count: int) -> np.ndarray:
    """Return the cepstra of 1 / A(z): c_n = -a_n - sum_k (k / n) c_k a_(n-k), for 0 < k < n."""
    cepstra = np.zeros((count + 1, predictor.shape[1]))
    for n in range(1, count + 1):
        earlier = np.arange(1, n)
        cepstra[n] = -predictor[n] - (earlier / n) @ (cepstra[earlier] * predictor[n - earlier])
    return cepstra[1:]
