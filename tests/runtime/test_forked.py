"""Long lists, on which processes take the place of threads. Only a program of its own can fork."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from oracles import REFERENCE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
WAV = REFERENCE / "audio/wide.wav"
FEATURES = [sys.executable, "-m", "svmhtk", "features", "-C", REFERENCE / "config/defaults.conf"]


def write_pairs(folder, sources):
    lines = [f'"{source}" out/{number}.mfc\n' for number, source in enumerate(sources)]
    Path(folder, "pairs").write_text("".join(lines))


@pytest.mark.slow
def test_results_failures_and_their_order_are_those_of_one_thread(tmp_path):
    outcomes = []
    for threads in ("1", "3"):
        (folder := tmp_path / threads).mkdir()
        sources = [f"{WAV}[0,{900 + 40 * n}]" if n % 50 else f"absent{n}" for n in range(203)]
        write_pairs(folder, sources)
        command = [*FEATURES, "-S", "pairs", "-T", "1", "--failed", "failed", "--threads", threads]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        files = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        outcomes.append((done.returncode, done.stderr.splitlines()[:-1], files))
        assert "198 done, 5 failed" in done.stderr
    assert outcomes[0] == outcomes[1]


def all_processes():
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def status_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()
    except OSError:
        return []


def is_alive(pid):
    return status_of(pid)[2:3] not in ([], ["Z"])


@pytest.mark.parametrize("victim", ["parent", "worker"])
def test_no_process_outlives_the_death_of_another(tmp_path, victim):
    os.mkfifo(tmp_path / "pipe")  # at which one worker waits for ever
    write_pairs(tmp_path, [WAV] * 40 + ["pipe"])
    command = [*FEATURES, "-S", "pairs", "--threads", "2"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        while len(list(tmp_path.glob("out/*.mfc"))) < 40:
            assert run.poll() is None
            time.sleep(0.01)
        workers = [pid for pid in all_processes() if status_of(pid)[3:4] == [str(run.pid)]]
        assert len(workers) == 2
        os.kill(run.pid if victim == "parent" else workers[0], signal.SIGKILL)
        messages = run.communicate(timeout=60)[1]
    if victim == "worker":
        assert run.returncode == 1
        assert "a worker process died" in messages
    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
