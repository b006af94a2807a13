import shutil
import subprocess
from pathlib import Path

import numpy as np
import oracles
import pytest
from oracles import REFERENCE, TASK, read_htk, write_htk

from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mmf import read_mmf

FOUR = "a\nb\nc\nd\n"


@pytest.fixture
def convert(small_svm, write):
    """The arguments that convert a LIBSVM model to ``model``."""

    def arguments(*options, classes=FOUR, svm=small_svm.path):
        scaling = [] if {"--range", "--mean-var"} & set(options) else ["--no-scaling"]
        return [
            "convert",
            svm,
            "-o",
            "model",
            "--classes",
            write("classes", classes),
            *scaling,
            *options,
        ]

    return arguments


@pytest.fixture
def logpost(svmhtk):
    def score(frames, **header):
        svmhtk(
            "score", "model", write_htk("x", frames, **header), "-l", "out", "--format", "logpost"
        )
        return read_htk("out/x.sco")

    return score


def wanted(svm, labels=(1, 2, 3, 4), frames=None):
    plain = svm.plain
    margins = oracles.margins(plain, svm.frames if frames is None else frames)
    logs = oracles.coupled(margins, plain.k, plain.probA, plain.probB)
    return logs[:, [plain.label.tolist().index(label) for label in labels]]


@pytest.mark.parametrize(
    ("trained", "classes", "columns"),
    [
        ((3, 1, 4, 2), FOUR, (1, 2, 3, 4)),
        ((2, 0, 3, 1), FOUR, (0, 1, 2, 3)),
        ((30, -1, 4, 7), "7 a\n30 b\n-1 c\n4 d\n", (7, 30, -1, 4)),
        ((-1, 1), "-1 no\n+1 yes\n", (-1, 1)),
    ],
)
def test_columns_follow_the_class_list(svmhtk, convert, logpost, train, trained, classes, columns):
    svm = train(labels=trained)
    svmhtk(*convert(classes=classes, svm=svm.path))
    np.testing.assert_allclose(logpost(svm.frames), wanted(svm, columns), rtol=0, atol=1e-4)


def test_mean_and_variance_in_both_forms(svmhtk, convert, logpost, small_svm, write):
    mean, variance = np.arange(7) * 10.0, 4.0 ** np.arange(7)
    rows = [" ".join(map(str, values)) for values in (mean, variance)]
    state = f"<Mean> 7 {rows[0]} <Variance> 7 {rows[1]}"
    prototype = f'~o <VecSize> 7 <USER> ~h "proto" <BeginHMM> <NumStates> 3 <State> 2 {state}'
    for text in ("\n".join(rows), prototype + " <TransP> 3 0 1 0 0 .5 .5 0 0 0 <EndHMM>"):
        svmhtk(*convert("--mean-var", write("stats", text)))
        logs = logpost(small_svm.frames * np.sqrt(variance) + mean)
        np.testing.assert_allclose(logs, wanted(small_svm), rtol=0, atol=1e-4)


def test_ranges_do_not_clip_and_zero_unlisted_features(svmhtk, convert, logpost, train, write):
    svm = train(dimension=2, size=90)  # enough for every sigmoid to run forwards
    ranges = write("range", "y\n0 1\n1 4\nx\n-1 1\n1 10 14\n2 -3 -2\n")
    svmhtk(*convert("--range", ranges, "--dimension", 3, svm=svm.path))
    raw = np.column_stack([svm.frames * [2, 0.5] + [12, -2.5], np.full(150, 99)])
    np.testing.assert_allclose(logpost(raw), wanted(svm), rtol=0, atol=1e-4)


@pytest.mark.skipif(not shutil.which("svm-scale"), reason="LIBSVM's tools are not on PATH")
def test_the_whole_libsvm_tool_chain(svmhtk, convert, small_svm, write):
    labels = [1, 2, 3, 4] * 30
    raw = np.float32(small_svm.speak(labels) * 50 + 200)
    raw[:, 2], raw[::3, 4] = 5, 0
    rows = [" ".join(f"{i}:{v}" for i, v in enumerate(row, 1) if v) for row in raw.tolist()]
    write("table", "".join(f"{label} {row}\n" for label, row in zip(labels, rows, strict=True)))
    commands = "svm-scale -s range table >scaled; svm-train -b 1 -c 9 scaled svm; "
    subprocess.run(commands + "svm-predict -b 1 scaled svm theirs", shell=True, check=True)
    svmhtk(*convert("--range", "range", "--solver", "libsvm", svm="svm"))
    svmhtk("score", "model", write_htk("x", raw), "-l", ".", "--format", "logpost")
    theirs = np.loadtxt("theirs", skiprows=1)[:, 1:]
    np.testing.assert_allclose(np.exp(read_htk("x.sco")), theirs, rtol=0, atol=1e-4)


