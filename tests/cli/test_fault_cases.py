"""Real HTK's answers to the files that its users have, with only the tool's name changed."""

import numpy as np
import pytest
from oracles import ROOT, assert_same_labels

from svmhtk.formats.parameters import read_parameters

FAULTS = ROOT / "tests/faults"
CASES = [line.split("\t") for line in (FAULTS / "cases.tsv").read_text().splitlines()]


@pytest.mark.parametrize(("folder", "expected", "command"), CASES)
def test_case(svmhtk, tmp_path, monkeypatch, folder, expected, command):
    monkeypatch.chdir(FAULTS / folder)
    out = str(tmp_path / "out")
    tool, *arguments = (out if part == "OUT" else part for part in command.split())
    result = svmhtk({"HCopy": "features", "HVite": "decode"}[tool], *arguments)
    if tool == "HVite":
        assert_same_labels(out, expected)
        assert ("FORCEOUT keeps the words so far" in result.err) == expected.startswith("partial")
    else:
        ours, theirs = read_parameters(out), read_parameters(expected)
        assert (ours.kind, ours.period) == (theirs.kind, theirs.period)
        np.testing.assert_allclose(ours.frames, theirs.frames, rtol=0, atol=1e-3)
