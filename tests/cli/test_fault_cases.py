"""The files that HTK's and LIBSVM's users have, and what those programs make of them."""

import copy
import re
from pathlib import Path

import numpy as np
import pytest
from helpers.whistles import BOOTSTRAP, WORDS
from oracles import FORMAT_1, ROOT, assert_same_labels, write_htk
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmhtk as api
from svmhtk.formats.model_file import read_model_file, write_model_file
from svmhtk.formats.parameters import read_parameters
from svmhtk.frontend import config_keys

FAULTS = ROOT / "tests/faults"
CASES = [line.split("\t") for line in (FAULTS / "cases.tsv").read_text().splitlines()]
VERBS = {"HCopy": "features", "HVite": "decode", "HResults": "results"}


@pytest.mark.parametrize(("folder", "expected", "command"), CASES)
def test_case(svmhtk, tmp_path, monkeypatch, folder, expected, command):
    monkeypatch.chdir(FAULTS / folder)
    out = str(tmp_path / "out")
    tool, *arguments = (out if part == "OUT" else part.strip("'") for part in command.split())
    if folder.startswith("ignored-key-"):
        key = folder.removeprefix("ignored-key-").upper()
        assert re.search(
            f"{key} = . is not supported", svmhtk(VERBS[tool], *arguments, status=1).err
        )
        return
    result = svmhtk(VERBS[tool], *arguments)
    if folder == "quoted-output-symbol":  # HVite leaves it unquoted, and cannot read that back
        Path(out).write_text(Path(out).read_text().replace(' "x y" ', " x y ", 1))
    if tool == "HVite":
        assert_same_labels(out, expected)
        assert ("FORCEOUT keeps the words so far" in result.err) == expected.startswith("partial")
    elif tool == "HResults":
        assert result.out.splitlines()[-4:-1] == Path(expected).read_text().splitlines()[-3:]
    else:
        ours, theirs = read_parameters(out), read_parameters(expected)
        assert (ours.kind, ours.period) == (theirs.kind, theirs.period)
        np.testing.assert_allclose(ours.frames, theirs.frames, rtol=0, atol=1e-3)


def test_the_trace_that_scripts_parse(svmhtk, tmp_path, monkeypatch):
    monkeypatch.chdir(FAULTS / "trace-scores")
    task = ["-a", "-I", "words.mlf", "-H", "hmmdefs", "-i", tmp_path / "out", "dict", "list"]
    ours = svmhtk("decode", "-T", 1, *task, "./u.fea").out
    theirs = re.sub("Created lattice.*\n", "", Path("stdout.txt").read_text())
    assert re.sub(r"Act=\d+\.\d", "", ours) == re.sub(r"Act=\d+\.\d", "", theirs)
    assert svmhtk("decode", *task, "./u.fea").out == ""


def test_each_key_is_in_one_list_and_counts_only_where_htk_reads_it(
    svmhtk, refused, write, monkeypatch
):
    harmless = " ".join(config_keys.HARMLESS.values()).split()
    keys = [*config_keys.HONOURED, *config_keys.REFUSED, *harmless]
    assert len(keys) == len(set(keys))
    grammar = ["grammar", write("grammar", "(A)"), "net"]
    others = "TESTLEVEL = 1\nLABFILEMASK = %\nHHED: ADDDITHER = 1\n"
    config = write("conf", others + "".join(f"{key} = 1\n" for key in harmless))
    assert svmhtk(*grammar, "-C", config).err == ""
    monkeypatch.setenv("HCONFIG", write("default", "V1COMPAT = T"))
    refused(grammar, "default:1", "V1COMPAT")


def test_a_network_wins_over_a_and_b(svmhtk, write, monkeypatch):
    svmhtk("grammar", write("grammar", "(<A|B>)"), "net")
    folder = FAULTS / "trace-scores"
    task = [
        "-H",
        folder / "hmmdefs",
        "-w",
        "net",
        folder / "dict",
        folder / "list",
        folder / "u.fea",
    ]
    svmhtk("decode", *task, "-i", "plain")
    assert "no effect" in svmhtk("decode", "-a", "-b", "B", *task, "-i", "out").err
    assert Path("out").read_text() == Path("plain").read_text()


def test_a_feature_that_svm_scale_dropped(svmhtk):
    folder = FAULTS / "libsvm-constant-last-feature"
    files = ["--classes", folder / "classes", "--range", folder / "range"]
    svmhtk("convert", folder / "model", *files, "-o", "model")
    svmhtk("classify", "model", folder / "data", "-o", "labels")
    assert Path("labels").read_text() == (folder / "expected.txt").read_text()


