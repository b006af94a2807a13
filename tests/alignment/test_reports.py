"""The cases that follow public bug reports, each with its own command and check."""

import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from oracles import ROOT

from svmhtk.lexicon import lookup

REPORTS = sorted((ROOT / "tests/faults/reports").iterdir())
FAILURES = {"alignment-as-transcript", "interval-past-end"}
cached_file = cache(lambda path, read=lookup._File: read(path, None))


@pytest.mark.slow
@pytest.mark.parametrize("case", REPORTS, ids=lambda case: case.name)
def test_report(svmhtk, tmp_path, monkeypatch, script_environment, case):
    if "--dict" not in (line := (case / "cmd").read_text().strip()):  # so CMUdict is read once
        monkeypatch.setattr(lookup, "_File", lambda path, phones: cached_file(path))
    shutil.copytree(case, tmp_path, dirs_exist_ok=True)
    before, _, command = line.partition("svmhtk ")
    if before:
        subprocess.run([sys.executable, "make.py"], check=True)
    arguments = shlex.split(command.split(" 2>")[0].split(" >")[0])
    result = svmhtk(*arguments, status=int(case.name in FAILURES))
    Path("out.txt").write_text(result.out)
    Path("err.txt").write_text(result.err if case.name in FAILURES else "")  # no message will do
    check = (case / "expected").read_text().partition("check: ")[2]
    subprocess.run(["bash", "-c", check], check=True, env=script_environment)
