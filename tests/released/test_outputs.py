"""A program for the released Python names, and model files of format 1, still work."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from oracles import FORMAT_1, assert_same_labels, read_htk

HERE = Path(__file__).parent
TASK = FORMAT_1 / "task"
KINDS = ["one-vs-one", "one-vs-rest", "crammer-singer", "prototypes"]
ROUNDING = 1e-4  # between instruction sets
DECIMAL = re.compile(r"-?\d+\.\d+(?:e[-+]\d+)?")


def assert_same_text(found, path):
    """Decimal numbers must be close, and all else equal."""
    wanted = path.read_text()
    assert DECIMAL.sub("#", found) == DECIMAL.sub("#", wanted)
    found_numbers, wanted_numbers = (np.float64(DECIMAL.findall(text)) for text in (found, wanted))
    np.testing.assert_allclose(found_numbers, wanted_numbers, rtol=0, atol=ROUNDING)


@pytest.mark.slow
def test_a_program_written_against_the_python_manual(tmp_path):
    command = [sys.executable, HERE / "program.py", FORMAT_1]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert_same_text(done.stdout, HERE / "program.txt")


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_of_format_1_gives_its_scores_and_hvites_labels(svmhtk, simd, kind):
    released = FORMAT_1 / kind
    model = shutil.copyfile(released / "model.svmhtk", "model.svmhtk")

    svmhtk("score", model, TASK / "test.fea", "-l", "scores")
    np.testing.assert_allclose(
        read_htk("scores/test.sco") ** 2, read_htk(released / "test.sco") ** 2, atol=ROUNDING
    )

    task = ["-w", TASK / "net", TASK / "dict", TASK / "hmmlist", TASK / "test.fea"]
    svmhtk("decode", "--model", model, "-p", 0, "-m", "-l", "*", "-i", "out.mlf", *task)
    assert_same_labels("out.mlf", released / "hvite.mlf")
