"""Any classifier's scores go through every verb."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from oracles import read_htk, write_htk
from scipy.special import log_softmax

import svmhtk as api

CLASSES = ["a_s2", "a_s3", "b_s2", "b_s3", "sil_s2"]
TASK = Path(__file__).parents[1] / "format_1/task"
DECODE = ["decode", "--model", "model", "-w", TASK / "net", "-l", "*", "-i", "out", TASK / "dict"]
STATES = np.repeat([4, 0, 1, 2, 3, 2, 3, 0, 1, 4], 8)
LOGITS = 6 * np.eye(5)[STATES] + np.random.default_rng(0).normal(size=(len(STATES), 5))
LOGS = log_softmax(LOGITS, axis=1)
VALUES = {
    "log-posteriors": LOGS,
    "posteriors": np.exp(LOGS),
    "logits": LOGITS,
    "log-likelihoods": LOGITS - 80,
}


@pytest.fixture
def convert(svmhtk, write):
    write("classes", "\n".join(CLASSES))
    command = ["convert", "--classes", "classes", "-o", "model", "--outside"]
    return lambda *arguments, **options: svmhtk(*command, *arguments, **options)


def words(path="out"):
    return [[label.text for label in labels] for labels in api.read_mlf(path).values()]


@pytest.mark.parametrize("kind", VALUES)
def test_each_kind_gives_the_same_scores_from_any_file_or_array(convert, svmhtk, kind):
    convert(kind)
    np.save("one.npy", VALUES[kind])
    np.save("batch.npy", np.asfortranarray(VALUES[kind][None].astype(">f4")))
    write_htk("two.htk", VALUES[kind])
    files = ["one.npy", "batch.npy", "two.htk"]
    svmhtk("score", "model", *files, "--format", "npy", "-l", "scores")
    found = [np.load(Path("scores", name).with_suffix(".npy")) for name in files]
    for scores in (*found, api.load("model").score(VALUES[kind])):
        np.testing.assert_allclose(scores, LOGS, atol=1e-4)
    svmhtk(*DECODE, *files)
    assert words() == [["AB", "BA"]] * 3


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ("posteriors", "log-posteriors"),
        ("posteriors", "logits"),
        ("log-posteriors", "posteriors"),
        ("log-posteriors", "log-likelihoods"),
        ("logits", "posteriors"),
        ("log-likelihoods", "posteriors"),
    ],
)
def test_values_of_another_kind_are_refused(convert, refused, declared, given):
    convert(declared)
    np.save("one.npy", VALUES[given])
    refused([*DECODE, "one.npy"], "one.npy: frame 0", f"expected {declared}", given)
    with pytest.raises(api.SvmhtkError, match=given):
        api.load("model").score(VALUES[given])


@pytest.mark.parametrize("kind", ["posteriors", "log-posteriors"])
def test_zeros_and_16_bits(convert, svmhtk, kind):
    convert(kind)
    certain = np.eye(5)[STATES]
    with np.errstate(divide="ignore"):
        np.save("one.npy", certain if kind == "posteriors" else np.log(certain))
    np.save("two.npy", VALUES[kind].astype(np.float16))
    svmhtk(*DECODE, "one.npy", "two.npy")
    assert words() == [["AB", "BA"]] * 2
    assert np.isfinite(api.load("model").score(np.load("one.npy"))).all()


def test_bad_arrays(convert, refused):
    convert("logits")
    for values, phrase in [
        (LOGITS.T, "dimension of 5"),
        (LOGITS[0], "(frames, columns)"),
        (LOGITS[:0], "at least 1 frames"),
        (LOGITS.astype(object), "object"),
        (np.where(STATES[:, None] == 0, np.nan, LOGITS), "frame 8, column 0"),
    ]:
        np.save("one.npy", values)
        refused([*DECODE, "one.npy"], "one.npy", phrase)
    Path("one.npy").write_bytes(Path("one.npy").read_bytes()[:-9])
    refused([*DECODE, "one.npy"], "truncated")


@pytest.mark.slow
def test_priors_frame_period_tuning_and_pictures(convert, svmhtk, write):
    write("priors", "1\n1\n1\n1\n12\n")
    convert("logits", "--priors", "priors", "-C", write("conf", "TARGETRATE = 300000\n"))
    np.save("one.npy", LOGITS)
    svmhtk("score", "model", "one.npy", "--format", "logpost", "-l", ".")
    log_priors = np.log(np.array([1, 1, 1, 1, 12]) / 16)
    np.testing.assert_allclose(read_htk("one.sco"), LOGS - log_priors / 2, atol=1e-4)
    svmhtk(*DECODE, "one.npy")
    assert api.read_mlf("out")["*/one.rec"][0].start == pytest.approx(8 * 0.03)

    convert("logits", "--penalty", -500)
    write("words.mlf", '#!MLF!#\n"*/one.lab"\nAB\nBA\n.\n')
    task = ["-w", TASK / "net", "--dict", TASK / "dict"]
    tuned = svmhtk("tune", "model", "one.npy", "-I", "words.mlf", *task, "-o", "model").out
    before, after = map(float, re.findall(r"([-\d.]+)%", tuned))
    assert before < after == 100
    svmhtk("plot", "model", "one.npy", *task, "-o", "one.svg")
    assert "BA" in Path("one.svg").read_text()
    convert("log-likelihoods", "--priors", "priors", status=1)
    svmhtk("score", "model", "one.npy", "--format", "tandem", "-l", "tandem", status=1)


@pytest.mark.parametrize("decoder", ["decode", "HVite"])
def test_the_files_for_hvite(convert, svmhtk, decoder):
    if decoder == "HVite" and not shutil.which("HVite"):
        pytest.skip("HVite is not on PATH")
    convert("log-likelihoods")
    np.save("one.npy", LOGITS + 3)
    printed = svmhtk("score", "model", "one.npy", "-l", "scores").err.split("decode with: ")[1]
    blanks = {"NETWORK": str(TASK / "net"), "DICTIONARY": str(TASK / "dict")}
    command = [blanks.get(word, word) for word in shlex.split(printed.splitlines()[0])]
    subprocess.run(command, check=True) if decoder == "HVite" else svmhtk("decode", *command[1:])
    assert words("scores/recognised.mlf") == [["AB", "BA"]]
