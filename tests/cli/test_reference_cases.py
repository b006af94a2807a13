"""Real HTK's answers, with only the tool's name changed."""

import re
from pathlib import Path

import numpy as np
import pytest
from oracles import REFERENCE, accepted_sequences, assert_same_labels

from svmhtk.formats.parameters import read_parameters
from svmhtk.formats.slf import read_slf

VERBS = {"HCopy": "features", "HParse": "grammar", "HVite": "decode", "HResults": "results"}
CASES = {
    name: (expected, command.split())
    for name, expected, command in (
        line.split("\t") for line in (REFERENCE / "cases.tsv").read_text().splitlines()
    )
}


def named(*prefixes):
    return pytest.mark.parametrize("name", [name for name in CASES if name.startswith(prefixes)])


@pytest.fixture
def run_case(svmhtk, tmp_path, monkeypatch):
    def run(name, status=0):
        monkeypatch.chdir(REFERENCE)
        expected, (tool, *arguments) = CASES[name]
        out = str(tmp_path / "out")
        arguments = [out if argument == "OUT" else argument for argument in arguments]
        return svmhtk(VERBS[tool], *arguments, status=status), out, expected

    return run


@named("features-")
def test_features(run_case, name):
    _, out, expected = run_case(name)
    ours, theirs = Path(out).read_bytes(), Path(expected).read_bytes()
    assert (ours[:12], len(ours)) == (theirs[:12], len(theirs))
    frames, wanted = (read_parameters(path, "little" in name).frames for path in (out, expected))
    np.testing.assert_allclose(frames, wanted, rtol=0, atol=1e-3)
    if "compressed" in name:
        steps = [
            np.frombuffer(data[12 + 8 * 39 : -2], ">i2").astype(int) for data in (ours, theirs)
        ]
        assert np.abs(steps[0] - steps[1]).max() <= 1


@pytest.mark.slow
@named("grammar-")
def test_grammar(run_case, name):
    _, out, expected = run_case(name)
    wanted = accepted_sequences(read_slf(expected), 6)
    assert len(wanted) > 1000
    assert accepted_sequences(read_slf(out), 6) == wanted


@named("decode-", "detail-")
def test_decode(run_case, name, simd):
    _, out, expected = run_case(name)
    assert_same_labels(out, expected)


@named("results-")
def test_results(run_case, name):
    result, _, expected = run_case(name)
    *ours, interval = (line for line in result.out.splitlines() if "Date:" not in line)
    assert ours == [line for line in Path(expected).read_text().splitlines() if "Date:" not in line]
    assert interval.startswith("95% interval")


@named("report-")
def test_reports(run_case, name):
    result, _, expected = run_case(name)
    ours = [line for line in result.out.splitlines() if not line.startswith("95% interval")]
    theirs = Path(expected).read_text().splitlines()
    assert len(ours) == len(theirs)
    for our, their in zip(ours, theirs, strict=True):
        assert our == their or all(
            re.search(r"Date:|\d\d:\d\d:\d\d", line) for line in (our, their)
        )


def test_no_case_is_left_out():
    kinds = {"features", "grammar", "decode", "detail", "results", "report"}
    assert {name.partition("-")[0] for name in CASES} == kinds
