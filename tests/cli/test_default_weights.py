"""Every model has a penalty and a grammar scale for each kind of network, with no tuning."""

import re
import shlex
from pathlib import Path

import numpy as np
import oracles
import pytest
from helpers.ngrams import digit_bigram
from helpers.whistles import BOOTSTRAP, accuracy
from oracles import REFERENCE, TASK

import svmhtk as api
from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf
from svmhtk.hmm.word_weights import ChosenWeights, probe_frames

LOOP = REFERENCE / "expected/loop.slf"
FILES = ["-S", "digits.scp", "-l", "*", "-i", "out.mlf"]


@pytest.fixture
def untuned(digits, svmhtk, write):
    hmms = ["--classes", TASK / "classes", "-H", TASK / "hmmdefs", "--hmmlist", TASK / "hmmlist"]
    svmhtk("convert", digits.path, "-o", "model", "--no-scaling", *hmms)
    write("weighted", re.sub(r"(?m)^J=.*", r"\g<0> l=-0.5", LOOP.read_text()))
    write("lm", digit_bigram())
    return digits


def weights_used(svmhtk, *arguments):
    messages = svmhtk("decode", "-T", 2, *FILES, *arguments).err
    return tuple(map(float, re.search(r"words with -p (\S+) -s (\S+)", messages).groups()))


def test_the_range_is_that_of_plain_float64(untuned):
    model = load_model("model")
    margins = oracles.margins(untuned.plain, probe_frames(model.machine.expansion.vectors))
    pairs = margins.shape[1]
    logs = oracles.coupled(margins, 54, np.full(pairs, -2.0), np.zeros(pairs))
    wanted = np.mean(logs.max(axis=1) - np.median(logs, axis=1))
    assert ExpansionScorer(model).score_range == pytest.approx(wanted, rel=1e-3)


def test_each_kind_of_network_gets_its_own(untuned, svmhtk):
    spread = ExpansionScorer(load_model("model")).score_range
    for language, (penalty, scale) in (
        (["-w", LOOP], (-2.3 * 26 / 34, 0.4)),
        (["-w", "weighted"], (-0.4, 0.4)),
        (["--lm", "lm"], (-1.1, 0.55)),
    ):
        task = ["--model", "model", *language, TASK / "dict"]
        wanted = np.array([penalty, scale]) * spread
        np.testing.assert_allclose(weights_used(svmhtk, *task), wanted, rtol=0.05)
        wider = weights_used(svmhtk, *task, "--acoustic-scale", 10)
        np.testing.assert_allclose(wider, 10 * wanted, rtol=0.05)
        assert weights_used(svmhtk, *task, "-p", 0, "-s", 1) == (0, 1)


def test_the_printed_command_and_python_use_them_too(untuned, svmhtk):
    penalty, scale = weights_used(svmhtk, "--model", "model", "-w", LOOP, TASK / "dict")
    direct = read_mlf("out.mlf")[0].transcription[0]
    printed = svmhtk("score", "model", "-S", "digits.scp", "-l", "scores").err
    assert f" -p {penalty} -s {scale} " in printed
    assert shlex.split(Path("scores/hvite.args").read_text()) == [
        "-p",
        str(penalty),
        "-s",
        str(scale),
    ]
    model = api.load("model")
    words = model.decoder(LOOP, TASK / "dict").decode(model.score(model.features("one.fea")))
    assert [word.score for word in words] == pytest.approx([own.score for own in direct], abs=1e-3)


def test_a_penalty_of_zero_can_be_chosen(untuned, svmhtk):
    options = [
        "--classes",
        TASK / "classes",
        "-H",
        TASK / "hmmdefs",
        "--no-scaling",
        "--penalty",
        0,
    ]
    svmhtk("convert", untuned.path, "-o", "model", "--hmmlist", TASK / "hmmlist", *options)
    assert weights_used(svmhtk, "--model", "model", "-w", LOOP, TASK / "dict")[0] == 0
    assert "(-p chosen, -s derived)" in svmhtk("info", "model").out


