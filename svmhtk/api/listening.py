"""Recognise audio while it arrives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from svmhtk.api.arguments import audio_of
from svmhtk.formats.live_results import Result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from svmhtk.recognition import stream

__all__ = ["Result", "Stream"]


class Stream:
    """What ``svmhtk listen`` runs, from ``Model.stream``. It is for one thread at a time."""

    def __init__(self, started: stream.Stream) -> None:
        self._stream = started
        self._odd_byte = b""

    @property
    def rate(self) -> float:
        """The sample rate that ``feed`` takes, in Hz."""
        return self._stream.rate

    def start(self) -> None:
        """Forget all that was heard. A stream that is new or finished has been started already."""
        self._odd_byte = b""
        self._stream.start()

    def feed(self, samples: ArrayLike | bytes | bytearray) -> list[Result]:
        """Take any number of samples, and return the results that they bring, if any.

        They are as ``Model.features_of`` takes them, or the bytes of 16-bit mono samples.
        """
        import numpy as np

        from svmhtk.frontend.resampling import mono_samples

        if isinstance(samples, bytes | bytearray):
            data = self._odd_byte + samples
            samples = np.frombuffer(data, "<i2", count=len(data) // 2)
            self._odd_byte = data[samples.nbytes :]
        if isinstance(samples, np.ndarray) and samples.dtype == np.int16 and samples.ndim == 1:
            return self._stream.feed(samples)  # short blocks would spend more on the checks
        audio = audio_of(samples, self.rate)
        return self._stream.feed(mono_samples(audio, channel=None, rate=None))

    def finish(self) -> list[Result]:
        """End the audio, and return the last results."""
        self._odd_byte = b""
        return self._stream.finish()
