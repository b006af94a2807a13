"""A real Dask scheduler and two worker processes, on loopback and in a folder of their own."""

import json
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest


@pytest.fixture
def cluster(tmp_path_factory):
    import distributed

    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def launch(program, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *options]
            command += ["--host", "127.0.0.1", "--scheduler-file", "address.json", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = launch("scheduler", "--port", "0")
        workers = [launch("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(scheduler_file=str(folder / "address.json")) as client:
            client.wait_for_workers(2, timeout=120)
        address = json.loads((folder / "address.json").read_text())["address"]
        yield SimpleNamespace(option=("--scheduler", address), scheduler=scheduler, workers=workers)
