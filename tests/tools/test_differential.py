"""A sample of the generated cases, with real HTK's recorded answers, and a little fuzzing."""

import importlib
import shutil
import subprocess
import sys

import pytest
from oracles import ROOT, TOOLS


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["features", "grammar", "decode", "results"])
def test_htks_recorded_answers(monkeypatch, verb):
    monkeypatch.syspath_prepend(TOOLS / "differential")
    tool = importlib.import_module("beside_htk")
    record = tool.read_record(ROOT / "tests/reference/generated.json.gz", verb)
    assert len(record) >= 50
    for case, answer in record:
        assert tool.difference(tool.PAIRS[verb], case, answer) is None, str(case)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("HVite"), reason="HVite is not on PATH")
def test_new_cases_beside_real_htk():
    command = [sys.executable, TOOLS / "differential/beside_htk.py", "--cases", "20", "--seed", "1"]
    subprocess.run(command, check=True)


@pytest.mark.slow
def test_damaged_files_raise_only_our_error(tmp_path):
    command = [sys.executable, TOOLS / "fuzz/damaged_files.py", "--inputs", "60"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith(" 0 failed\n"), done.stdout + done.stderr
