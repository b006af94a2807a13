"""svmhtk compress, and the machines with one output for each class, on tables."""

import dataclasses
import os
import re
import shutil
from pathlib import Path

import numpy as np
import oracles
import pytest

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.training.descent import loop

MSVM = ["train", "--table", "train.csv", "--machine", "crammer-singer", "-o", "large"]
COMPRESS = ["compress", "large", "-o", "small"]
DATA = ["--table", "train.csv", "--valid", "valid.csv"]
QUICK = ["--size", 16, "--kmce-epochs", 40]


@pytest.fixture
def tables(svmhtk, write):
    """Four classes of three clusters each, far from the origin, and a Crammer-Singer model."""
    rng = np.random.default_rng(0)
    centres, sets = 1.6 * rng.normal(size=(12, 5)), {}
    for name, count in (("train", 400), ("valid", 1000), ("test", 2000)):
        picks = rng.integers(12, size=count)
        frames = (1000 + (centres[picks] + rng.normal(size=(count, 5))) * [1, 30, 1, 1, 1]).round(3)
        rows = [",".join(["abcd"[p % 4], *map(str, x)]) for p, x in zip(picks, frames, strict=True)]
        write(f"{name}.csv", "\n".join(rows))
        sets[name] = frames, picks % 4
    svmhtk(*MSVM)
    return sets


def accuracy(svmhtk, model, table="test.csv"):
    return float(re.search(r"= (\S+)%", svmhtk("classify", model, table).out)[1])


def expansion(path):
    return load_model(path).machine.expansion


@pytest.mark.slow
def test_kmce_repairs_what_pruning_breaks(svmhtk, tables):
    accuracies = {}
    for refit in ("none", "msvm", "kmce"):
        svmhtk(*COMPRESS, *DATA, "--size", 16, "--refit", refit)
        assert len(expansion("small").vectors) <= 16
        accuracies[refit] = accuracy(svmhtk, "small")
    assert accuracies["kmce"] > accuracy(svmhtk, "large") - 2 > 70
    assert max(accuracies["none"], accuracies["msvm"]) < accuracies["kmce"] - 15


@pytest.mark.parametrize("machine", ["crammer-singer", "one-vs-one", "one-vs-rest"])
def test_pruning_keeps_the_largest_weights_as_they_are(svmhtk, tables, machine):
    svmhtk(*MSVM, "--machine", machine)
    large = expansion("large")
    kept = np.linalg.norm(large.matrix(), axis=1) >= 0.7
    assert 0 < kept.sum() < len(kept)
    for choice in (["--threshold", 0.7], ["--size", kept.sum()]):
        svmhtk(*COMPRESS, "--refit", "none", *choice)
        np.testing.assert_equal(expansion("small").vectors, large.vectors[kept])
        np.testing.assert_equal(expansion("small").matrix(), large.matrix()[kept])
    assert "has only" in svmhtk(*COMPRESS, "--refit", "none", "--size", 999).err
    assert Path("small").read_bytes() == Path("large").read_bytes()


def test_retraining_on_all_support_vectors_finds_the_same_machine(svmhtk, tables):
    svmhtk(*MSVM, "--beta", 0.05, "--gamma", 0.4)
    svmhtk(*COMPRESS, "--threshold", 0, "--refit", "msvm")
    large, small = expansion("large"), expansion("small")
    outputs = [
        oracles.gram(e.kernel, large.vectors, e.vectors) @ e.matrix() for e in (large, small)
    ]
    np.testing.assert_allclose(*outputs, atol=3e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        [*MSVM, "-o", "small"],
        [*MSVM, "-o", "small", "--beta", 1e-3, "--gamma", 2, "--valid", "valid.csv"],
        [*MSVM, "-o", "small", "--machine", "prototypes", *QUICK],
        [*COMPRESS, *DATA, "--size", 16, "--alpha", 60],
        [*COMPRESS, *DATA, "--size", 150, "--refit", "none"],
    ],
)
def test_posteriors_are_calibrated_and_match_float64(svmhtk, tables, command, simd):
    svmhtk(*command)
    model, (frames, labels) = load_model("small"), tables["test"]
    logs = ExpansionScorer(model, guarded=False).score(frames).values
    e = model.machine.expansion
    outputs = oracles.gram(e.kernel, model.normalisation.apply(frames), e.vectors) @ e.matrix()
    wanted = oracles.log_softmax(model.scoring.softmax_scale * outputs)
    np.testing.assert_allclose(logs, wanted, rtol=1e-6, atol=5e-3)
    right = np.mean(logs.argmax(axis=1) == labels)
    assert np.exp(logs.max(axis=1)).mean() == pytest.approx(right, abs=0.08)


def test_the_state_that_is_kept_is_the_best_in_validation(svmhtk, tables):
    err = svmhtk(*COMPRESS, *DATA, *QUICK, "-T", 1).err
    seen = [float(figure) for figure in re.findall(r"loss \S+ (\S+)% in validation", err)]
    assert len(seen) == 3 * 40
    assert accuracy(svmhtk, "small", "valid.csv") == pytest.approx(max(seen), abs=0.11)


