"""Compression of real data: the UCI tables, and the scripts in tools/kmce at a small scale."""

import re
import subprocess
import sys

import numpy as np
from oracles import TOOLS


def run_tool(name, *arguments):
    """Return the cells of each row of the tables that it prints."""
    command = [sys.executable, TOOLS / "kmce" / name, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [line[2:-2].split(" | ") for line in done.stdout.splitlines() if line.startswith("| ")]


def test_letter_keeps_its_accuracy_with_a_third_of_the_vectors(uci, svmhtk, write):
    rows = np.random.default_rng(7).permutation(
        (uci / "letter-recognition.data").read_text().split()
    )
    for name, part in zip(("train", "valid", "test"), np.split(rows, [1000, 10_500]), strict=True):
        write(name, "\n".join(part))

    def accuracy(model):
        return float(re.search(r"= (\S+)%", svmhtk("classify", model, "test").out)[1])

    data = ["--table", "train", "--valid", "valid"]
    svmhtk("train", *data, "--machine", "crammer-singer", "-o", "large")
    svmhtk("compress", "large", *data, "--size", 276, "-o", "small")
    svmhtk("compress", "large", "--size", 276, "--refit", "none", "-o", "pruned")
    assert accuracy("large") > 80
    assert accuracy("small") > accuracy("large") - 1.2
    assert accuracy("pruned") < 40


def test_many_prototypes_of_a_wide_kernel_get_enough_steps(uci, svmhtk, write):
    """A batch is then a whole epoch, and 600 of those leave the accuracy near 71%."""
    rows = (uci / "letter-recognition.data").read_text().split()
    rows = np.array(rows)[np.random.default_rng(2).permutation(len(rows))]
    write("train", "\n".join(rows[:1000]))
    write("valid", "\n".join(rows[1000:2500]))
    data = ["--table", "train", "--valid", "valid"]
    kernel = ["--beta", 0.1, "--gamma", 0.046875]
    svmhtk("train", *data, "--machine", "crammer-singer", *kernel, "-o", "large")
    svmhtk("compress", "large", *data, "--size", 591, "-o", "small")
    assert float(re.search(r"= (\S+)%", svmhtk("classify", "small", "valid").out)[1]) > 79


def test_the_six_tables(uci, tmp_path):
    rows = run_tool("uci.py", uci, tmp_path / "a folder", "--seeds", 0, "--kmce-epochs", 1)
    unpruned = [row for row in rows if row[0] == "T = 0"]
    assert len(unpruned) == 6
    for row in unpruned:
        assert abs(float(row[4]) - float(row[-1])) < 3
    assert (tmp_path / "a folder/uci.png").read_bytes().startswith(b"\x89PNG")


def test_the_speech_experiment(an4, tmp_path):
    options = ["--sizes", 200, "--seeds", 1, "--every", 10, "--epochs", 30]
    rows = run_tool("an4.py", an4, tmp_path, *options)[1:]
    dev = {row[0]: float(row[3]) for row in rows}
    assert len(dev) == 7
    assert dev["Cross-entropy"] > dev["Pruning alone"] + 20
    assert (tmp_path / "an4.png").read_bytes().startswith(b"\x89PNG")
