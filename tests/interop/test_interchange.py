"""Models on their way to LIBSVM, and in from scikit-learn."""

import shutil
import subprocess
import warnings
from pathlib import Path

import numpy as np
import oracles
import pytest
from helpers.tables import blobs, csv_rows, libsvm_rows
from libsvm import svmutil
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC, SVR, NuSVC

from svmhtk import SvmhtkError, import_sklearn
from svmhtk.acoustic.machines.packing import pack
from svmhtk.acoustic.storage import load_model


@pytest.mark.parametrize("labels", [(7, -1, 30, 2), (-1, 1)])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_agrees_with_the_model_we_trained(svmhtk, write, labels, kernel, first):
    y, x = blobs(labels)
    x = x * [1, 20, 300, 1] + 7
    write("table", libsvm_rows(y, x, first))
    svmhtk("train", "--table", "table", "-o", "model", "--kernel", kernel, "--calibrate", "platt")
    assert "svm-scale -r svm.range" in svmhtk("convert", "model", "--to", "libsvm", "-o", "svm").err
    _, low, high = np.loadtxt("svm.range", skiprows=2).T
    rows = [dict(enumerate(row, first)) for row in (2 * (x - low) / (high - low) - 1).tolist()]
    theirs = svmutil.svm_load_model("svm")
    svmhtk("classify", "model", "table", "-o", "votes")
    assert np.loadtxt("votes").tolist() == svmutil.svm_predict([], rows, theirs, "-q")[0]
    svmhtk("classify", "model", "table", "-o", "p", "--posteriors", "--solver", "libsvm")
    wanted = svmutil.svm_predict([], rows, theirs, "-q -b 1")[2]
    np.testing.assert_allclose(np.loadtxt("p", skiprows=1)[:, 1:], wanted, atol=1e-5)

    svmhtk("convert", "svm", "-o", "back", "--classes", "svm.classes", "--range", "svm.range")
    svmhtk("classify", "back", "table", "-o", "again")
    assert Path("again").read_text() == Path("votes").read_text()


@pytest.mark.skipif(not shutil.which("svm-scale"), reason="LIBSVM's programs are not on PATH")
def test_the_libsvm_programs_print_our_accuracy(svmhtk, write):
    y, x = blobs((3, 1, 2))
    write("table", libsvm_rows(y, x * 50 + 7))
    svmhtk("train", "--table", "table", "-o", "model")
    svmhtk("convert", "model", "--to", "libsvm", "-o", "svm")
    write("scaled", subprocess.check_output(["svm-scale", "-r", "svm.range", "table"]))
    theirs = subprocess.check_output(["svm-predict", "scaled", "svm", "theirs"], text=True)
    assert svmhtk("classify", "model", "table", "-o", "ours").out == theirs
    assert Path("ours").read_text() == Path("theirs").read_text()


@pytest.mark.parametrize("options", ["-b 1", "-t 1 -r 1 -d 2", "-t 3 -g 0.01", "-s 1 -t 0"])
def test_a_libsvm_model_comes_back_whole(svmhtk, write, train, options):
    original = train(options, zeros=0.3)
    write("classes", "a\nb\nc\nd\n")
    svmhtk("convert", original.path, "-o", "model", "--classes", "classes", "--no-scaling")
    svmhtk("convert", "model", "--to", "libsvm", "-o", "svm")
    np.testing.assert_equal(vars(oracles.parse_libsvm("svm", 7)), vars(original.plain))


@pytest.mark.parametrize("labels", [("b", "a", "d", "c"), (5.0, 2.0)])
@pytest.mark.parametrize(
    "make",
    [
        lambda: SVC(),
        lambda: SVC(kernel="linear"),
        lambda: NuSVC(kernel="poly", coef0=1, gamma="auto"),
        lambda: SVC(kernel="sigmoid", gamma=0.01),
        lambda: make_pipeline(StandardScaler(), MinMaxScaler((-1, 2)), SVC()),
    ],
)
def test_scikit_learn_models_keep_their_margins(svmhtk, write, labels, make):
    y, x = blobs(labels)
    estimator = make().fit(x, y)
    getattr(estimator, "steps", [("", estimator)])[-1][1].decision_function_shape = "ovo"
    import_sklearn(estimator, Path("model"))
    model = load_model("model")
    packed = pack(model.machine.expansion, single_precision=False, scaling=model.normalisation)
    ours = packed.margins(x)
    wanted = estimator.decision_function(x)
    np.testing.assert_allclose(ours, wanted if len(labels) > 2 else -wanted[:, None], atol=1e-9)
    write("table", csv_rows(estimator.predict(x), x))
    assert "100%" in svmhtk("classify", "model", "table").out


@pytest.mark.parametrize("names", [{3: "a_s2", 1: "a_s3", 2: "b"}, {2: "a_s2", 1: "a_s3"}])
def test_scikit_learns_probabilities_and_sparse_input(svmhtk, write, names):
    y, x = blobs(tuple(names))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        svc = SVC(probability=True, random_state=0).fit(sparse.csr_matrix(x), y)
    import_sklearn(svc, "model", classes=names)
    assert load_model("model").topology.hmms["a"].columns == (0, 1)
    write("table", libsvm_rows(y, x))
    svmhtk("classify", "model", "table", "--posteriors", "--solver", "libsvm", "-o", "p")
    wanted = svc.predict_proba(x)[:, np.array(list(names)) - 1]
    # For two classes scikit-learn iterates towards the sigmoid, and stops within 0.005.
    tolerance = 1e-5 if len(names) > 2 else 5e-3
    np.testing.assert_allclose(np.loadtxt("p", skiprows=1)[:, 1:], wanted, atol=tolerance)


def test_what_cannot_be_imported(tmp_path):
    y, x = blobs((1, 2))
    for estimator, options, message in [
        (SVC(), {}, "fitted SVC"),
        (SVR().fit(x, y), {}, "found SVR"),
        (SVC(kernel="precomputed").fit(x @ x.T, y), {}, "precomputed"),
        (make_pipeline(Normalizer(), SVC()).fit(x, y), {}, "affine.*found Normalizer"),
        (make_pipeline(MinMaxScaler(clip=True), SVC()).fit(x, y), {}, "affine"),
        (SVC().fit(x, y), {"classes": {1: "a"}}, "each of 1, 2"),
        (SVC().fit(x, y), {"classes": ["a", "b"]}, "each of 1, 2"),
    ]:
        with pytest.raises(SvmhtkError, match=message):
            import_sklearn(estimator, tmp_path / "model", **options)
    assert not any(tmp_path.iterdir())
