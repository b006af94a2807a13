"""Long lists of the digits fixture, and commands that run over them."""

import subprocess
import sys
import time
from pathlib import Path

from oracles import REFERENCE, TASK

NETWORK = REFERENCE / "expected/loop.slf"
DECODE = ("decode", "--model", "model", "-w", NETWORK, TASK / "dict", "-S", "list")
SCORE = ("score", "model", "-S", "list")


def make_list(count):
    lines = (
        f"spk{n % 3}/u{n}={('one', 'two')[n % 2]}.fea[{n % 3},{60 + n % 2}]" for n in range(count)
    )
    Path("list").write_text("\n".join(lines))


def contents(folder):
    """All but journals, with the folder's own name taken out."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        path.name: path.read_bytes().replace(f"{folder}/".encode(), b"")
        for path in files
        if path.suffix != ".journal"
    }


def start(*arguments, **options):
    command = [sys.executable, "-m", "svmhtk", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None or condition(), process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.002)
