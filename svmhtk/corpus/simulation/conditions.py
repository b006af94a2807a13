"""A recording as another speaker might have made it, in another place and with other equipment.

Nothing delays or pads the speech, so the original's alignment fits a copy once it is stretched.
The speed, the room, the noise and the filters all act on one spectrum of the whole recording.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.corpus.simulation import channels
from svmhtk.corpus.simulation.channels import TELEPHONE_RATE
from svmhtk.corpus.simulation.noises import random_noise
from svmhtk.corpus.simulation.rooms import random_response

_SPEEDS = (0.85, 1.0, 1.25)  # the least, the likeliest and the most
_GAINS = (-35.0, 0.0, 10.0)  # dB, likewise
_SNRS = (3.0, 25.0)  # dB
_SHARES = {"room": 0.4, "noise": 0.6, "microphone": 0.6, "telephone": 0.3, "codec": 0.15}
_GATE_SHARE = 0.1
_LAWS = ("ULAW", "ULAW", "ALAW", None)  # of a telephone; None is linear
_CODEC_EDGES = (0.55, 0.95)  # of the Nyquist frequency
_LOWEST_RMS = 60.0  # no gain goes below it, lest the quantiser leave nothing of the speech
_FILTER_SECONDS = 0.05  # the filters' ringing, which must not wrap round
_GAIN_POINTS = 1024  # at least; a response is interpolated between them


@dataclass(frozen=True, kw_only=True)
class Condition:
    """The steps that a copy goes through. Their details are drawn as it is made."""

    speed: float = 1.0
    room: bool = False
    snr: float | None = None  # dB, before the microphone; None adds no noise
    microphone: bool = False
    telephone: bool = False
    law: str | None = None  # of the telephone's quantiser
    codec: bool = False
    gain: float = 0.0  # dB
    gate: bool = False

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Condition":
        """Draw a condition that changes more than the speed and the level."""
        has: dict[str, bool] = {}
        while not any(has.values()):
            has = {step: rng.random() < share for step, share in _SHARES.items()}
        return cls(
            speed=rng.triangular(*_SPEEDS),
            room=has["room"],
            snr=rng.uniform(*_SNRS) if has["noise"] else None,
            microphone=has["microphone"],
            telephone=has["telephone"],
            law=_LAWS[rng.integers(len(_LAWS))] if has["telephone"] else None,
            codec=has["codec"],
            gain=rng.triangular(*_GAINS),
            gate=rng.random() < _GATE_SHARE,
        )

    def apply(
        self, samples: np.ndarray, rate: float, rng: np.random.Generator, rooms: Sequence[str] = ()
    ) -> np.ndarray:
        """Return a float32 copy of ``samples``, which are at ``rate`` Hz on the 16-bit scale."""
        from scipy import fft

        clean = np.asarray(samples - samples.mean(), np.float32)
        spectrum, length = self._spectrum(clean, rate, rng, rooms)
        size = 2 * (len(spectrum) - 1)
        # A telephone's codec and quantiser work at its own rate.
        is_narrowed = self.telephone and rate > TELEPHONE_RATE
        own_size = math.ceil(size * TELEPHONE_RATE / rate) if is_narrowed else size
        own_size = fft.next_fast_len(own_size, real=True)
        copy = fft.irfft(spectrum, own_size)[: math.ceil(length * own_size / size)]
        if self.codec:
            copy = channels.with_codec_artefacts(copy, rng)
        level = max(_rms(clean) * 10 ** (self.gain / 20), min(_rms(clean), _LOWEST_RMS))
        copy = channels.in_16_bits(copy * (level / (_rms(copy) or 1)))
        if self.law:
            copy = channels.companded(copy, self.law)
        if self.gate:
            copy = channels.gated(copy, clean, rate)
        if own_size != size:
            import soxr  # as the front end resamples such a file

            copy = soxr.resample(np.pad(copy, (0, 1)), rate * own_size / size, rate)
        return np.asarray(copy[:length])

    def _spectrum(
        self, clean: np.ndarray, rate: float, rng: np.random.Generator, rooms: Sequence[str]
    ) -> tuple[np.ndarray, int]:
        """Return the spectrum after all the linear steps, and the length of the copy in it."""
        from scipy import fft

        response = random_response(rooms, rate, rng) if self.room else None
        tail = _FILTER_SECONDS * rate + (0 if response is None else len(response))
        old_size = _even_fast_size(len(clean) + tail * self.speed)
        size = _even_fast_size(old_size / self.speed * 0.99)  # since sizes are rounded up
        spectrum = fft.rfft(clean, old_size)[: size // 2 + 1]
        spectrum = np.pad(spectrum, (0, size // 2 + 1 - len(spectrum)))
        length = max(1, round(len(clean) * size / old_size))
        if response is not None:
            spectrum *= fft.rfft(response, size)
        if self.snr is not None:
            noise = random_noise(clean, size, rate, rng)
            # The noise fills the padding too, which the speech does not.
            level = _rms(spectrum) * math.sqrt(size / length) * 10 ** (-self.snr / 20)
            spectrum += noise * (level / (_rms(noise) or 1))
        if self.microphone or self.telephone or self.codec:
            spectrum *= self._gains(len(spectrum), rate, rng)
        return spectrum, length

    def _gains(self, bins: int, rate: float, rng: np.random.Generator) -> np.ndarray:
        """Return the response of all the filters together, which has zero phase."""
        step = max(1, bins // _GAIN_POINTS)
        hertz = np.arange(0, bins + step, step) * (rate / 2 / (bins - 1))
        gains = np.ones(len(hertz), np.float32)
        if self.microphone:
            gains *= channels.microphone_gains(hertz, rng)
        if self.telephone:
            gains *= channels.telephone_gains(hertz, rng)
        if self.codec:
            edge = max(rng.uniform(*_CODEC_EDGES) * rate / 2, 3400)
            gains *= channels.low_pass(hertz, edge, 1.04 * edge)
        shares = np.arange(step, dtype=np.float32) / step
        return np.ravel(gains[:-1, None] + np.diff(gains)[:, None] * shares)[:bins]


def in_random_condition(
    samples: np.ndarray, rate: float, rooms: Sequence[str], seed: Sequence[int]
) -> np.ndarray:
    """Return a copy of a recording, in the condition that ``seed`` decides."""
    rng = np.random.default_rng(seed)
    return Condition.random(rng).apply(samples, rate, rng, rooms)


def _even_fast_size(least: float) -> int:
    from scipy import fft

    return 2 * int(fft.next_fast_len(math.ceil(least / 2), real=True))


def _rms(values: np.ndarray) -> float:
    return math.sqrt(float(np.vdot(values, values).real) / len(values))
