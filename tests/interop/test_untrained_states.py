"""An SVM that saw no frame of some state."""

from pathlib import Path

import numpy as np
import pytest
from oracles import REFERENCE, TASK, write_htk
from sklearn.svm import SVC

import svmhtk as api
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf

CLASSES = (TASK / "classes").read_text().split()
HMMS = ["-H", TASK / "hmmdefs", "--hmmlist", TASK / "hmmlist"]
STATES = [f"{phone}_s{n}" for phone in ("sil", "d", "o", "s", "sil") for n in (2, 3, 4)]


def class_list(form, missing):
    kept = {
        label: name for label, name in enumerate(CLASSES, 1) if "full" in form or label != missing
    }
    return "\n".join(
        f"{label} {name}" if "labels" in form else name for label, name in kept.items()
    )


@pytest.mark.slow
@pytest.mark.parametrize("form", ["full", "full with labels", "reduced", "reduced with labels"])
@pytest.mark.parametrize("position", [0, 20, -1])
def test_convert(svmhtk, train, write, form, position):
    missing = [label for label, name in enumerate(CLASSES, 1) if name not in STATES][position]
    svm = train("", tuple(n for n in range(1, 55) if n != missing), dimension=20, size=8)
    counts = (f"{name} {8 * (label != missing)}" for label, name in enumerate(CLASSES, 1))
    options = ["--classes", write("classes", class_list(form, missing)), "--no-scaling", *HMMS]
    options += ["--priors", write("priors", "\n".join(counts))]
    assert CLASSES[missing - 1] in svmhtk("convert", svm.path, "-o", "model", *options).err
    assert load_model("model").untrained_classes == [CLASSES[missing - 1]]
    write_htk("u.fea", svm.speak(np.repeat([CLASSES.index(state) + 1 for state in STATES], 3)))
    task = ["-w", REFERENCE / "expected/loop.slf", "-i", "out.mlf", TASK / "dict", "u.fea"]
    svmhtk("decode", "--model", "model", *task)
    assert read_mlf("out.mlf")[0].words() == ["DOS"]


def test_scikit_learn_and_tables(svmhtk, write):
    labels = np.repeat([n for n in range(54) if n != 20], 4)
    frames = np.random.default_rng(0).normal(size=(len(labels), 3))
    names = dict(enumerate(CLASSES))
    api.import_sklearn(SVC().fit(frames, labels), "model", classes=names, mmfs=TASK / "hmmdefs")
    np.savetxt("table", np.column_stack([labels, frames]), "%g", delimiter=",")
    svmhtk("train", "--table", "table", "--classes", TASK / "classes", *HMMS, "-o", "trained")
    for path in ("model", "trained"):
        model = load_model(path)
        assert (list(model.classes), model.untrained_classes) == (CLASSES, [CLASSES[20]])


def test_another_models_list_is_still_refused(refused, small_svm):
    convert = ["convert", small_svm.path, "-o", "model", "--no-scaling", "--classes"]
    refused([*convert, TASK / "classes"], "4 classes, as in the model")
    Path("four").write_text("\n".join(CLASSES[:4]))
    refused([*convert, "four", *HMMS], "a class for each of the HMMs' 54 states")


def test_a_short_pause_can_be_skipped_without_the_users_hmms(svmhtk, small_svm, write):
    classes = write("classes", "a_s2\na_s3\nsil_s2\nsp_s2\n")
    svmhtk("convert", small_svm.path, "-o", "model", "--no-scaling", "--classes", classes)
    assert load_model("model").topology.hmms["sp"].transitions[0].tolist() == [0, 0.5, 0.5]
