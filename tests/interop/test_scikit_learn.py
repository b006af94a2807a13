"""Calibrations, linear SVMs and affine steps give scikit-learn's own answers."""

import numpy as np
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import svmhtk as api

HAS_TEMPERATURE = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)
METHODS = ["sigmoid", "temperature"] if HAS_TEMPERATURE else ["sigmoid"]
SVMS = {
    "kernel": SVC,
    "linear": LinearSVC,
    "crammer-singer": lambda: LinearSVC(multi_class="crammer_singer", C=0.01),
    "sgd": lambda: SGDClassifier(random_state=0),
    "pca": lambda: make_pipeline(StandardScaler(), PCA(4, whiten=True), SVC()),
}


def clusters(classes, seed=0):
    rng, labels = np.random.default_rng(seed), np.arange(40 * classes) % classes
    centres = np.random.default_rng(0).normal(size=(classes, 6))
    return np.float32(centres[labels] + rng.normal(size=(len(labels), 6)) + 2).astype(float), labels


def classified(svmhtk, write, rows):
    write("table", "".join(",".join(map(str, [0, *row])) + "\n" for row in rows.tolist()))
    svmhtk("classify", "model", "table", "-o", "labels")
    return np.loadtxt("labels")


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("svm", SVMS)
def test_a_calibration_gives_predict_proba(tmp_path, svm, method, classes):
    estimator = CalibratedClassifierCV(SVMS[svm](), method=method, ensemble=False, cv=2)
    api.import_sklearn(estimator.fit(*clusters(classes)), tmp_path / "model")
    unseen, _ = clusters(classes, seed=1)
    ours = np.exp(api.load(tmp_path / "model").score(unseen))
    np.testing.assert_allclose(ours, estimator.predict_proba(unseen), atol=2e-4)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("svm", SVMS)
def test_classify_gives_predict(svmhtk, write, svm, classes):
    estimator = SVMS[svm]().fit(*clusters(classes))
    api.import_sklearn(estimator, "model")
    unseen, _ = clusters(classes, seed=1)
    np.testing.assert_array_equal(classified(svmhtk, write, unseen), estimator.predict(unseen))


def test_ties_are_broken_as_the_estimator_breaks_them(svmhtk, write):
    unseen, answers = np.random.default_rng(2).normal(2, 1, (600, 6)), []
    for break_ties in (False, True):
        estimator = SVC(kernel="linear", break_ties=break_ties).fit(*clusters(6))
        api.import_sklearn(estimator, "model")
        answers.append(classified(svmhtk, write, unseen))
        np.testing.assert_array_equal(answers[-1], estimator.predict(unseen))
    assert (answers[0] != answers[1]).any()


def test_what_cannot_be_exact_is_refused(svmhtk, refused):
    rows, labels = clusters(3)
    for estimator, phrase in [
        (CalibratedClassifierCV(SVC(), method="isotonic", ensemble=False), "isotonic.*--outside"),
        (CalibratedClassifierCV(SVC(decision_function_shape="ovo"), ensemble=False), "'ovr'"),
        (MLPClassifier((2,), solver="lbfgs", tol=1, random_state=0), "MLPClassifier.*--outside"),
    ]:
        with pytest.raises(api.SvmhtkError, match=phrase):
            api.import_sklearn(estimator.fit(rows, labels), "model")
    api.import_sklearn(SVMS["pca"]().fit(rows, labels), "model")
    refused(["convert", "model", "--to", "libsvm", "-o", "svm"], "a projection")


def test_labels_keep_their_models_and_words(write, tmp_path):
    lines = "0 10 s2 -1.5 a -9.0 AB\n10 20 s3 -2.0\n20 30 s2 -1.0 b -1.0\n30 40 a -3.0 BA"
    labels = api.read_mlf(write("mlf", f'#!MLF!#\n"*/u.rec"\n{lines}\n.\n'))
    wanted = [("a", "AB"), (None, None), ("b", None), (None, "BA")]
    assert [(label.model, label.word) for label in labels["*/u.rec"]] == wanted
    assert labels["*/u.rec"][0] == ("s2", 0.0, 1e-6)
    api.write_mlf(tmp_path / "again", labels)
    again = api.read_mlf(tmp_path / "again")["*/u.rec"]
    assert [(label.model, label.word) for label in again] == wanted