def test_indices_from_zero(svmhtk, convert, logpost, small_svm, write):
    text = small_svm.path.read_text()
    for index in range(1, 8):
        text = text.replace(f" {index}:", f" {index - 1}:")
    svmhtk(*convert(svm=write("svm", text)))
    np.testing.assert_allclose(logpost(small_svm.frames), wanted(small_svm), rtol=0, atol=1e-4)


def test_sparse_vectors_may_stop_short_of_the_dimension(svmhtk, convert, logpost, train, write):
    svm = train(zeros=0.5)
    svmhtk(*convert("--mean-var", write("stats", "0 " * 8 + "\n" + "1 " * 8), svm=svm.path))
    frames = np.column_stack([svm.frames, np.linspace(0, 2, 150)])
    svm.plain = oracles.parse_libsvm(svm.path, 8)
    np.testing.assert_allclose(logpost(frames), wanted(svm, frames=frames), rtol=0, atol=1e-4)


def test_default_method_follows_the_sigmoids(svmhtk, convert, refused, train):
    svmhtk(*convert())
    assert "--method platt" in svmhtk("info", "model").out
    plain = train("")
    svmhtk(*convert(svm=plain.path))
    assert "--method fixed-sigmoid" in svmhtk("info", "model").out
    write_htk("x", plain.frames)
    refused(["score", "model", "x", "-l", "out", "--method", "platt"], "model", "svm-train -b 1")


def test_topology_from_class_names(svmhtk, convert):
    svmhtk(*convert(classes="x_s_s10\nsil\nx_s_s2\nx_s_s9\n"))
    hmms = load_model("model").topology.hmms
    assert {name: hmm.columns for name, hmm in hmms.items()} == {"x_s": (2, 3, 0), "sil": (1,)}
    assert hmms["sil"].transitions.tolist() == [[0, 1, 0], [0, 0.6, 0.4], [0, 0, 0]]


def test_tee_model_and_ties_survive(svmhtk, digits):
    svmhtk("hmms", "model", "-M", "out")
    assert Path("out/hmmdefs").read_text() == oracles.reference_hmmdefs()
    assert Path("out/hmmlist").read_text() == (TASK / "hmmlist").read_text()
    hmms = read_mmf(["out/hmmdefs"]).hmms
    assert hmms["sp"].states[0] is hmms["sil"].states[1]
    assert hmms["sp"].transitions[0, 2] == 0.4


GAUSSIAN = "<Mean> 1 0 <Variance> 1 1"
TWO_STATES = "<TransP> 4 0 1 0 0 0 .5 .25 .25 0 0 .5 .5 0 0 0 0 <EndHMM>"
SYSTEM = f"""~o <VecSize> 1 <MFCC> ~s "silst" {GAUSSIAN}
~h "a" <BeginHMM> <NumStates> 4 <State> 2 {GAUSSIAN} <State> 3 {GAUSSIAN} {TWO_STATES}
~h "sil" <BeginHMM> <NumStates> 4 <State> 2 {GAUSSIAN} <State> 3 ~s "silst" {TWO_STATES}
~h "sp" <BeginHMM> <NumStates> 3 <State> 2 ~s "silst" <TransP> 3 0 .7 .3 0 .9 .1 0 0 0 <EndHMM>
"""


