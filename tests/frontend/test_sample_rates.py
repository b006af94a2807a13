"""One recording at any rate gives the same words, or a refusal that names the remedy."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from helpers.whistles import BOOTSTRAP
from oracles import read_htk

import svmhtk as api
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf

RATES = (16000, 44100, 48000)
CONFIG = "TARGETKIND = MFCC_E_D_A_Z\nTARGETRATE = 100000\nWINDOWSIZE = 250000\nHIFREQ = 7000\n"
WORDS = ["-I", "words.mlf", "--dict", "dict"]
# Each takes MODEL, and test0.wav by way of the list.
VERBS = {
    "score": ["score", "MODEL", "-S", "one.scp", "-l", "scores"],
    "decode": ["decode", "--model", "MODEL", "-S", "one.scp", "-w", "net", "-i", "out", "dict"],
    "tune": ["tune", "MODEL", "-S", "one.scp", *WORDS, "-w", "net", "-o", "tuned"],
    "plot": ["plot", "MODEL", "test0.wav", "-w", "net", "--dict", "dict", "-o", "one.svg"],
    "report": ["report", "--model", "MODEL", "-S", "one.scp", *WORDS, "-o", "page", "words.mlf"],
    "align": [
        "align",
        "corpus",
        "aligned",
        "--model",
        "MODEL",
        "--dict",
        "dict",
        "--format",
        "json",
    ],
    "compress": [
        "compress",
        "MODEL",
        "--size",
        30,
        "--epochs",
        2,
        "--kmce-epochs",
        0,
        "-S",
        "train.scp",
        "-I",
        "states.mlf",
        "-o",
        "small",
    ],
}


def resample(name, rate):
    samples, own_rate = soundfile.read(name)
    soundfile.write(name, soxr.resample(samples, own_rate, rate), rate)


@pytest.fixture
def said(svmhtk, whistles, write):
    """In the working folder: a ``model`` that knows its rate, and one that is ``unknowing``."""
    whistles(rate=16000)
    svmhtk(*BOOTSTRAP, "-C", write("conf", CONFIG), "--alignment", "states.mlf")
    svmhtk("features", "-C", "conf", *(f"train{n}.{e}" for n in range(30) for e in ("wav", "fea")))
    write("features.scp", Path("train.scp").read_text().replace(".wav", ".fea"))
    svmhtk("train", "-C", "conf", "-S", "features.scp", "-I", "states.mlf", "-o", "unknowing")
    words = next(own.words() for own in read_mlf("words.mlf") if "test0" in own.pattern)
    write("one.scp", "test0.wav\n")
    write("corpus/test0.txt", " ".join(words))
    Path("corpus/test0.wav").symlink_to("../test0.wav")
    return words


def command(verb, model):
    return [model if part == "MODEL" else part for part in VERBS[verb]]


@pytest.mark.slow
def test_every_verb_resamples_or_refuses(said, svmhtk):
    results = []
    for rate in RATES:
        resample("test0.wav", rate)
        resample("train0.wav", rate)
        for verb in VERBS:
            assert "--sample-rate HZ" in svmhtk(*command(verb, "unknowing"), status=1).err
            if rate == RATES[-1]:
                svmhtk(*command(verb, "unknowing"), "--sample-rate", 16000)
            assert "lacks the band" not in svmhtk(*command(verb, "model")).err
        assert read_mlf("out")[0].words() == said
        words = json.loads(Path("aligned/test0.json").read_text())["words"]
        results.append((read_htk("scores/test0.sco").argmin(axis=1), [w["end"] for w in words]))
    for states, ends in results[1:]:
        assert np.mean(states == results[0][0]) > 0.95
        np.testing.assert_allclose(ends, results[0][1], atol=0.011)


@pytest.mark.slow
def test_python_resamples_or_refuses(said):
    for rate in RATES:
        resample("test0.wav", rate)
        samples = soundfile.read("test0.wav")[0]
        for model in (api.load("model"), api.load("unknowing", sample_rate=16000)):
            for features in (model.features("test0.wav"), model.features_of(samples, rate)):
                words = model.decoder("net", "dict").decode(model.score(features))
                assert [word.text for word in words] == said
            aligned = model.aligner("dict").align(samples, " ".join(said), rate=rate)
            assert aligned.words[0].start == pytest.approx(words[0].start, abs=0.03)
    unknowing = api.load("unknowing")
    assert unknowing.features("train0.fea").shape[1] == 39
    for call in (
        lambda: unknowing.features("test0.wav"),
        lambda: unknowing.features_of(samples, 48000),
        lambda: unknowing.aligner("dict"),
    ):
        with pytest.raises(api.SvmhtkError, match="sample_rate="):
            call()


@pytest.mark.slow
def test_a_rate_that_is_given_is_recorded(said, svmhtk, refused, write):
    train = ["train", "-C", "conf", "-S", "features.scp", "-I", "states.mlf", "-o", "trained"]
    for arguments in (train, command("tune", "unknowing"), command("compress", "unknowing")):
        svmhtk(*arguments, "--sample-rate", 16000)
        assert load_model(arguments[-1]).front_end["sourcerate"] == 625
    assert "16000 Hz" in svmhtk("info", "trained").out
    refused([*command("score", "model"), "--sample-rate", 8000], "--sample-rate", "in the model")
    other = ["-C", write("rate", "SOURCERATE = 1250"), "--sample-rate", 16000]
    refused([*command("score", "unknowing"), *other], "8000 Hz, as SOURCERATE gives")
    refused([*command("score", "unknowing"), "--sample-rate", 16], "a rate in Hz")


@pytest.mark.slow
def test_a_missing_band_is_reported_once(said, svmhtk, caplog):
    for name in ("test0.wav", "test1.wav"):
        resample(name, 8000)
    messages = svmhtk("score", "model", "test0.wav", "test1.wav", "-l", "out").err
    assert messages.count("lacks the band from 4000 to 7000 Hz") == 1
    with caplog.at_level(logging.WARNING):
        api.load("model").features_of(np.random.default_rng(0).normal(0, 0.1, 8000), 11025)
    assert "at 11025 Hz lacks the band" in caplog.text
    resample("test2.wav", 14000)
    assert "warning" not in svmhtk("score", "model", "test2.wav", "-l", "out").err


@pytest.mark.slow
def test_headerless_audio_is_resampled_from_the_rate_in_its_config(said, svmhtk, write):
    resample("test0.wav", 40000)
    write("test0.raw", soundfile.read("test0.wav", dtype="int16")[0].tobytes())
    write("one.scp", "test0.raw")
    config = write("raw", "SOURCEFORMAT = NOHEAD\nSOURCERATE = 250\n")
    svmhtk(*command("decode", "model"), "-C", config)
    assert read_mlf("out")[0].words() == said


def test_hcopys_stand_in_keeps_htks_ways(svmhtk, refused, whistles, write):
    whistles(rate=44100)
    svmhtk("features", "-C", write("conf", CONFIG), "test0.wav", "own.fea")
    other = write("other", CONFIG + "SOURCERATE = 625\n")
    refused(["features", "-C", other, "test0.wav", "a.fea"], "16000 Hz", "44100 Hz")
    aimless = write("aimless", CONFIG + "RESAMPLE = T\n")
    refused(["features", "-C", aimless, "test0.wav", "a.fea"], "SOURCERATE")
