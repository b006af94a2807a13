"""From an alignment through another trainer to a recogniser."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers.aligned import ALIGNED
from helpers.whistles import accuracy
from libsvm import svmutil
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, LinearSVC

import svmhtk as api

TABLE = ["table", *ALIGNED, "--frames-per-class", 60]


def svm_train(table, options="-q"):
    svmutil.svm_save_model("svm", svmutil.svm_train(*svmutil.svm_read_problem(table), options))


def test_rows_are_balanced_standardised_and_the_same_as_the_arrays(aligned, svmhtk):
    svmhtk(*TABLE, "-o", "rows")
    svmhtk(*TABLE, "-o", "rows.npz")
    labels, rows = svmutil.svm_read_problem("rows", return_scipy=True)
    arrays = np.load("rows.npz")
    np.testing.assert_allclose(rows.toarray(), arrays["features"], rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(labels - 1, arrays["labels"])
    assert set(np.bincount(arrays["labels"])) == {60}
    assert arrays["classes"].tolist() == list(api.load("model").classes)
    np.testing.assert_allclose(arrays["features"].mean(axis=0), 0, atol=1e-4)
    np.testing.assert_allclose(arrays["features"].std(axis=0), 1, atol=1e-4)


def test_libsvms_defaults_give_a_recogniser_of_audio_with_its_own_predictions(aligned, svmhtk):
    assert "svm-train rows svm.model" in svmhtk(*TABLE, "-o", "rows").err
    svm_train("rows")
    svmhtk("convert", "svm", "--table", "rows", "-o", "mine")
    assert accuracy(svmhtk, "mine") > 95
    assert re.search(r"Sample rate: +8000", svmhtk("info", "mine").out)

    svmhtk("table", *ALIGNED[2:], "--like", "rows", "--seed", 1, "-o", "more")
    svmhtk("classify", "mine", "more", "-o", "labels")
    problem, theirs = svmutil.svm_read_problem("more"), svmutil.svm_load_model("svm")
    assert np.mean(np.loadtxt("labels") == svmutil.svm_predict(*problem, theirs, "-q")[0]) > 0.999


@pytest.mark.parametrize("name", ["rows", "rows.npz"])
def test_our_own_trainer_reads_the_description(aligned, svmhtk, name):
    svmhtk(*TABLE, "-o", name)
    svmhtk("train", "--table", name, "-o", "mine")
    assert accuracy(svmhtk, "mine") > 95
    svmhtk("train", "--table", name, "-C", "conf", "-o", "mine", status=2)


@pytest.mark.parametrize(
    "steps", [[SVC()], [LinearSVC()], [MinMaxScaler(), SVC()], [PCA(20), SVC()]], ids=str
)
def test_scikit_learn_takes_the_same_description(aligned, svmhtk, steps):
    svmhtk(*TABLE, "-o", "rows.npz")
    svmhtk("table", "--like", "rows.npz", "test0.wav", "-l", "scaled")
    arrays = np.load("rows.npz")
    estimator = make_pipeline(*steps).fit(arrays["features"], arrays["labels"])
    api.import_sklearn(estimator, "mine", table="rows.npz")
    assert accuracy(svmhtk, "mine") > 90
    model = api.load("mine")
    ours = model.score(model.features("test0.wav")).argmax(axis=1)
    assert np.mean(ours == estimator.predict(np.load("scaled/test0.npy"))) > 0.9


def test_a_state_with_no_frames_leaves_no_gap_in_the_labels(aligned, svmhtk, write):
    svmhtk("hmms", "model", "-M", "hmms")
    write("states.mlf", Path("states.mlf").read_text().replace(" s3\n", " s2\n", 10**6))
    hmms = ["-H", "hmms/hmmdefs", "--hmmlist", "hmms/hmmlist"]
    svmhtk(*TABLE, *hmms, "-o", "rows.npz")
    arrays = np.load("rows.npz")
    assert np.unique(arrays["labels"]).tolist() == list(range(12))
    assert not any(name.endswith("_s3") for name in arrays["classes"])
    messages = svmhtk("convert", "--outside", "posteriors", "--table", "rows.npz", "-o", "mine").err
    assert "no frames of 6 of the classes" in messages
    model = api.load("mine")
    winners = model.score(np.eye(12)).argmax(axis=1)
    assert [model.classes[column] for column in winners] == arrays["classes"].tolist()


def test_an_svm_of_other_rows_is_refused(aligned, svmhtk, refused, small_svm):
    svmhtk(*TABLE, "-o", "rows")
    convert = ["convert", "svm", "--table", "rows", "-o", "mine"]
    shutil.copy(small_svm.path, "svm")
    refused(convert, "39 features", "found 7")
    labels, rows = svmutil.svm_read_problem("rows", return_scipy=True)
    for scale, shift, phrase in ((0.2, 0, "svm-scale"), (1, 50, "labels of its table")):
        svmutil.svm_save_model("svm", svmutil.svm_train(labels + shift, rows * scale, "-q"))
        refused(convert, phrase)
    refused(["convert", "svm", "--table", "dict", "-o", "mine"], "dict.description")
    refused(["info", "rows.description"], "convert --table")
    svmhtk(*convert, "--no-scaling", status=2)