@pytest.mark.parametrize("tied", ["silst", "sil_s3", "sp_s2"])
def test_a_tied_state_answers_to_each_of_its_names(svmhtk, convert, write, tied):
    extra = f'~h "unlisted" <BeginHMM> <NumStates> 4 <State> 2 {GAUSSIAN} <State> 3 {GAUSSIAN} '
    system = ["-H", write("mmf", SYSTEM), "-H", write("more", extra + TWO_STATES)]
    listed = write("list", "a\nb-a+c a\nsil\nsp\n")
    svmhtk(*convert(*system, "--hmmlist", listed, classes=f"{tied}\na_s3\na_s2\nsil_s2\n"))
    hmms = load_model("model").topology.hmms
    assert {n: hmm.columns for n, hmm in hmms.items()} == {"a": (2, 1), "sil": (3, 0), "sp": (0,)}
    svmhtk("hmms", "model", "-M", "out")
    assert Path("out/hmmlist").read_text() == Path(listed).read_text()


@pytest.mark.parametrize(
    ("classes", "phrases"),
    [
        ("a_s2\na_s3\nsil_s2\n", ["expected 4 classes", "found 3"]),
        ("a_s2\na_s3\nsil_s2\na_s2\n", ["classes:4", "repeat"]),
        ("1 a_s2\n2 a_s3\n3 sil_s2\n9 sil_s3\n", ["classes:4", "1, 2, 3, 4", "found label 9"]),
        ("a_s2\na_s3\nsil_s2\nb_s2\n", ["class 4", "found 'b_s2'"]),
        ("a_s2\na_s3\nsp_s2\nsil_s3\n", ["class 4", "tied", "'sp_s2' and 'sil_s3'"]),
    ],
)
def test_class_list_must_match(refused, convert, write, classes, phrases):
    refused(convert("-H", write("mmf", SYSTEM), classes=classes), "classes", *phrases)


def test_every_state_needs_a_class(refused, convert):
    arguments = convert("-H", TASK / "hmmdefs", classes="a_s2\na_s3\na_s4\ne_s2\n")
    refused(arguments, "54 states", "none for B_s2")


@pytest.mark.parametrize(
    ("damage", "phrases"),
    [
        (lambda text: text[: text.rindex("\n", 0, -1)], ["end of file", "support vectors"]),
        (lambda text: text[: text.rindex(" 6:")], ["end of file", "last vector"]),
        (lambda text: text[: text.index("label")], ["end of file", "'SV'"]),
        (lambda text: text.replace("c_svc", "epsilon_svr"), ["svm:1", "found epsilon_svr"]),
        (lambda text: text.replace("rbf", "precomputed"), ["svm:2", "found precomputed"]),
        (lambda text: text.replace("rho ", "rho 1 "), ["svm:6", "6 values", "found 7"]),
        (lambda text: text.replace(" 2:", " 2:x", 1), ["svm:12", "expected a number"]),
        (lambda text: text.replace(" 2:", " 9:", 1), ["svm:12", "rising"]),
        (lambda text: text.replace("SV\n", "SV\nnan 0 0\n"), ["svm:12", "NaN"]),
    ],
)
def test_damaged_libsvm_models(refused, convert, small_svm, write, damage, phrases):
    refused(convert(svm=write("svm", damage(small_svm.path.read_text()))), "svm", *phrases)


def test_dimensions_must_agree(refused, convert, write):
    for size, phrase in ((6, "expected 7 features"), (8, "expected 8 features, found 7")):
        stats = write("stats", "0 " * size + "\n" + "1 " * size)
        refused(convert("--mean-var", stats), phrase)
    refused(convert("-C", REFERENCE / "config/defaults.conf"), "expected 12 features, found 7")
    refused(convert("--range", write("range", "x\n-1 1\n1 0 1\n")), "range for feature 2")


@pytest.mark.parametrize("scaling", [[], ["--no-scaling", "--range", "r"]])
def test_scaling_must_be_chosen(svmhtk, small_svm, scaling):
    result = svmhtk("convert", small_svm.path, "-o", "m", "--classes", "c", *scaling, status=2)
    assert "exactly one of --range FILE, --mean-var FILE and --no-scaling" in result.err


def test_settings_are_recorded_but_never_guessed(svmhtk, convert, write):
    svmhtk(*convert())
    assert load_model("model").front_end == {}
    svmhtk(*convert("-C", write("conf", "TARGETKIND = MFCC_E\nDELTAWINDOW = 3")))
    known = load_model("model").front_end
    assert (known["targetkind"], known["deltawindow"]) == ("MFCC_E", 3)
    assert "numchans" not in known