def test_a_reversed_sigmoid_is_named(svmhtk):
    folder = FAULTS / "libsvm-positive-proba"
    result = svmhtk(
        "convert", folder / "model", "--classes", folder / "classes", "--no-scaling", "-o", "m"
    )
    assert re.search("probA is positive.* x/y", result.err)


def test_estimators_inside_others(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 3
    rows = 10 * (rng.normal(size=(60, 2)) + 3 * labels[:, None])
    pipeline = make_pipeline(StandardScaler(), SVC())
    api.import_sklearn(pipeline.fit(rows, labels), tmp_path / "plain")
    search = GridSearchCV(pipeline, {"svc__C": [1.0]})
    api.import_sklearn(search.fit(rows, labels), tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == (tmp_path / "plain").read_bytes()
    with pytest.raises(api.SvmhtkError, match="ensemble=False"):
        api.import_sklearn(CalibratedClassifierCV(SVC()).fit(rows, labels), tmp_path / "model")
    with pytest.raises(api.SvmhtkError, match="zero weight"):
        api.import_sklearn(SVC().fit(rows, labels, sample_weight=labels > 0), tmp_path / "model")


def fields_of(value, path=()):
    """Yield the way to every field, and to the first member of each list."""
    yield path
    if isinstance(value, dict):
        for key in value:
            yield from fields_of(value[key], (*path, key))
    elif isinstance(value, list) and value:
        yield from fields_of(value[0], (*path, 0))


@pytest.mark.parametrize(
    "folder", [FORMAT_1 / "one-vs-one", ROOT / "tests/format_2", ROOT / "tests/format_3"]
)
def test_a_field_of_the_wrong_type_is_named(tmp_path, folder):
    sound, arrays, version = read_model_file(str(folder / "model.svmhtk"))
    for *way, last in filter(None, fields_of(sound)):
        for wrong in (float("nan"), [[["x"]]], {"x": {"y": []}}):
            description = owner = copy.deepcopy(sound)
            for step in way:
                owner = owner[step]
            owner[last] = wrong
            write_model_file(str(tmp_path / "model"), description, arrays, version)
            with pytest.raises(api.SvmhtkError, match=re.escape(".".join(map(str, [*way, last])))):
                api.load(tmp_path / "model")


def test_an_interval_for_negative_accuracy(svmhtk, write):
    said = write("said", '#!MLF!#\n"*/u.lab"\nA\nB\n.\n')
    heard = write("heard", '#!MLF!#\n"*/u.rec"\nC\nC\nC\n.\n')
    assert "-50.00 +/- 169.74" in svmhtk("results", "-I", said, "/dev/null", heard).out


def test_words_as_short_as_phones_get_three_states_and_silence_may_be_one(svmhtk, write):
    rng, said = np.random.default_rng(0), {}
    for number in range(8):
        words = said[f"*/{number}.lab"] = ["S", *rng.permutation(list("ABC")), "S", "A", "S"]
        levels = np.repeat(["SABC".index(word) for word in words], 9)
        write_htk(f"{number}.fea", 3 * np.eye(4)[levels] + rng.normal(size=(len(levels), 4)) / 3)
    api.write_mlf("words.mlf", said)
    write("train.scp", " ".join(f"{number}.fea" for number in range(8)))
    write("dict", "".join(f"{word} {word}\n" for word in "SABC"))
    assert "a phone of 3 states" in svmhtk(*BOOTSTRAP, "--silence", "S").err
    svmhtk("grammar", write("grammar", "(<S|A|B|C>)"), "net")
    svmhtk("decode", "--model", "model", "-w", "net", "-S", "train.scp", "-i", "out", "dict")
    assert (
        float(re.search(r"Acc=(\S+)", svmhtk("results", "-I", "words.mlf", "dict", "out").out)[1])
        > 85
    )


@pytest.mark.slow
def test_bootstrap_says_what_its_flags_do(whistles, svmhtk):
    whistles()
    data = ["bootstrap", "-S", "test.scp", "-I", "words.mlf", "--dict", "dict", "-o", "model"]
    assert "--gamma is for --recipe paper" in svmhtk(*data, "--gamma", 0.02).err
    quick = ["--epochs", 1, "--size", 40, "--without", "background"]
    assert "--memory is for" in svmhtk(*data, *quick, "--memory", 50).err
    outputs = 3 * (1 + len(set("".join(WORDS.values()))))
    assert f"{outputs} outputs of 40 prototypes" in svmhtk("info", "model").out
