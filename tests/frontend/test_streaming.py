"""The front end gives the same features whether the samples come at once or in blocks."""

import numpy as np
import pytest
import soundfile
from oracles import REFERENCE

from svmhtk.formats.audio import Audio
from svmhtk.frontend.config_keys import load_config
from svmhtk.frontend.qualifiers import convert_kind
from svmhtk.frontend.reader import FeatureReader
from svmhtk.frontend.streaming import FeatureStream, SlidingWindow

SAMPLES = soundfile.read(REFERENCE / "audio/wide.wav", dtype="int16")[0].astype(np.float32)
CONFIG = "TARGETRATE = 100000\nSOURCERATE = 625\nRESAMPLE = T\nCAUSALNORM = T\nTARGETKIND = "


@pytest.mark.parametrize("block", [97, 1920, 1 << 20])
@pytest.mark.parametrize(
    ("kind", "rate"),
    [
        ("MFCC_E_D_A_Z", 16_000),
        ("MFCC_E_D_A_Z", 44_100),
        ("PLP_0_D_A_T_Z\nDELTAWINDOW = 3", 8000),
        ("MFCC_E_N_D", 16_000),
        ("FBANK_Z\nWINDOWSIZE = 50000", 16_000),  # with gaps between the windows
    ],
)
def test_features_are_exactly_those_of_the_whole(write, kind, rate, block):
    reader = FeatureReader.from_config(load_config([write("conf", CONFIG + kind)]))
    statics = reader.extract(Audio.of(SAMPLES[:, None], 1e7 / rate), "whole")
    stream = FeatureStream(reader, rate, "stream")
    parts = [stream.feed(SAMPLES[first : first + block]) for first in range(0, len(SAMPLES), block)]
    parts.append(stream.feed(SAMPLES[:0], is_last=True))
    assert all(len(frames) == len(levels) for frames, levels in parts)
    streamed = np.concatenate([frames for frames, _ in parts if len(frames)])
    np.testing.assert_array_equal(streamed, convert_kind(statics, reader.settings, "whole").frames)


@pytest.mark.parametrize("block", [1, 5, 12])
def test_a_window_starts_at_a_multiple_of_its_step(block):
    def smeared(rows):
        sums = np.convolve(np.pad(rows, (5, 4), "edge"), np.arange(1, 11), "valid")
        return np.repeat(sums[::3], 3)[: len(rows)]

    rows = np.random.default_rng(0).integers(100, size=50)
    window, settled = SlidingWindow(smeared, before=7, after=4, step=3), []
    for first in range(0, len(rows), block):
        results, span = window.feed(rows[first : first + block], is_last=first + block >= len(rows))
        assert len(results) <= 7 + 4 + 2 + block
        settled += list(results[span])
    assert settled == list(smeared(rows))
