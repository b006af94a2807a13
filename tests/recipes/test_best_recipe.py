"""Splicing, the learnt projection and altered copies, and the models that have them."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.losses import finite_differences, plain_cross_entropy
from helpers.whistles import accuracy
from oracles import TOOLS, read_htk
from scipy.linalg import eigh

import svmhtk as api
from svmhtk.acoustic.model import AcousticModel
from svmhtk.corpus.augmentation import at_speed, stretched, with_noise
from svmhtk.formats.mlf import read_mlf
from svmhtk.frontend import projection
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.training.prototypes import kernel_layer as gradients
from svmhtk.training.prototypes.adam import Phase
from svmhtk.training.prototypes.projection_descent import (
    MetricDescent,
    SplicedFrames,
    discriminants,
)

BEST = shlex.split(
    "bootstrap -S train.scp -I words.mlf --dict dict -o model --size 100 --epochs 20"
)
OFFSETS = (-2, 0, 1)


def plain_spliced(frames):
    last = len(frames) - 1
    return np.array(
        [np.hstack([frames[min(max(t + o, 0), last)] for o in OFFSETS]) for t in range(last + 1)]
    )


@pytest.fixture
def utterances(monkeypatch):
    monkeypatch.setattr(gradients, "_BLOCK_FRAMES", 16)
    monkeypatch.setattr(projection, "_BLOCK_FRAMES", 7)
    rng = np.random.default_rng(0)
    owners = [rng.integers(4, size=length) for length in (1, 30, 19)]
    return [(np.float32(rng.normal(size=(len(y), 2)) + y[:, None]), y) for y in owners]


def test_lda_against_the_generalised_eigenproblem(utterances):
    frames = SplicedFrames.of(utterances, Normalisation.identity(2), OFFSETS)
    x, y = np.vstack([plain_spliced(x) for x, _ in utterances]), frames.owners
    means = np.array([x[y == owner].mean(axis=0) for owner in y])
    wanted = eigh(np.cov(means.T, bias=True), np.cov(x.T, bias=True))[1][:, ::-1][:, :2]
    found = discriminants(frames, np.arange(len(y)), 2)
    np.testing.assert_allclose(found * np.sign(found[0] * wanted[0]), wanted, atol=0.01)


def test_the_gradient_and_the_stored_projection(utterances):
    scaling = Normalisation.standardising(np.array([1.0, -3.0]), np.array([4.0, 0.25]))
    frames, rows = SplicedFrames.of(utterances, scaling, OFFSETS), np.arange(50)
    descent = MetricDescent(frames, 3, 0.5, map, None)
    rng = np.random.default_rng(1)
    state = descent.start(rows, 5, rng).astype(float)
    state[:5, 3:] = rng.normal(size=(5, 4))
    inputs = np.vstack([plain_spliced(np.float32(scaling.apply(x))) for x, _ in utterances])

    def loss(state):
        return plain_cross_entropy(state[:5], inputs @ state[5:, :3], frames.owners)

    found, gradient = descent.gradient(state, rows, Phase(None, 1, 1, 0, 0), rng)
    assert found == pytest.approx(loss(state))
    np.testing.assert_allclose(gradient, finite_differences(loss, state), rtol=0, atol=1e-7)
    assert np.abs(gradient[5:]).max() > 1e-3
    stored, centring = descent.as_projection(state, scaling)
    projected = np.vstack([centring.apply(stored.apply(x)) for x, _ in utterances])
    np.testing.assert_allclose(projected, inputs @ state[5:, :3], rtol=0, atol=1e-5)


@pytest.mark.parametrize("speed", [0.9, 1.1])
def test_a_tone_at_another_speed(speed):
    changed = at_speed(np.sin(0.2 * np.arange(5000)), speed)
    assert len(changed) == pytest.approx(5000 / speed, rel=0.002)
    wanted = np.sin(0.2 * 256 / round(256 / speed) * np.arange(len(changed)))
    np.testing.assert_allclose(changed[200:-200], wanted[200:-200], atol=0.01)


def test_noise_levels_and_stretched_alignments():
    rng, tone = np.random.default_rng(0), np.sin(0.2 * np.arange(4000))
    levels = [20 * np.log10(tone.std() / (with_noise(tone, rng) - tone).std()) for _ in range(50)]
    assert 10 <= min(levels) < 13 < 27 < max(levels) <= 30
    assert stretched(np.array([5, 5, 7, 9]), 6).tolist() == [5, 5, 5, 7, 9, 9]


def test_the_model_works_with_every_verb(svmhtk, refused, whistles, write):
    whistles()
    svmhtk(*BEST, "--noisy-copies", "--threads", 3, "--alignment", "states.mlf")
    wanted = Path("model").read_bytes()
    svmhtk(*BEST, "--noisy-copies", "--threads", 1)
    assert Path("model").read_bytes() == wanted
    assert accuracy(svmhtk) > 97
    assert "projected to 48" in svmhtk("info", "model").out

    svmhtk("score", "model", "-S", "test.scp", "-l", "s")
    weights = Path("s/hvite.args").read_text().split()
    hvite = ("-H", "s/hmmdefs", "-S", "s/scores.scp", *weights, "-w", "net", "dict", "s/hmmlist")
    svmhtk("decode", *hvite, "-o", "S", "-i", "files")
    svmhtk(
        "decode", "--model", "model", "-S", "test.scp", "-w", "net", "-o", "S", "-i", "a", "dict"
    )
    assert Path("files").read_text() == Path("a").read_text()
    svmhtk("score", "model", "test0.wav", "-l", "plain", "--format", "logpost")
    model = api.load("model")
    assert np.array_equal(model.score(model.features("test0.wav")), read_htk("plain/test0.sco"))

    data = ("-S", "train.scp", "-I", "states.mlf", "--epochs", 20, "--kmce-epochs", 1)
    svmhtk("compress", "model", "--size", 60, *data, "-o", "small")
    svmhtk(
        "tune",
        "small",
        *["-S", "train.scp", "-I", "words.mlf", "-w", "net", "--dict", "dict", "-o", "small"],
    )
    assert accuracy(svmhtk, "small") > 97
    refused(["convert", "model", "--to", "libsvm", "-o", "svm"], "splices")
    refused(["classify", "model", write("table", "1 1:0\n")], "splices")


@pytest.mark.parametrize("recording", [{"rate": 16000}, {"noise": 0.0}, {"pauses": False}], ids=str)
def test_other_recordings(svmhtk, whistles, recording):
    whistles(**recording)
    svmhtk(*BEST)
    assert accuracy(svmhtk) > 97


def test_stored_features_unsaid_phones_and_missing_ingredients(svmhtk, whistles, write):
    whistles()
    write("dict", Path("dict").read_text() + "UNSAID x\n")
    write("conf", "TARGETKIND = MFCC_E\nTARGETRATE = 100000\n")
    svmhtk("features", "-C", "conf", *(f"train{n}.{e}" for n in range(30) for e in ("wav", "fea")))
    write("train.scp", Path("train.scp").read_text().replace(".wav", ".fea"))
    result = svmhtk(*BEST, "-C", "conf", "--without", "splicing", "--without", "realignment")
    assert "stored features cannot be sped up" in result.err
    assert "realigning" not in result.err
    model = AcousticModel.load("model")
    assert (model.projection.offsets, model.untrained_classes) == ((0,), ["x_s2", "x_s3", "x_s4"])
    assert accuracy(svmhtk) > 97


def test_one_utterance_and_conflicting_flags(svmhtk, whistles, write):
    whistles()
    write("train.scp", "train0.wav\n")
    assert "is a guess" in svmhtk(*BEST[:9]).err
    assert "--recipe paper" in svmhtk(*BEST, "--recipe", "best", "--cost", 1, status=2).err
    svmhtk(*BEST[:9], "--cost", 1)
    assert AcousticModel.load("model").machine.type == "one-vs-one"


def test_the_an4_recipe_on_part_of_a_public_checkout(an4, tmp_path, script_environment):
    """The checkout's layout is imitated: WAVs, and Sphinx's transcripts and dictionary."""
    checkout, work = tmp_path / "an 4", tmp_path / "a work"
    (checkout / "etc").mkdir(parents=True)
    for official, parts in (("train", {"train": 8, "dev": 8}), ("test", {"test": 10})):
        lines = []
        for part, step in parts.items():
            said = {Path(entry.name).stem: entry.words() for entry in read_mlf(an4 / f"{part}.mlf")}
            for path in map(Path, (an4 / f"{part}.scp").read_text().split()[::step]):
                (folder := checkout / "wav" / official / path.stem.split("-")[1]).mkdir(
                    0o777, True, True
                )
                soundfile.write(folder / f"{path.stem}.wav", *soundfile.read(an4 / path))
                words = " ".join(said[path.stem])
                lines.append(f"{f'<s> {words} </s>' if part != 'test' else words} ({path.stem})\n")
        (checkout / f"etc/an4_{official}.transcription").write_text("".join(lines))
    entries = (an4 / "dict").read_text().upper().replace("A EY", "A(2) EY", 1).splitlines()
    (checkout / "etc/an4.dic").write_text("\n".join(e for e in entries if not e.startswith("SIL")))

    def run(*command):
        options = {"ABLATIONS": "", "BOOTSTRAP_OPTIONS": "--size 200 --epochs 10"}
        done = subprocess.run(
            command, env=script_environment | options, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    first = run(TOOLS / "an4/run.sh", checkout, work)
    assert float(first.stdout.split("| best | ")[1].split()[0]) > 55
    assert "A ey\n" in (work / "dict").read_text()
    assert len(read_mlf(work / "best/test.mlf")) == 13
    again = run(TOOLS / "an4/run.sh", checkout, work)
    assert (again.stdout, again.stderr) == (first.stdout, "")
    assert len(run(sys.executable, TOOLS / "an4/noise.py", checkout, work).stdout.splitlines()) == 9