def test_gaussians_keep_hvites_defaults_except_with_an_ngram(svmhtk, write):
    write("digits.scp", f'"{REFERENCE}/scores/utt0.sco"')
    hmms = ["-H", TASK / "hmmdefs", TASK / "dict", TASK / "hmmlist"]
    assert weights_used(svmhtk, "-w", LOOP, *hmms) == (0, 1)
    assert weights_used(svmhtk, "--lm", write("lm", digit_bigram()), *hmms) == (-6.6, 3.3)


@pytest.mark.slow
def test_tuning_chooses_for_its_own_kind_of_network(svmhtk, whistles, write):
    whistles()
    svmhtk(*BOOTSTRAP)
    write("weighted", re.sub(r"(?m)^J=.*", r"\g<0> l=-0.5", Path("net").read_text()))
    tune = ["tune", "model", "-S", "test.scp", "-I", "words.mlf", "--dict", "dict", "-o", "model"]
    svmhtk(*tune, "-w", "net", "-p", -4, "--acoustic-scale", 1)
    assert load_model("model").chosen_weights == {"loop": ChosenWeights(penalty=-4)}
    svmhtk(*tune, "-w", "weighted", "-p", -1, "-s", 3, "--acoustic-scale", 2)
    chosen = load_model("model").chosen_weights
    assert chosen == {"loop": ChosenWeights(penalty=-8), "weighted": ChosenWeights(-1, 3)}
    svmhtk("hmms", "model", "-M", "out")
    assert Path("out/hvite.args").read_text() == "-p -1.0 -s 3.0\n"


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["paper", "best"])
def test_a_few_held_out_words_move_no_setting(svmhtk, whistles, recipe):
    whistles(noise=0.5)
    svmhtk(*BOOTSTRAP, "--recipe", recipe, *(["--epochs", 6] if recipe == "best" else []))
    model = load_model("model")
    assert not model.chosen_weights
    assert model.scoring.prior_weight in (0, 0.5)


@pytest.mark.slow
def test_speech_gets_platts_sigmoids_and_a_plain_table_none(svmhtk, whistles, write):
    whistles()
    svmhtk(*BOOTSTRAP, "--alignment", "states.mlf")
    config = write("conf", "TARGETKIND = MFCC_E_D_A_Z\nTARGETRATE = 100000\nWINDOWSIZE = 250000\n")
    train = ["train", "-C", config, "-I", "states.mlf", "-o", "model"]
    svmhtk(*train, "-S", "train.scp")
    assert load_model("model").scoring.method == "platt"
    assert accuracy(svmhtk) > 97
    svmhtk(*train, "train0.wav")  # which leaves no utterance to hold out
    assert load_model("model").scoring.method == "fixed-sigmoid"
    frames = np.random.default_rng(0).normal(size=(40, 2)) + np.arange(40)[:, None] % 2 * 3
    for labels, method in ((["a_s2", "a_s3"], "platt"), (["cat", "dog"], "fixed-sigmoid")):
        api.train(frames, labels * 20, "model")
        assert load_model("model").scoring.method == method


def test_plain_scores_are_not_taken_for_coded_ones(digits, svmhtk):
    svmhtk("hmms", "model", "-M", "hmms")
    svmhtk("score", "model", "-S", "digits.scp", "-l", "out")
    svmhtk("score", "model", "-S", "digits.scp", "-l", "out", "--format", "logpost")
    assert not Path("out/hmmdefs").exists()
    task = ["-H", "hmms/hmmdefs", "-w", LOOP, "-i", "out.mlf", TASK / "dict", "hmms/hmmlist"]
    assert "--format logpost" in svmhtk("decode", *task, "out/one.sco", status=1).err
    assert not Path("out.mlf").exists()
