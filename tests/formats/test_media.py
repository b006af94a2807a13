"""Phone and video files give the samples of the WAV that they were made from, or a clear error."""

import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from helpers.textgrids import tiers_of
from oracles import ROOT

from svmhtk.errors import SvmhtkError
from svmhtk.formats.audio import open_audio

RATE = 48000
TIMES = np.arange(3 * RATE) / RATE
CHIRP = (8000 * np.sin(2 * np.pi * (200 + 300 * TIMES) * TIMES)).astype(np.int16)
CODECS = {"m4a": "aac", "mp4": "aac", "mov": "pcm_s16le", "webm": "libopus"}


def encoded(path, samples=CHIRP, rate=RATE, **options):
    with av.open(path, "w", options=options) as container:
        sound = container.add_stream(CODECS[path.rpartition(".")[2]], rate, layout="mono")
        if path.endswith(".mp4"):
            film = container.add_stream("mpeg4", 1, width=16, height=16)
            for _ in range(5):  # which outlasts the sound
                container.mux(film.encode(av.VideoFrame(16, 16, "yuv420p")))
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*sound.encode(frame), *sound.encode(None)])
    return path


def read(path, segment=None):
    with open_audio(path, segment) as audio:
        assert audio.period == 1e7 / RATE
        return np.vstack(list(audio.blocks))[:, 0]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("extension", CODECS)
def test_the_samples_keep_their_times(extension):
    found = read(encoded(f"take.{extension}"))
    assert len(CHIRP) <= len(found) < len(CHIRP) + 2048
    assert np.std(found[: len(CHIRP)] - CHIRP) < 0.1 * CHIRP.std()
    np.testing.assert_array_equal(read(f"take.{extension}", (5000, 6000)), found[5000:6000])


@pytest.mark.parametrize("extension", CODECS)
@pytest.mark.parametrize("options", [{}, {"movflags": "faststart"}])
def test_a_truncated_file_is_refused(extension, options):
    path = Path(encoded(f"take.{extension}", **options))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(SvmhtkError, match="truncated"):
        read(str(path))


def test_without_the_extra_it_is_named(monkeypatch):
    encoded("take.m4a")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(SvmhtkError, match=r"take.m4a.*\[media\]"):
        read("take.m4a")


@pytest.mark.slow
def test_align_finds_the_same_words_in_a_phone_recording(svmhtk):
    samples, rate = soundfile.read(ROOT / "tests/english/books.flac", dtype="int16")
    Path("corpus").mkdir()
    soundfile.write("corpus/plain.wav", samples, rate)
    encoded("corpus/phone.m4a", samples, rate)
    for name in ("plain", "phone"):
        Path(f"corpus/{name}.txt").write_text(
            "he said don't stop now and bought 21 well known books"
        )
    svmhtk("align", "corpus", "out")
    plain, phone = (
        [start for start, _, word in tiers_of(f"out/{name}.TextGrid")["words"] if word]
        for name in ("plain", "phone")
    )
    assert np.median(np.abs(np.subtract(plain, phone))) < 0.005
