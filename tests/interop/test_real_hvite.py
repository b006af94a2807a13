"""Real HVite, given the command that ``score`` prints, finds the words that ``decode`` does."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import oracles
import pytest
from helpers.hvite import printed_command
from helpers.whistles import BOOTSTRAP, accuracy

from svmhtk.training.options import MACHINES

pytestmark = pytest.mark.skipif(not shutil.which("HVite"), reason="HVite is not on PATH")


def agreeing_utterances(dictionary="dict"):
    """Run both decoders on the working folder's task, and count those that are equal or tied."""
    script = oracles.TOOLS / "common/against_hvite.py"
    command = [sys.executable, script, "model", "test.scp", "net", dictionary]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    same, tied = re.search(r"(\d+) the same, (\d+) tied, 0 different", done.stdout).groups()
    return int(same) + int(tied)


def test_a_converted_model_gives_the_same_times_and_scores(svmhtk, digits):
    command = printed_command(svmhtk)
    subprocess.run(command, check=True)
    shutil.move("my out/recognised.mlf", "hvite.mlf")
    svmhtk("decode", *command[1:])
    oracles.assert_same_labels("my out/recognised.mlf", "hvite.mlf")


@pytest.mark.slow
@pytest.mark.parametrize("kind", MACHINES)
def test_every_kind_of_machine(svmhtk, whistles, kind):
    whistles(noise=0.1)
    brief = ["--size", 100, "--epochs", 30, "--kmce-epochs", 2] if kind == "prototypes" else []
    svmhtk(*BOOTSTRAP, "--machine", kind, "--frames-per-class", 100, *brief)
    assert kind in svmhtk("info", "model").out
    assert accuracy(svmhtk) > 80
    assert agreeing_utterances() == 12


@pytest.mark.slow
def test_a_model_that_splices(svmhtk, whistles):
    whistles(noise=0.1)
    command = "bootstrap -S train.scp -I words.mlf --dict dict -o model --size 100 --epochs 20"
    svmhtk(*shlex.split(command))
    assert agreeing_utterances() == 12


@pytest.mark.parametrize(
    "machine", ["one-vs-one --frames-per-class 200", "prototypes --size 200 --epochs 10"]
)
def test_an4(an4, svmhtk, write, machine):
    for part in ("train", "test"):
        paths = (an4 / f"{part}.scp").read_text().split()
        write(f"{part}.scp", "".join(f'"{an4 / path}"\n' for path in paths))
    data = ["-C", an4 / "mfcc.conf", "-S", "train.scp", "-I", an4 / "htk/train_states.mlf"]
    svmhtk("train", *data, "-o", "model", "--machine", *machine.split())
    svmhtk("grammar", an4 / "loop.gram", "net")
    assert agreeing_utterances(an4 / "dict") == len(Path("test.scp").read_text().splitlines())
