"""A recording's channels as one, at the sample rate that a front end takes."""

from collections.abc import Iterable, Iterator

import numpy as np

from svmhtk.formats.audio import BLOCK_SAMPLES, Audio
from svmhtk.formats.config import Config

USUAL_RATE = 16_000  # in Hz


def resampling_to(config: Config, period: float | None = None) -> Config:
    """Return a config that takes audio at any rate, and converts it to its own SOURCERATE.

    Where it has none, that is ``period``, or else that of the usual rate.
    """
    values = {"RESAMPLE": "T", "SOURCERATE": repr(period or 1e7 / USUAL_RATE)}
    return config.with_defaults(values, "the default")


def mono_samples(audio: Audio, *, channel: int | None, rate: float | None) -> np.ndarray:
    """Return one ``channel``, or the mean of all. A ``rate`` in Hz replaces the audio's own."""
    blocks: Iterable[np.ndarray] = (_mono(block, audio, channel) for block in audio.blocks)
    if rate is not None:
        blocks = _resampled(blocks, 1e7 / audio.period, rate)
    elif audio.length <= BLOCK_SAMPLES:
        blocks = list(blocks)
        if len(blocks) == 1:
            return np.ascontiguousarray(blocks[0], np.float32)
    # One buffer grows in place, since joining a list of blocks would hold an hour twice.
    joined = bytearray()
    for block in blocks:
        joined += np.ascontiguousarray(block, np.float32).data
    return np.frombuffer(joined, np.float32)


def _mono(block: np.ndarray, audio: Audio, channel: int | None) -> np.ndarray:
    if channel is not None or audio.channels == 1:
        return block[:, channel or 0]
    mean = np.asarray(block.mean(axis=1))
    return np.trunc(mean) if audio.whole_numbers else mean  # HTK keeps the average in 16 bits


def _resampled(blocks: Iterable[np.ndarray], own_rate: float, rate: float) -> Iterator[np.ndarray]:
    """The filter's delay is taken out, so every sample keeps its time."""
    import soxr

    stream = soxr.ResampleStream(own_rate, rate, num_channels=1, dtype="float32")
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block, np.float32))
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
