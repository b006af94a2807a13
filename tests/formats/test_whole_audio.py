"""Audio is read whole, or refused with the cause. It is never cut in silence."""

import io
import os
import signal
import threading
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from oracles import ROOT, read_htk

from svmhtk.errors import SvmhtkError
from svmhtk.formats.audio import open_audio

FAULTS = ROOT / "tests/faults"
# Quiet and then loud, so that an MP3's first frames say little of its bit rate.
SAMPLES = np.random.default_rng(0).normal(0, 0.1, 48000) * (np.arange(48000) > 9000)
ID3V2 = b"ID3\x03\0\0\0\0\x01\x00" + b"\xff\xfb\x90\0" * 32
ID3V1 = b"TAG" + b"title".ljust(125)
CONTAINERS = ["WAV", "AIFF", "AU", "FLAC", "OGG", "MP3", "NIST", "RF64", "W64"]


def coded(container, samples=SAMPLES, rate=16000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format=container)
    return file.getvalue()


@pytest.fixture
def read(write):
    def read(data, segment=None):
        with open_audio(write("audio", data), segment) as audio:
            samples = np.vstack(list(audio.blocks))[:, 0]
        assert len(samples) == audio.length
        return samples

    return read


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("share", [0.3, 0.6, 0.97])
def test_a_truncated_file_is_refused(read, container, share):
    data = coded(container)
    assert len(read(data)) == len(SAMPLES)
    with pytest.raises(SvmhtkError, match="truncated"):
        read(data[: int(share * len(data))])


@pytest.mark.parametrize("container", CONTAINERS[:7])
@pytest.mark.parametrize(("before", "after"), [(ID3V2, b""), (b"", ID3V1), (2 * ID3V2, ID3V1)])
def test_tags_change_nothing(read, container, before, after):
    data = coded(container)
    np.testing.assert_array_equal(read(before + data + after), read(data))


def test_chunks_after_the_samples_change_nothing(read):
    data = coded("WAV")
    np.testing.assert_array_equal(
        read(data + b"LIST\3\0\0\0abc\0cue \0\0\0\0" + bytes(99)), read(data)
    )


@pytest.mark.parametrize("container", ["OGG", "MP3", "FLAC"])
def test_chained_streams_are_read_in_turn(read, container):
    first, second = coded(container), coded(container, SAMPLES[::-2])
    wanted = np.concatenate([read(first), read(second)])
    np.testing.assert_array_equal(read(first + second), wanted)
    np.testing.assert_allclose(read(first + second, (47000, 50000)), wanted[47000:50000], atol=0.1)
    with pytest.raises(SvmhtkError, match="streams that differ"):
        read(first + coded(container, rate=8000))


@pytest.mark.parametrize("container", ["WAV", "AIFF", "AU", "RF64"])
def test_joined_files_are_not_taken_for_the_first(read, container):
    with pytest.raises(SvmhtkError, match="joined"):
        read(2 * coded(container))


def test_segments_anywhere_in_a_long_ogg(write):
    rng, file = np.random.default_rng(1), io.BytesIO()
    with soundfile.SoundFile(file, "w", 16000, 1, format="OGG") as sound:
        for _ in range(30):
            sound.write(SAMPLES * rng.random())
    path = write("long.ogg", file.getvalue())
    whole = soundfile.read(path, dtype="float32")[0] * 32768
    for first in [*rng.integers(400_000, size=12).tolist(), len(whole) - 700]:
        with open_audio(path, (first, first + 500)) as audio:
            found = np.vstack(list(audio.blocks))[:, 0]
        np.testing.assert_allclose(found, whole[first : first + 500], atol=0.1)


def test_an_mp3_that_does_not_give_its_length(read):
    data = coded("MP3", SAMPLES[::-1])
    assert len(SAMPLES) <= len(read(data[data.index(data[:2], 100) :])) < len(SAMPLES) + 3000


def test_headers_with_wrong_lengths(read):
    whole, half, zero, streamed = (
        (FAULTS / "audio" / name).read_bytes()
        for name in ("whole.wav", "header_half.wav", "header_zero.wav", "streamed.flac")
    )
    wanted = read(whole)
    np.testing.assert_array_equal(read(zero), wanted)
    np.testing.assert_array_equal(read(streamed), wanted)
    np.testing.assert_array_equal(read(streamed, (100, 900)), wanted[100:900])
    with pytest.raises(SvmhtkError, match=f"expected {len(wanted)} bytes.*found {2 * len(wanted)}"):
        read(half)
    flac = bytearray(coded("FLAC"))
    flac[22:26] = (20000).to_bytes(4, "big")
    with pytest.raises(SvmhtkError, match="expected 20000 samples, as it says, found more"):
        read(bytes(flac))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("audio/truncated.ogg", "truncated"),
        ("truncated-wav-many-chunks/u.wav", "truncated"),
        ("sphere-shorten-message/u.sph", r"shorten compression \(sph2pipe"),
    ],
)
def test_the_cause_is_named(read, name, cause):
    with pytest.raises(SvmhtkError, match=cause):
        read((FAULTS / name).read_bytes())


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG", "MP3", "HTK"])
@pytest.mark.posix("named pipes")
def test_a_pipe(svmhtk, refused, write, container):
    data, config = coded(container), write("conf", "TARGETKIND = MFCC\nTARGETRATE = 100000")
    os.mkfifo("pipe")
    threading.Thread(target=write, args=("pipe", data), daemon=True).start()
    svmhtk("features", "-C", config, "pipe", "piped", write("file", data), "plain")
    np.testing.assert_array_equal(read_htk("piped"), read_htk("plain"))
    refused(["score", "pipe", "file", "-l", "out"], "pipe: expected a model in a file")


def test_an_ogg_that_ends_inside_its_first_page_is_truncated(refused, write):
    refused(["info", write("cut.ogg", b"OggS\x00\x02")], "cut.ogg", "truncated")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # of the files that an interrupt leaves open
@pytest.mark.parametrize("container", ["FLAC", "MP3"])
def test_the_decoder_does_not_swallow_ctrl_c(write, container):
    """Python itself drops the few in a thousand that meet a finaliser."""
    path, sent, received = write("audio", coded(container, SAMPLES[-3000:])), [], 0

    def interrupt(*_):
        sent.append(True)
        raise KeyboardInterrupt

    def read():
        with suppress(SvmhtkError), open_audio(path) as audio:
            list(audio.blocks)

    read()
    usual = signal.signal(signal.SIGALRM, interrupt)
    for delay in np.linspace(1e-3, 4e-3, 400):
        sent.clear()
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            while not sent:
                read()
        except KeyboardInterrupt:
            received += 1
    signal.signal(signal.SIGALRM, usual)
    assert received >= 380
