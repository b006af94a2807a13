"""svmhtk train, on features with a state alignment."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import oracles
import pytest
from scipy.spatial.distance import cdist
from scipy.special import log_expit

from svmhtk.acoustic.storage import load_model
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.corpus.state_labels import read_aligned
from svmhtk.formats.config import Config
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.script import Entry
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.training.sampling import draw_samples
from svmhtk.training.svm.two_class import TwoClassTrainer

STATES = {"long": 16, "sil": 3, "dot": 1}
CLASSES = [f"{name}_s{n}" for name in sorted(STATES) for n in range(2, 2 + STATES[name])]
SPOKEN = ["sil", "long", "dot", "long", "sil"]
TRAIN = ["train", "-S", "train.scp", "-I", "states.mlf", "-o", "model"]


def alignment(visits, form="-f -m", extension="lab"):
    lines = ["#!MLF!#"]
    for name, states in visits.items():
        lines.append(f'"*/{name}.{extension}"')
        start = 0
        for model, number, frames in states:
            label = f"{model}[{number}] -3.5"
            if form == "-f -m":
                label = f"s{number} -3.5"
                if number == 2:
                    label += f" {model} -9.0 {model.upper()}"
            lines.append(f"{start * 100000} {(start + frames) * 100000 - 1} {label}")
            start += frames
        lines.append(".")
    return "\n".join(lines) + "\n"


def mmf(sizes, tied=""):
    text = (
        '~o <VecSize> 6 <USER> <DiagC>\n~s "quiet" <Mean> 6 0 0 0 0 0 0 <Variance> 6 1 1 1 1 1 1\n'
    )
    for name, count in sizes.items():
        own = "<Mean> 6 0 0 0 0 0 0 <Variance> 6 1 1 1 1 1 1"
        states = [own if (name, n) != ("sil", 1) else '~s "quiet"' for n in range(count)]
        matrix = np.diag([0] + [0.9] * count + [0]) + np.diag([1] + [0.1] * count, 1)
        text += f'~h "{name}" <BeginHMM> <NumStates> {count + 2}\n'
        text += "".join(f"<State> {n} {state}\n" for n, state in enumerate(states, 2))
        text += f"<TransP> {count + 2} {' '.join(map(str, matrix.ravel()))} <EndHMM>\n"
    return text + tied


@pytest.fixture
def corpus(svmhtk, write):
    """Twelve utterances of a 16-state, a 3-state and a 1-state model. The last is for tests."""
    rng = np.random.default_rng(0)
    centres, visits = 2 * rng.normal(size=(len(CLASSES), 6)), {}
    for name in (f"u{number}" for number in range(12)):
        visits[name] = [
            (model, number, 4 if model == "dot" else int(rng.integers(1, 5)))
            for model in SPOKEN
            for number in range(2, 2 + STATES[model])
        ]
        columns = [
            CLASSES.index(f"{m}_s{n}") for m, n, frames in visits[name] for _ in range(frames)
        ]
        frames = centres[columns] + rng.normal(size=(len(columns), 6))
        oracles.write_htk(f"{name}.fea", frames * [1, 10, 100, 1, 1, 1] + 50)
    write("train.scp", "".join(f"u{number}.fea\n" for number in range(11)))
    write("states.mlf", alignment(visits))
    write("dict", "LONG long\nDOT dot\nSIL [] sil\n")
    write("gram", "( SIL < LONG | DOT > SIL )")
    svmhtk("grammar", "gram", "net")
    return visits


def recognised(svmhtk):
    svmhtk("decode", "--model", "model", "-p", -4, "-w", "net", "-i", "out", "dict", "-S", "one")
    return [label.name for label in read_mlf("out")[0].transcription[0]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        "",
        "--calibrate platt",
        "--calibrate hastie",
        "--kernel linear",
        "--machine one-vs-rest",
        "--machine one-vs-rest --calibrate none",
        "--machine one-vs-rest --kernel linear --calibrate hastie",
        "--machine crammer-singer",
        "--machine crammer-singer --kernel linear --calibrate none",
        "--machine prototypes --size 40 --epochs 100 --kmce-epochs 10",
    ],
)
def test_models_of_16_3_and_1_states_recognise(svmhtk, corpus, write, options):
    svmhtk(*TRAIN, *options.split())
    write("one", "u11.fea")
    assert recognised(svmhtk) == ["LONG", "DOT", "LONG"]
    assert not os.path.exists("model.work")
    assert "Classes: 20" in " ".join(svmhtk("info", "model").out.split())


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--machine one-vs-rest", "--kernel linear"])
def test_a_compressed_model_goes_through_every_verb(svmhtk, corpus, write, options):
    svmhtk(*TRAIN[:-1], "large", *options.split())
    svmhtk("compress", "large", *TRAIN[1:], "--size", 30, "--epochs", 100, "--kmce-epochs", 10)
    large, small = (load_model(name) for name in ("large", "model"))
    assert (len(small.machine.expansion.vectors), small.classes) == (30, large.classes)
    write("one", "u11.fea")
    assert recognised(svmhtk) == ["LONG", "DOT", "LONG"]
    write("words.mlf", '#!MLF!#\n"*/u11.lab"\nLONG\nDOT\nLONG\n.\n')
    tune = "tune model -S one -I words.mlf -w net --dict dict -o model --prior-weight 0"
    assert "100.00%" in svmhtk(*tune.split()).out.splitlines()[-1]
    svmhtk("hmms", "model", "-M", "hmms")
    svmhtk("score", "model", "-S", "one", "-l", "scores")
    files = "-H hmms/hmmdefs -S scores/scores.scp -w net -i out dict hmms/hmmlist"
    svmhtk("decode", *Path("hmms/hvite.args").read_text().split(), *files.split())
    assert [label.name for label in read_mlf("out")[0].transcription[0]] == ["LONG", "DOT", "LONG"]


def test_compress_refuses_speech_that_is_not_the_models(svmhtk, corpus, write, refused):
    svmhtk(*TRAIN[:-1], "large")
    compress = ["compress", "large", *TRAIN[1:], "--size", 30]
    oracles.write_htk("u0.fea", oracles.read_htk("u0.fea")[:, :5])
    refused(compress, "u0.fea", "dimension of 6", "found 5")
    write("states.mlf", alignment(corpus).replace(" dot ", " dash "))
    assert "'dash_s2'" in svmhtk(*compress, "--skip-bad", status=1).err


def test_what_the_model_records(svmhtk, corpus):
    svmhtk(*TRAIN, "--frames-per-class", 45)
    model = load_model("model")
    frames = np.vstack([oracles.read_htk(f"u{number}.fea") for number in range(11)])
    assert list(model.classes) == CLASSES
    np.testing.assert_allclose(model.normalisation.origin, frames.mean(axis=0))
    np.testing.assert_allclose(model.normalisation.gain, 1 / frames.std(axis=0))
    counts = dict.fromkeys(CLASSES, 0)
    for name, number, length in (visit for n in range(11) for visit in corpus[f"u{n}"]):
        counts[f"{name}_s{number}"] += length
    sampled = np.minimum(list(counts.values()), 45)
    assert sampled.min() < sampled.max()
    np.testing.assert_allclose(model.priors, sampled / sampled.sum())
    assert {name: len(hmm.columns) for name, hmm in model.topology.hmms.items()} == STATES
    assert model.topology.hmms["dot"].transitions[1, 1] == pytest.approx(3 / 4, abs=0.005)
    assert (model.front_end, model.frame_period) == ({"targetkind": "USER"}, 100000)


def test_the_model_refuses_other_features_and_never_guesses_a_coding(svmhtk, corpus, refused):
    svmhtk(*TRAIN)
    oracles.write_htk("slow.fea", oracles.read_htk("u0.fea"), period=200000)
    refused(["score", "model", "slow.fea", "-l", "out"], "period 100000", "200000")
    refused(["score", "model", oracles.REFERENCE / "audio/wide.wav", "-l", "out"], "-C")


@pytest.mark.parametrize(("form", "extension"), [("-f", "lab"), ("-f", "rec"), ("-f -m", "rec")])
def test_each_form_of_alignment_gives_the_same_model(svmhtk, corpus, write, form, extension):
    svmhtk(*TRAIN)
    wanted = Path("model").read_bytes()
    write("states.mlf", alignment(corpus, form, extension))
    write("u3.lab", "LONG\n")  # words on disk must not hide the MLF's states
    svmhtk(*TRAIN)
    assert Path("model").read_bytes() == wanted


@pytest.mark.parametrize("name", ["detail-align_states", "detail-states"])
def test_real_hvite_alignments_are_read(svmhtk, monkeypatch, tmp_path, name):
    monkeypatch.chdir(oracles.REFERENCE)
    data = ["-S", "task/scores.scp", "-I", f"expected/{name}.mlf", "-o", tmp_path / "model"]
    svmhtk("train", *data, "-H", "task/hmmdefs", "--hmmlist", "task/hmmlist")
    svmhtk("hmms", tmp_path / "model", "-M", tmp_path)
    model = load_model(str(tmp_path / "model"))
    assert sorted(model.classes) == sorted((oracles.TASK / "classes").read_text().split())
    assert model.topology.hmms["sp"].columns == model.topology.hmms["sil"].columns[1:2]


@pytest.mark.slow
@pytest.mark.parametrize("options", ["--calibrate platt", "--machine one-vs-rest", "--search"])
def test_threads_and_memory_change_nothing_but_the_seed_does(svmhtk, corpus, options):
    def trained(*more):
        svmhtk(*TRAIN, *options.split(), "--cost", 2, "--frames-per-class", 12, *more)
        return Path("model").read_bytes()

    wanted = trained("--threads", 1)
    assert trained("--threads", 5, "--memory", 1) == wanted
    assert trained("--seed", 1) != wanted


def test_folds_keep_an_utterance_together(corpus):
    entries = [Entry(f"{name}.fea", f"{name}.fea") for name in corpus]
    data = read_aligned(entries, LabelFinder(LabelIndex(read_mlf("states.mlf"))), Config())
    samples, _ = draw_samples(data, Normalisation.identity(6), frames_per_class=20, seed=0)
    utterances = data.utterances[cdist(samples.frames, data.frames).argmin(axis=1)]
    assert len(set(zip(utterances, samples.folds, strict=True))) == 12
    assert set(samples.folds) == set(range(5))


def test_the_users_hmms_are_copied_and_empty_classes_never_win(svmhtk, corpus, write):
    tee = '~h "sp" <BeginHMM> <NumStates> 3 <State> 2 ~s "quiet" <TransP> 3 0 .5 .5 0 .5 .5 0 0 0'
    write("hmmdefs", mmf(STATES | {"never": 2}, tee + " <EndHMM>\n"))
    write("hmmlist", "long\nsil\ndot\nnever\nsp\npoint dot\n")
    err = svmhtk(*TRAIN, "-H", "hmmdefs", "--hmmlist", "hmmlist", "--calibrate", "platt").err
    assert "no frames for 2 of the classes" in err
    model = load_model("model")
    hmms = model.topology.hmms
    assert model.untrained_classes == ["never_s2", "never_s3"]
    assert (len(model.classes), model.classes[hmms["sp"].columns[0]]) == (22, "quiet")
    assert (hmms["long"].transitions[5, 5], model.topology.physical_of["point"]) == (0.9, "dot")
    for options in ("--method margin-sum", "--prior-weight 1", "--prior-weight -1", ""):
        svmhtk("score", "model", "u11.fea", "-l", "out.d", "--format", "logpost", *options.split())
        scores = oracles.read_htk("out.d/u11.sco")
        assert np.isfinite(scores).all()
        assert (scores[:, 20:].max(axis=1) < scores[:, :20].min(axis=1)).all()
    np.testing.assert_allclose(np.exp(scores).sum(axis=1), 1, atol=1e-4)
    write("one", "u11.fea")
    write("dict", "LONG long sp\nDOT point sp\nDOT never\nSIL [] sil\n")
    assert recognised(svmhtk) == ["LONG", "DOT", "LONG"]


@pytest.mark.parametrize("machine", ["one-vs-one", "one-vs-rest"])
def test_a_class_of_one_frame_is_reported_and_trained(svmhtk, corpus, write, machine):
    _, number, frames = corpus["u0"].pop()
    corpus["u0"] += [("sil", number, frames - 1), ("click", 2, 1)]
    write("states.mlf", alignment(corpus))
    err = svmhtk(*TRAIN, "--calibrate", "platt", "--machine", machine).err
    assert "click_s2 (1)" in err
    assert "keep the fixed sigmoid" in err
    assert (load_model("model").machine.sigmoids[0] < 0).all()


def test_one_vs_rest_scores_follow_equations_11_and_12(svmhtk, corpus, simd, refused):
    svmhtk(*TRAIN, "--machine", "one-vs-rest")
    model = load_model("model")
    e, (slopes, intercepts) = model.machine.expansion, model.machine.sigmoids
    x = (oracles.read_htk("u11.fea") - model.normalisation.origin) * model.normalisation.gain
    terms = np.exp(-cdist(x, e.vectors, "sqeuclidean") / 6)[:, e.members] * e.weights
    outputs = np.add.reduceat(terms, e.starts[:-1], axis=1) + e.bias
    assert model.scoring.method == "softmax"
    assert 2 < model.scoring.softmax_scale < 20
    for method, wanted in {
        "softmax": oracles.log_softmax(model.scoring.softmax_scale * outputs),
        "sigmoid": oracles.log_softmax(log_expit(-(slopes * outputs + intercepts))),
        "margin-sum": outputs,
    }.items():
        svmhtk("score", "model", "u11.fea", "-l", "out", "--format", "logpost", "--method", method)
        np.testing.assert_allclose(oracles.read_htk("out/u11.sco"), wanted, rtol=0, atol=1e-3)
    refused(["score", "model", "u11.fea", "-l", "out", "--method", "platt"], "one-vs-rest")
    refused(["convert", "model", "--to", "libsvm", "-o", "svm"], "one-vs-one", "one-vs-rest")


@pytest.mark.parametrize(
    ("pattern", "replacement", "phrases"),
    [
        (r" s\d+ .*", " LONG", ["HMM states", "'LONG'", "HVite -a -m -f", "11 of 11"]),
        (r"(?m)^\d+ \d+ ", "", ["start and end times", "HVite -a -m -f"]),
        (r"(?s)\n[^\n]*(\n\.\n\"\*/u1\.)", r"\1", ["states.mlf:2", "u0.fea", "HVite", "1 of 11"]),
        (r"(?s)(u0\.lab\"\n)[^\n]*\n", r"\1", ["states.mlf:2", "HVite -a -m -f"]),
        (r"u4\.lab", "other.lab", ["u4.lab or u4.rec", "--skip-bad"]),
    ],
)
def test_bad_alignments_are_refused(corpus, refused, write, pattern, replacement, phrases):
    write("states.mlf", re.sub(pattern, replacement, alignment(corpus)))
    refused(TRAIN, *phrases)


def test_other_bad_input(svmhtk, corpus, refused, write):
    write("hmmdefs", mmf({"long": 15, "sil": 3, "dot": 1}))
    refused([*TRAIN, "-H", "hmmdefs"], "states.mlf:2", "'long_s17'")
    refused([*TRAIN[:-1], "states.mlf"], "states.mlf", "apart from the inputs")
    refused([*TRAIN[:-1], "dict/model"], "dict/model", "Not a directory")
    refused(["train", "u0.fea", *TRAIN[3:], "--calibrate", "platt"], "two utterances")
    oracles.write_htk("u5.fea", oracles.read_htk("u5.fea")[:, :5])
    refused(TRAIN, "u5.fea", "dimension 6, as in u0.fea", "found 5")
    os.unlink("u5.fea")
    refused(TRAIN, "u5.fea", "No such file")
    assert "left out: u5.fea" in svmhtk(*TRAIN, "--skip-bad").err


@pytest.mark.parametrize("machine", ["one-vs-one", "one-vs-rest"])
def test_an_interrupted_run_resumes_to_the_same_model(svmhtk, corpus, monkeypatch, machine):
    command = [*TRAIN, "--calibrate", "platt", "--machine", machine, "--threads", 1]
    svmhtk(*command)
    wanted, solve, calls = Path("model").read_bytes(), TwoClassTrainer.train, []
    os.unlink("model")

    def interrupting(self, contest):
        calls.append(contest)
        if len(calls) == 15:
            raise KeyboardInterrupt
        return solve(self, contest)

    monkeypatch.setattr(TwoClassTrainer, "train", interrupting)
    assert "resumes from model.work" in svmhtk(*command, status=130).err
    assert not os.path.exists("model")
    before = len(calls)
    shutil.copytree("model.work", "saved")
    kept, total = map(int, re.search(r"resuming: (\d+) of (\d+)", svmhtk(*command).err).groups())
    assert (kept >= 10, len(calls) - before) == (True, total - kept)
    assert Path("model").read_bytes() == wanted
    assert not os.path.exists("model.work")
    shutil.copytree("saved", "model.work")
    assert "resuming" not in svmhtk(*command, "--cost", 3).err
    shutil.copytree("saved", "model.work")
    for path in Path("model.work").iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    Path("model.work/notes").write_text("the user's own")
    assert "is damaged" in svmhtk(*command).err
    assert Path("model").read_bytes() == wanted
    assert os.listdir("model.work") == ["notes"]


@pytest.mark.slow
def test_ctrl_c_stops_a_machine_that_would_run_for_minutes(svmhtk):
    rng = np.random.default_rng(0)
    np.savetxt("noise.csv", np.c_[np.arange(20_000) % 2, rng.normal(size=(20_000, 4))], "%g", ",")
    options = ["--table", "noise.csv", "--cost", "1e6", "-o", "model"]
    command = [sys.executable, "-m", "svmhtk", "train", *options]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as run:
        try:
            assert "2 classes" in run.stderr.readline()
            time.sleep(0.5)
            run.send_signal(signal.SIGINT)
            assert run.wait(30) == 130
        finally:
            run.kill()
        assert "Traceback" not in run.stderr.read()
    assert not os.path.exists("model")
