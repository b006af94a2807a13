"""Samples from a pipe."""

import io

import numpy as np
import pytest
import soundfile

from svmhtk.errors import SvmhtkError
from svmhtk.formats.pcm_stream import PcmStream

SAMPLES = np.arange(-3000, 3000, 7, dtype="<i2")


class Trickle(io.RawIOBase):
    """A pipe that gives three bytes at a time."""

    def __init__(self, data):
        self._file = io.BytesIO(data)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._file.readinto(memoryview(buffer)[:3])


def coded(samples, form="WAV", subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, samples, 8000, subtype, format=form)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "rate"),
    [
        (SAMPLES.tobytes(), None),
        (SAMPLES.tobytes() + b"\1", None),
        (coded(SAMPLES), 8000),
        (coded(SAMPLES)[:40] + bytes(4) + SAMPLES.tobytes(), 8000),  # a length that is not known
        (coded(np.column_stack([SAMPLES - 5, SAMPLES + 5]), "WAVEX"), 8000),
    ],
    ids=["raw", "odd", "wav", "streamed", "stereo"],
)
def test_samples_survive_any_reads(data, rate):
    stream = PcmStream(io.BufferedReader(Trickle(data)), "stdin")
    assert stream.rate == rate
    np.testing.assert_array_equal(np.concatenate(list(stream.blocks())), SAMPLES)


@pytest.mark.parametrize(
    ("data", "phrase"),
    [
        (coded(SAMPLES, subtype="PCM_U8"), "8 bits"),
        (coded(SAMPLES, "FLAC"), "another kind of audio"),
        (coded(SAMPLES)[:30], "a whole WAV header"),
    ],
    ids=["bytes", "flac", "short"],
)
def test_other_audio_is_refused(data, phrase):
    with pytest.raises(SvmhtkError, match=phrase):
        PcmStream(io.BytesIO(data), "stdin")
