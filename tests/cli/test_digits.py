"""The Spanish digits task: the demo, the recipe and Table 1."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib.resources import files
from pathlib import Path

import pytest
from oracles import ROOT

TASK = ROOT / "htk_configs/spanish_digits"


@pytest.mark.slow
def test_the_demo_the_tutorial_and_the_python_examples(svmhtk, monkeypatch, script_environment):
    first, *steps = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    assert first == "svmhtk demo digits\ncd digits\n"
    out = svmhtk("demo", "a folder").out
    summary = re.search(r"WORD: .*Acc=(\S+) .*", out)
    assert float(summary[1]) >= 95
    enter, _, *later = out.split("To repeat each step:\n\n")[1].splitlines()
    monkeypatch.chdir(shlex.split(enter)[1])
    info = " ".join(svmhtk("info", "digits.svmhtk").out.split())
    assert "Classes: 54 Machines: 1431" in info
    assert (
        sorted(Path("scores/hmmlist").read_text().split()) == (TASK / "hmmlist").read_text().split()
    )
    train, test = (
        set(re.findall(r"-(\w+)", Path(f"{s}.scp").read_text())) for s in ("train", "test")
    )
    assert test and train.isdisjoint(test)
    shutil.rmtree("scores")
    assert summary[0] in [svmhtk(*shlex.split(command)[1:]).out for command in later][-1]

    script = ["sh", "-ec", "".join(steps)]
    done = subprocess.run(script, env=script_environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    accuracies = list(map(float, re.findall(r"Acc=(\S+)", done.stdout)))
    assert accuracies[0] == float(summary[1]) and min(accuracies) >= 90 and len(accuracies) == 2
    assert Path("joined.mlf").read_text() == Path("words.mlf").read_text()
    assert '"Dos"' in Path("aligned/one.TextGrid").read_text()

    manual = doctest.testfile(str(ROOT / "docs/python.md"), False, optionflags=doctest.ELLIPSIS)
    assert manual.attempted > 10
    assert not manual.failed


def test_the_demo_overwrites_nothing(refused, write):
    write("mine/dict", "A a\n")
    refused(["demo", "mine"], "mine", "new or empty folder")


def test_the_bundle_is_small_and_has_the_tasks_own_files():
    bundle = files("svmhtk") / "demo.zip"
    with zipfile.ZipFile(bundle) as archive:
        assert sum(member.file_size for member in archive.infolist()) < 3e6
        for name in ("dict", "loop.gram"):
            assert archive.read(name) == (TASK / name).read_bytes()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not on PATH")
def test_the_recipe_and_table_on_a_tiny_synthetic_corpus(tmp_path, script_environment):
    def run(*command):
        done = subprocess.run(command, env=script_environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    tools, corpus, work = ROOT / "tools", tmp_path / "a corpus", tmp_path / "the work"
    run(sys.executable, tools / "spanish_digits/synthesise.py", corpus, "--share", "0.02")
    assert len(re.findall("Acc=", run(tools / "spanish_digits/run.sh", corpus, work))) == 2
    table = run(sys.executable, tools / "table1/compare_methods.py", work / "run")
    assert table.count("±") == 3 * 12
