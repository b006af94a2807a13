"""A recording's channels as one, at the sample rate that a front end takes."""

from collections.abc import Iterable, Iterator

import numpy as np

from svmhtk.errors import mismatch
from svmhtk.formats.audio import BLOCK_SAMPLES, Audio
from svmhtk.formats.config import Config, Setting
from svmhtk.frontend.config_keys import lookup

USUAL_RATE = 16_000  # in Hz
_CANCELLING = 0.5  # of the power of the mean of unrelated channels
_LOWEST_RATE, _HIGHEST_RATE = 1000, 1_000_000
_RATE_TOLERANCE = 0.005  # SOURCERATE = 227 is a fair way to write 44.1 kHz


def resampling_to(config: Config, period: float) -> Config:
    """Return a config that converts all audio to its own SOURCERATE, or else to ``period``."""
    return config.with_defaults({"RESAMPLE": "T", "SOURCERATE": repr(period)}, "the default")


def resampling(config: Config) -> Config:
    """Return a config that converts audio to its SOURCERATE, and refuses it if there is none."""
    if stated_period(config) is None:
        return config.followed_by(Setting("HPARM", "RESAMPLE", "T", "the default"))
    return config.with_defaults({"RESAMPLE": "T"}, "the default")


def with_sample_rate(config: Config, rate: float | None, place: str) -> Config:
    """Return ``config`` with a ``rate`` in Hz as its SOURCERATE, if one is given at ``place``."""
    if rate is None:
        return config
    require_usable_rate(rate, place)
    period, stated = 1e7 / rate, stated_period(config)
    if stated is None:
        config = config.followed_by(Setting("HPARM", "SOURCERATE", repr(period), place))
    elif not is_same_rate(period, stated):
        raise mismatch(place, f"{1e7 / stated:.0f} Hz, as SOURCERATE gives", rate)
    return resampling(config)


def require_usable_rate(rate: float, place: str) -> None:
    """Refuse a sample rate that is surely not in Hz."""
    if not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
        raise mismatch(place, f"a rate in Hz, from {_LOWEST_RATE} to {_HIGHEST_RATE}", rate)


def stated_period(config: Config) -> float | None:
    """Return SOURCERATE, which is a sample period in 100 ns, or None if it is unset."""
    setting = lookup(config, "SOURCERATE")
    return (setting.as_float() or None) if setting else None


def is_same_rate(period: float, other: float) -> bool:
    """Tell whether two sample periods stand for one rate."""
    return abs(period / other - 1) <= _RATE_TOLERANCE


def mono_samples(audio: Audio, *, channel: int | None, rate: float | None) -> np.ndarray:
    """Return one ``channel``, or the mean of all. A ``rate`` in Hz replaces the audio's own.

    Channels that would cancel, as those in opposite phase do, give way to the loudest.
    """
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
    # Unrelated channels would leave their mean 1 / channels of their power.
    if float(mean @ mean) * audio.channels**2 < _CANCELLING * float(np.vdot(block, block)):
        return block[:, np.einsum("tc,tc->c", block, block).argmax()]
    return np.trunc(mean) if audio.whole_numbers else mean  # HTK keeps the average in 16 bits


class Resampler:
    """Converts one recording, block by block. Every sample keeps its time."""

    def __init__(self, own_rate: float, rate: float) -> None:
        import soxr

        self._stream = soxr.ResampleStream(own_rate, rate, num_channels=1, dtype="float32")

    def feed(self, block: np.ndarray, *, is_last: bool = False) -> np.ndarray:
        """Return the next samples. Until the last block, the filter holds some back."""
        block = np.ascontiguousarray(block, np.float32)
        return np.asarray(self._stream.resample_chunk(block, last=is_last))


def _resampled(blocks: Iterable[np.ndarray], own_rate: float, rate: float) -> Iterator[np.ndarray]:
    resampler = Resampler(own_rate, rate)
    yield from map(resampler.feed, blocks)
    yield resampler.feed(np.zeros(0), is_last=True)