def test_search_on_validation_data(svmhtk, tables):
    err = svmhtk(*MSVM, "--search", "--valid", "valid.csv").err
    tried = [float(figure) for figure in re.findall(r"beta .*: (\S+)% in validation", err)]
    assert len(tried) >= 9
    assert accuracy(svmhtk, "large", "valid.csv") == pytest.approx(max(tried), abs=0.11)


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["-t 0", "-t 1", "-t 2 -b 1", "-t 3 -g 0.02"])
@pytest.mark.parametrize("choice", [["--size", 8], ["--threshold", 0.9]])
def test_any_libsvm_model_compresses(svmhtk, train, write, kernel, choice):
    svm, labels = train(kernel), np.tile([3, 1, 4, 2], 100)
    write("classes", "3 c\n1 a\n2 b\n4 d\n")
    options = ["--classes", "classes", "--no-scaling", "--penalty", -3]
    svmhtk("convert", svm.path, "-o", "large", *options)
    for name in ("train", "test"):
        frames = svm.speak(labels)
        pairs = (" ".join(f"{n}:{v}" for n, v in enumerate(row, 1)) for row in frames)
        write(name, "".join(f"{label} {row}\n" for label, row in zip(labels, pairs, strict=True)))
    command = [*COMPRESS, "--table", "train", *choice, "--epochs", 150, "--kmce-epochs", 5]
    assert "warning" not in svmhtk(*command).err
    assert accuracy(svmhtk, "small", "test") > accuracy(svmhtk, "large", "test") - 3
    large, small = (load_model(name) for name in ("large", "small"))
    assert small.classes == large.classes
    ratio = ExpansionScorer(small).score_range / ExpansionScorer(large).score_range
    assert small.chosen_weights["loop"].penalty == pytest.approx(-3 * ratio, rel=0.05)


@pytest.mark.slow
def test_threads_and_an_interruption_change_nothing(svmhtk, tables, monkeypatch):
    command = [*COMPRESS, "--table", "valid.csv", *QUICK, "--epochs", 20]
    svmhtk(*command, "--threads", 3)
    wanted, epoch, calls = Path("small").read_bytes(), loop.Descent.run_round, []
    os.unlink("small")

    def interrupting(*arguments, **options):
        calls.append(None)
        if len(calls) == 33:
            raise KeyboardInterrupt
        return epoch(*arguments, **options)

    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(loop.Descent, "run_round", interrupting)
    assert "resumes from small.work" in svmhtk(*command, status=130).err
    assert not os.path.exists("small")
    shutil.copytree("small.work", "saved")
    assert "resuming after epoch 12 of 40" in svmhtk(*command, "--threads", 1).err
    assert Path("small").read_bytes() == wanted
    assert not os.path.exists("small.work")
    shutil.copytree("saved", "small.work")
    assert "resuming" not in svmhtk(*command, "--noise", 0).err


@pytest.mark.slow
def test_classes_that_the_data_lack_or_add(svmhtk, tables, write, refused):
    rows = Path("train.csv").read_text().splitlines()
    write("train.csv", "\n".join(row for row in rows if row[0] != "b"))
    write("valid.csv", Path("valid.csv").read_text().replace("d,", "x,"))
    err = svmhtk(*COMPRESS, *DATA, "--size", 16).err
    assert "no frames for 1 of the classes" in err and "the model lacks them: x" in err
    assert load_model("small").untrained_classes == ["b"]
    assert accuracy(svmhtk, "small", "train.csv") > 80
    refused([*COMPRESS, "--table", "valid.csv", *QUICK], "valid.csv", "a, b, c, d", "found x")


def test_bad_input(svmhtk, tables, write, refused):
    refused([*COMPRESS, *DATA, "--threshold", 2], "large", "--threshold 2", "at most 1.41421")
    refused([*COMPRESS, *DATA, *QUICK, "-o", "large"], "apart from the inputs")
    write("narrow.csv", "a,1,2\nb,3,4\n")
    refused([*COMPRESS, "--table", "narrow.csv", *QUICK], "narrow.csv", "5 features", "found 2")
    refused([*COMPRESS, "--size", 1, "--refit", "msvm"], "kept vectors", "two classes")
    model = load_model("large")
    twice = dataclasses.replace(model.normalisation, origin=model.normalisation.origin + 9)
    save_model(dataclasses.replace(model, normalisation=twice), "large")
    refused([*COMPRESS, *DATA, *QUICK], "as chance would")


@pytest.mark.parametrize("data", [[], DATA])
def test_a_baseline_says_how_much_it_loses(svmhtk, tables, data):
    message = svmhtk(*COMPRESS, *data, "--size", 3, "--refit", "none").err
    assert "warning: --refit none loses much accuracy" in message
    before, after = map(float, re.findall(r"([\d.]+)%", message))
    assert after < 0.9 * before
    if data:
        assert after == pytest.approx(accuracy(svmhtk, "small", "valid.csv"), abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("compress m -o n --size 5 --threshold 1", "--size M or --threshold T"),
        ("compress m -o n --gamma 1", "--gamma needs labels"),
        ("compress m -o n --threshold -1", "--threshold"),
        ("compress m -o n --size 5 --refit none --alpha 3", "--alpha is for --refit kmce"),
        ("train --table t -o m --beta 1", "--beta is for --machine crammer-singer"),
        ("train --table t -o m --machine crammer-singer --cost 1", "--cost is for"),
        ("train --table t -o m --size 9", "--size is for --machine prototypes"),
        ("train --table t -o m --machine prototypes --search", "no --search"),
        ("train --table t -o m --valid v", "--valid is for"),
    ],
)
def test_flags_that_would_do_nothing_are_refused(svmhtk, arguments, phrase):
    assert phrase in svmhtk(*arguments.split(), status=2).err
