"""A machine that was trained on unbalanced frames is corrected, and rare classes win nothing."""

from pathlib import Path

import numpy as np
import pytest
from libsvm import svmutil
from sklearn.svm import SVC

import svmhtk as api
from svmhtk.acoustic.storage import load_model

COUNTS = np.array([600, 60, 40, 40, 30, 2])
NAMES = [f"c{number}" for number in range(len(COUNTS))]


def clusters(counts, seed=0):
    centres = 0.8 * np.random.default_rng(7).normal(size=(len(counts), 6))
    labels = np.repeat(np.arange(len(counts)), counts)
    return centres[labels] + np.random.default_rng(seed).normal(size=(len(labels), 6)), labels


def balanced_accuracy(path):
    frames, labels = clusters([200] * 5 + [0], seed=1)
    return np.mean(api.load(path).score(frames).argmax(axis=1) == labels)


@pytest.fixture
def convert(svmhtk, write):
    def run(*options, counts=COUNTS, training="-q"):
        frames, labels = clusters(counts)
        svmutil.svm_save_model("svm", svmutil.svm_train(labels + 1, frames, training))
        write("priors", "\n".join(map(str, counts)))
        classes = write("classes", "\n".join(NAMES))
        svmhtk("convert", "svm", "--classes", classes, "--no-scaling", "-o", "model", *options)
        return load_model("model")

    return run


@pytest.mark.parametrize("priors", [[], ["--priors", "priors"]])
def test_an_unbalanced_svm_is_corrected_by_default(convert, priors):
    convert(*priors, "--prior-weight", 0)
    plain = balanced_accuracy("model")
    assert convert(*priors).scoring.prior_weight == 0.5
    assert balanced_accuracy("model") > plain + 0.05


def test_a_balanced_or_weighted_svm_is_left_alone(convert):
    assert convert(counts=[80] * 6).scoring.prior_weight == 0
    costs = " ".join(f"-w{n} {60 / count}" for n, count in enumerate([600, 60, 40, 40, 30, 20], 1))
    model = convert(counts=[600, 60, 40, 40, 30, 20], training=f"-q -c 0.3 {costs}")
    assert model.scoring.prior_weight == 0


def test_training_and_scikit_learn_correct_too(tmp_path):
    frames, labels = clusters([900, 20, 20, 20, 20, 20])
    api.train(frames, labels.tolist(), tmp_path / "trained")
    api.import_sklearn(SVC(gamma=1).fit(frames, labels), tmp_path / "imported")
    for name in ("trained", "imported"):
        assert load_model(str(tmp_path / name)).scoring.prior_weight == 0.5


def test_a_rare_class_never_takes_over(convert):
    frames, _ = clusters(COUNTS, seed=1)

    def share_of_the_rarest(*options):
        convert("--priors", "priors", "--prior-weight", 1, *options)
        return np.mean(api.load("model").score(frames).argmax(axis=1) == len(COUNTS) - 1)

    assert share_of_the_rarest() < 0.05 < 0.5 < share_of_the_rarest("--prior-limit", 0)


def test_the_scores_follow_the_formula(convert):
    frames, _ = clusters([3] * 6, seed=2)
    convert("--prior-weight", 0)
    plain = api.load("model").score(frames)
    convert("--priors", "priors")
    limited = np.clip(COUNTS / COUNTS.sum(), 1 / 24, 4 / 6)
    wanted = plain - 0.5 * np.log(limited)
    np.testing.assert_allclose(api.load("model").score(frames), wanted, atol=1e-5)


def test_a_sigmoid_that_runs_backwards_does_not_choose_the_loser(convert, svmhtk):
    convert(counts=[40] * 6, training="-q -b 1")
    right = balanced_accuracy("model")
    lines = Path("svm").read_text().splitlines()
    lines = [line.replace(" -", " ") if line.startswith("probA") else line for line in lines]
    Path("svm").write_text("\n".join(lines) + "\n")
    svmhtk("convert", "svm", "--classes", "classes", "--no-scaling", "-o", "model")
    assert balanced_accuracy("model") > right - 0.05
