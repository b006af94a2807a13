"""Tables: reading them, training on them and classifying them."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers.tables import blobs, csv_rows, libsvm_rows
from libsvm import svmutil

from svmhtk import SvmhtkError
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.tables import read_table


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("a,1.5,2\nb c,-3,0\n", None),
        ("\ufeffa, 1.5 ,2\r\n\r\nb c,-3,0 \r\n,,", None),
        ('"kind","x","y"\n"a","1.5","2"\n"b c","-3","0"\n', None),
        ("kind;x;y\na;1,5;2\nb c;-3;0\n", None),
        ("a\t1,5\t2\nb c\t-3\t0\n", None),
        ("a\t1.5\t2\nb c\t-3\t0\n", None),
        ('a  1.5 2\n"b c" -3  0\n', None),
        ("a,1.5,2,\nb c,-3,0,\n", None),
        ("# made by hand\na,1.5,2\nb c,-3,0\n", None),
        ("sep=;\na;1.5;2\nb c;-3;0\n", None),
        ("label,0,1\na,1.5,2\nb c,-3,0\n", None),
        ("1.5,2,a\n-3,0,b c\n", "last"),
        ("1.5,a,2\n-3,b c,0\n", "2"),
        ("x,kind,y\n1.5,a,2\n-3,b c,0\n", "kind"),
    ],
)
def test_csv_as_people_save_it(write, text, column):
    table = read_table(write("table", text), column)
    assert (table.labels, table.values.tolist()) == (["a", "b c"], [[1.5, 2], [-3, 0]])


def test_libsvm_rows(write):
    table = read_table(write("table", "# a comment\n-1\n+1 1:0.5\t3:2 # and another\r\n1.0 2:1e-1"))
    assert table.labels == ["-1", "1", "1"]
    assert table.values[:, 1:].tolist() == [[0, 0, 0], [0.5, 0, 2], [0, 0.1, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty file"),
        ("a,1,2\nb,3\n", "table:2: expected 3 columns"),
        ("a,1,2\nb,,3\n", "table:2: expected a number in column 2"),
        ("a,1,nan\nb,2,3\n", "table:1: expected a number in column 3"),
        ("a,nan\nb,2\n", "table:1: expected a number in column 2"),
        ("1,2,a\n3,4,b\n", "--label-column"),
        ("a,1\n,2\n", "table:2: expected a label"),
        ("a\nb\n", "a label and values"),
        (",kind,x\n0,1,5\n1,2,6\n", "row numbers"),
        ("1 1:2\n2 2:1 1:3\n", "table:2: expected rising"),
        ("1 1:2\n2 1:nan\n", "table:2: expected finite"),
        ("1 1:2\n1:3 2:4\n", "table:2: expected a label"),
        ("1 1:2\n2 1:3 4\n", "table:2: expected index:value"),
    ],
)
def test_bad_tables(write, text, message):
    with pytest.raises(SvmhtkError, match=message):
        read_table(write("table", text))


@pytest.mark.parametrize("labels", [(7, -1, 30, 2), (1, -1)])
@pytest.mark.parametrize(("ours", "theirs"), [("", ""), ("--kernel linear", "-t 0")])
def test_training_and_classifying_agree_with_libsvm(svmhtk, write, labels, ours, theirs):
    (y, x), (test_y, test_x) = blobs(labels), blobs(labels, seed=1)
    write("train", libsvm_rows(y, x))
    write("test", libsvm_rows(test_y, test_x))
    svmhtk("train", "--table", "train", "-o", "model", "--no-scaling", *ours.split())
    out = svmhtk("classify", "model", "test", "-o", "labels").out
    model = svmutil.svm_train(y, x.tolist(), f"-q -c 2 {theirs}")
    wanted, (accuracy, *_), margins = svmutil.svm_predict(test_y, test_x.tolist(), model, "-q")
    assert np.abs(margins).min() > 1e-4
    # A tied vote goes to the first class, and LIBSVM orders classes as they first appear.
    assert (np.loadtxt("labels") != wanted).sum() <= 2 * (len(labels) > 2)
    right = (np.loadtxt("labels") == test_y).sum()
    assert out == f"Accuracy = {100 * right / 240:g}% ({right}/240) (classification)\n"
    assert accuracy > 70


@pytest.mark.parametrize("flags", ["-b 0", "-b 1"])
def test_classify_is_svm_predict_on_a_converted_model(svmhtk, small, write, flags):
    wanted, _, p = svmutil.svm_predict([], small.frames.tolist(), small.libsvm, f"-q {flags}")
    write("test", libsvm_rows(np.int32(wanted), small.frames))
    options = ["--posteriors", "--solver", "libsvm"] if flags == "-b 1" else []
    assert "100% (150/150)" in svmhtk("classify", "model", "test", "-o", "out", *options).out
    if options:
        assert Path("out").read_text().startswith("labels 1 2 3 4\n")
        by_label = np.array(p)[:, np.argsort(small.libsvm.get_labels())]
        np.testing.assert_allclose(np.loadtxt("out", skiprows=1)[:, 1:], by_label, atol=1e-5)
    else:
        assert np.loadtxt("out").tolist() == wanted


def test_text_labels_constant_features_and_unlabelled_rows(svmhtk, write, refused):
    y, x = blobs(("año", "s10", "s9"))
    x = np.c_[x * [1, 1e6, 1e-6, 1], np.full(len(x), 0.1)]
    write("train.csv", csv_rows(y, x))
    svmhtk("train", "--table", "train.csv", "-o", "model")
    assert load_model("model").classes == ("año", "s9", "s10")
    out = svmhtk("classify", "model", "train.csv", "-o", "labelled").out
    assert float(re.search(r"= (\S+)%", out)[1]) > 85
    np.savetxt("bare.csv", x, delimiter=",")
    refused(["classify", "model", "bare.csv"], "5 features", "--label-column none")
    assert not svmhtk("classify", "model", "bare.csv", "--label-column", "none", "-o", "bare").out
    assert Path("bare").read_text() == Path("labelled").read_text()
    write("other.csv", csv_rows(["new"], x[:1]))
    result = svmhtk("classify", "model", "other.csv")
    assert "0% (0/1)" in result.out
    assert "count as wrong: new" in result.err


def test_feature_indices_from_zero_and_beyond_the_model(svmhtk, write, refused):
    y, x = blobs((1, 2))
    for first in (0, 1):
        write(f"table{first}", libsvm_rows(y, x, first))
        svmhtk("train", "--table", f"table{first}", "-o", f"model{first}")
    assert svmhtk("classify", "model0", "table0").out == svmhtk("classify", "model1", "table1").out
    refused(["classify", "model0", "table1"], "indices from 0 to 3", "index 4")
    refused(["classify", "model1", "table0"], "indices from 1 to 4", "index 0")
    write("short", "1 1:3\n")
    assert "100%" in svmhtk("classify", "model1", "short").out


def test_a_class_list_makes_a_table_model_a_recogniser(svmhtk, write):
    write("table", libsvm_rows(*blobs((1, 2, 3))))
    write("classes", "3 a_s2\n1 a_s3\n2 b\n")
    svmhtk("train", "--table", "table", "--classes", "classes", "-o", "model")
    model = load_model("model")
    assert (model.class_labels, model.topology.hmms["a"].columns) == ((3, 1, 2), (0, 1))
    assert float(re.search(r"= (\S+)%", svmhtk("classify", "model", "table").out)[1]) > 85


def test_labels_that_only_look_like_states(svmhtk, write):
    write("table", csv_rows(*blobs(("run_s1", "run_s2", "run"))))
    assert "an HMM of one state" in svmhtk("train", "--table", "table", "-o", "model").err
    assert set(load_model("model").topology.hmms) == {"run", "run_s1", "run_s2"}


def test_tables_that_cannot_be_trained_on(write, refused):
    def check(text, *phrases):
        write("table", text)
        refused(["train", "--table", "table", "-o", "model", "--no-scaling"], "table", *phrases)

    check("a,1\na,2\n", "two classes", "only 'a'")
    check("a,1e300\nb,2\n", "values up to")
    check(csv_rows(np.arange(50) / 7, np.ones((50, 1))), "labels that repeat", "--label-column")


def test_search_finds_the_narrow_kernel_that_a_chessboard_needs(svmhtk, write):
    x = np.random.default_rng(0).uniform(0, 4, (1200, 2))
    y = np.int32(x).sum(axis=1) % 2
    write("train", csv_rows(y[:600], x[:600]))
    write("test", csv_rows(y[600:], x[600:]))

    def accuracy(*options):
        svmhtk("train", "--table", "train", "-o", "model", *options)
        return float(re.search(r"= (\S+)%", svmhtk("classify", "model", "test").out)[1])

    assert accuracy() < 70 < 90 < accuracy("--search")
    accuracy("--search", "--gamma", 0.7)
    assert load_model("model").machine.expansion.kernel.gamma == 0.7
