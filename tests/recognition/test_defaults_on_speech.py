"""Default settings on real speech come near to tuned ones."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from helpers.speech import listed
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmhtk as api
from svmhtk.acoustic.storage import load_model
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.corpus.state_labels import read_aligned
from svmhtk.formats.config import read_config
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.script import Entry

DIGITS = ("ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")


def test_a_trained_svm_and_its_compressed_form(an4, on_an4, svmhtk, write):
    files = write("train.scp", "".join(f'"{path}"\n' for path in listed(an4, "train")))
    data = ["-S", files, "-I", an4 / "htk/train_states.mlf", "--frames-per-class", 150]
    svmhtk("train", "-C", an4 / "mfcc.conf", *data, "-o", "large")
    svmhtk("compress", "large", "--size", 200, "--epochs", 20, *data, "-o", "small")
    for model in ("large", "small"):
        default = on_an4(model)
        assert default > max(on_an4(model, "-p", penalty) for penalty in (-6, -12, -24)) - 3
        assert default > on_an4(model, "-p", 0) + 10


def test_an_unbalanced_import_at_any_rate(an4, on_an4):
    entries = [Entry(str(path), str(path)) for path in listed(an4, "train")]
    finder = LabelFinder(LabelIndex(read_mlf(an4 / "htk/train_states.mlf")), None, ("lab", "rec"))
    data = read_aligned(entries, finder, read_config([str(an4 / "mfcc.conf")]))
    rows = np.random.default_rng(0).choice(len(data.frames), 8000, replace=False)
    states = np.array(data.classes)[data.columns[rows]]
    fitted = make_pipeline(StandardScaler(), SVC()).fit(data.frames[rows], states)
    hmms = an4 / "htk/gmm16.mmf"
    api.import_sklearn(fitted, "model", config=an4 / "mfcc.conf", mmfs=hmms, sample_rate=16000)
    default = on_an4("model")
    assert default > on_an4("model", "--prior-weight", 0) + 10
    assert default > max(on_an4("model", "-p", penalty) for penalty in (-3, -6, -9)) - 3
    assert (
        on_an4("model", "--prior-weight", 1)
        > 40
        > on_an4("model", "--prior-weight", 1, "--prior-limit", 0)
    )

    copies = [Path(f"{path.stem}.wav") for path in listed(an4, "dev")]
    for path, copy in zip(listed(an4, "dev"), copies, strict=True):
        soundfile.write(copy, soxr.resample(soundfile.read(path)[0], 16000, 44100), 44100)
    assert on_an4("model", recordings=copies) == pytest.approx(default, abs=1.5)


def test_english_with_a_word_loop(an4, on_an4):
    recordings = listed(an4, "dev", step=2)
    tried = [on_an4("english", "-p", penalty, recordings=recordings) for penalty in (-10, -60)]
    default = on_an4("english", recordings=recordings)
    assert default > tried[0] + 3
    assert default > tried[1] - 3


def test_gaussians_with_a_trigram(libri5, dev_accuracy):
    task = ["-C", libri5 / "mfcc.conf", "-H", libri5 / "htk/triphones.mmf"]
    task += ["--lm", libri5 / "trigram.arpa.gz", libri5 / "dict", libri5 / "htk/tiedlist"]
    recordings = listed(libri5, "dev", step=20)
    tuned = dev_accuracy(libri5, recordings, *task, "-s", 12, "-p", -23)
    assert dev_accuracy(libri5, recordings, *task) > tuned - 2


def test_bootstrap_on_single_digits_holds_up_in_faint_noise(an4, svmhtk, write):
    """The digits are cut tightly out of AN4's strings, and the test ones get noise around them."""
    rng, said = np.random.default_rng(0), {}
    for part, count, margin in (("train", 200, 0), ("dev", 100, 8000)):
        recordings = {path.stem: path for path in listed(an4, part)}
        task = ["-C", an4 / "mfcc.conf", "-H", an4 / "htk/gmm16.mmf", "-I", an4 / f"{part}.mlf"]
        task += ["-a", "-b", "SIL", "-l", "*", "-i", "cut.mlf", an4 / "dict", an4 / "hmmlist"]
        svmhtk("decode", *task, *recordings.values())
        aligned = api.read_mlf("cut.mlf").items()
        spoken = [(name, word) for name, words in aligned for word in words if word.text in DIGITS]
        for number, place in enumerate(rng.choice(len(spoken), count, replace=False)):
            name, word = spoken[place]
            samples, rate = soundfile.read(recordings[Path(name).stem])
            cut = samples[int((word.start - 0.02) * rate) : int((word.end + 0.03) * rate)]
            before, after = rng.normal(0, 3e-4, (2, margin))
            soundfile.write(f"{part}{number}.wav", np.concatenate([before, cut, after]), rate)
            said[f"*/{part}{number}.lab"] = [word.text]
        write(f"{part}.scp", "\n".join(f"{part}{number}.wav" for number in range(count)))
    api.write_mlf("words.mlf", said)
    entries = (an4 / "dict").read_text().splitlines()
    write("dict", "\n".join(line for line in entries if line.split()[0] in DIGITS))
    svmhtk("grammar", write("gram", f"( < {' | '.join(DIGITS)} > )"), "net")

    svmhtk("bootstrap", "-S", "train.scp", "-I", "words.mlf", "--dict", "dict", "-o", "model")
    assert 0 <= load_model("model").scoring.prior_weight <= 0.5

    def accuracy(*options):
        task = ["-S", "dev.scp", "-w", "net", "-i", "out.mlf", *options, "dict"]
        svmhtk("decode", "--model", "model", *task)
        report = svmhtk("results", "-I", "words.mlf", "/dev/null", "out.mlf").out
        return float(re.search(r"Acc=(\S+)", report)[1])

    assert accuracy() >= accuracy("--prior-weight", 0) - 3
    assert accuracy() > accuracy("--prior-weight", 3, "--prior-limit", 0) + 10
