"""The public functions for features and labels, beyond the manual's examples."""

import numpy as np
import pytest
import soundfile
from oracles import REFERENCE, read_htk

import svmhtk as api

SAMPLES, RATE = soundfile.read(REFERENCE / "audio/wide.wav", dtype="int16")


def test_features_of_an_array_are_those_of_its_file(svmhtk, write):
    config = write("conf", "TARGETKIND = PLP_0_D\nTARGETRATE = 100000")
    svmhtk("features", "-C", config, REFERENCE / "audio/wide.wav", "out")
    for samples in (SAMPLES, SAMPLES / 32768, np.column_stack([SAMPLES, SAMPLES])):
        features = api.compute_features(samples, RATE, config=config)
        np.testing.assert_array_equal(features.frames, read_htk("out"))
    assert features[1:] == api.read_features("out")[1:] == ("PLP_D_0", 0.01)


@pytest.mark.parametrize(
    ("samples", "rate", "phrase"),
    [
        (SAMPLES.astype(float), RATE, "floats from -1 to 1"),
        (SAMPLES[None], RATE, "channels"),
        (SAMPLES, 0, "rate"),
        (SAMPLES[:10], RATE, "one window"),
        (np.full(800, np.nan), RATE, "NaN"),
    ],
)
def test_bad_samples(samples, rate, phrase):
    with pytest.raises(api.SvmhtkError, match=phrase):
        api.compute_features(samples, rate)


def test_labels_survive_a_round_trip(tmp_path):
    labels = {"*/a b.lab": [api.Label('say "5"', 0.0, 0.25), api.Label("año", 0.25, 1.0)]}
    api.write_mlf(tmp_path / "mlf", labels | {"*/c.lab": ["5", "."]})
    assert api.read_mlf(tmp_path / "mlf") == labels | {"*/c.lab": [api.Label("5"), api.Label(".")]}
    with pytest.raises(api.SvmhtkError, match="a list of labels"):
        api.write_mlf(tmp_path / "mlf", {"*/c.lab": "one two"})


def test_training_from_arrays_is_training_from_a_table(svmhtk, write):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, 5, 60)
    frames = np.float32(rng.normal(size=(60, 3)) + labels[:, None])
    names = [f"a_s{label}" for label in labels]
    rows = (
        ",".join(map(str, [name, *row])) for name, row in zip(names, frames.tolist(), strict=True)
    )
    svmhtk("train", "--table", write("csv", "\n".join(rows)), "--cost", 4, "-o", "theirs")
    ours = api.train(frames, names, "ours", cost=4)
    np.testing.assert_array_equal(ours.score(frames), api.load("theirs").score(frames))
    with pytest.raises(api.SvmhtkError, match="one for each of the 60 frames"):
        api.train(frames, names[1:], "ours")
