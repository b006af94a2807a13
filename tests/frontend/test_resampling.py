"""Audio in blocks, at other rates and in MP3."""

import numpy as np
import pytest
import soundfile
from oracles import read_htk

from svmhtk.formats import audio as audio_files
from svmhtk.formats.audio import Audio, open_audio
from svmhtk.frontend.resampling import mono_samples


def burst(rate):
    """A tone of 700 Hz under a bell that peaks at 0.6 s."""
    seconds = np.arange(round(1.5 * rate)) / rate
    return 0.5 * np.sin(2 * np.pi * 700 * seconds) * np.exp(-(((seconds - 0.6) / 0.2) ** 2))


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 48000])
def test_every_sample_keeps_its_time(rate):
    blocks = np.array_split(np.float32(burst(rate))[:, None], 7)
    audio = Audio(blocks=blocks, period=1e7 / rate, length=round(1.5 * rate))
    found = mono_samples(audio, channel=None, rate=16000)
    np.testing.assert_allclose(found[:24000], burst(16000)[: len(found)], atol=1e-3)
    assert abs(len(found) - 24000) <= 1


@pytest.mark.parametrize("name", ["x.mp3", "x.ogg", "x.flac"])
def test_blocks_and_segments_are_those_of_the_whole_file(tmp_path, monkeypatch, name):
    path = str(tmp_path / name)
    noise = np.random.default_rng(0).normal(0, 0.02, 66150)
    soundfile.write(path, burst(44100) + noise, 44100)
    whole = soundfile.read(path, dtype="float32")[0] * 32768
    monkeypatch.setattr(audio_files, "BLOCK_SAMPLES", 5000)
    with open_audio(path) as audio:
        np.testing.assert_allclose(np.vstack(list(audio.blocks))[:, 0], whole, atol=0.1)
    with open_audio(path, (20000, 40000)) as audio:
        np.testing.assert_allclose(
            np.vstack(list(audio.blocks))[:, 0], whole[20000:40000], atol=0.1
        )


def test_a_config_may_ask_for_resampling(svmhtk, refused, write):
    for rate in (16000, 44100):
        soundfile.write(f"{rate}.wav", burst(rate), rate, "FLOAT")
    coding = "TARGETKIND = FBANK\nTARGETRATE = 100000\nSOURCERATE = 625\n"
    refused(["features", "-C", write("conf", coding), "44100.wav", "out"], "RESAMPLE = T")
    write("conf", coding + "RESAMPLE = T")
    for rate in (16000, 44100):
        svmhtk("features", "-C", "conf", f"{rate}.wav", rate)
    np.testing.assert_allclose(read_htk("44100")[40:80], read_htk("16000")[40:80], atol=0.02)


def test_headerless_samples_that_start_like_an_mp3(svmhtk, write):
    samples = np.full(800, 1000, "<i2")
    samples[:2] = np.frombuffer(b"\xff\xfb\x90\x00", "<i2")
    coding = "TARGETKIND = MFCC\nTARGETRATE = 100000\nSOURCERATE = 625\nSOURCEFORMAT = NOHEAD"
    svmhtk("features", "-C", write("conf", coding), write("raw", samples.tobytes()), "out")
    assert len(read_htk("out")) == 3
