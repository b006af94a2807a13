"""Batches and training on a real Dask cluster."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import distributed
import numpy as np
import oracles
import pytest
from helpers.lists import DECODE, NETWORK, SCORE, contents, make_list, start, wait_for
from helpers.ngrams import digit_bigram


def test_a_cluster_gives_the_outputs_of_one_process(svmhtk, digits, write, cluster):
    make_list(12)
    write("list", Path("list").read_text() + "\ngone.fea\n")
    samples = oracles.clusters([40] * 6)
    np.savetxt("table.csv", np.column_stack([samples.labels, samples.frames]), "%g", ",")
    for out, option in (("here", ()), ("there", cluster.option)):
        result = svmhtk(*SCORE, "-l", out, "--failed", f"{out}/failed", *option, status=1)
        assert "gone.fea: No such file" in result.err
        svmhtk(*DECODE, "-i", f"{out}/a.mlf", "-l", out, "-n", 3, 2, "-z", "lat", *option, status=1)
        scores = ["-H", f"{out}/hmmdefs", "-S", f"{out}/scores.scp"]
        task = ["-w", NETWORK, oracles.TASK / "dict", f"{out}/hmmlist"]
        svmhtk("decode", *scores, "-l", out, "-m", *task, *option)
        ngram = ["--lm", write("lm", digit_bigram()), "--ctm", f"{out}/lm.ctm", *task[2:]]
        svmhtk("decode", *scores, *ngram, *option)
        svmhtk("train", "--table", "table.csv", "--calibrate", "platt", "-o", f"{out}/m", *option)
    assert contents("there") == contents("here")
    with distributed.Client(cluster.option[1]) as client:
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "svmhtk" not in str(plugins)


def test_a_worker_and_then_the_scheduler_die(svmhtk, digits, cluster):
    make_list(400)
    svmhtk(*SCORE, "-l", "here")
    for out, victim in (("there", cluster.workers[0]), ("resumed", cluster.scheduler)):
        process = start(*SCORE, "-l", out, "--resume", *cluster.option, env=os.environ)
        wait_for(Path(out, "hmmdefs").exists, process)
        victim.kill()
        assert not Path(out, "scores.scp").exists()
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == (victim is cluster.scheduler), errors
    assert "Traceback" not in errors
    assert "the connection was lost" in errors.splitlines()[-1]
    cluster.workers[1].kill()
    cluster.workers[1].wait()
    svmhtk(*SCORE, "-l", "resumed", "--resume")
    assert contents("there") == contents("resumed") == contents("here")


@pytest.mark.slow
@pytest.mark.parametrize("address", ["127.0.0.1", "tpc://127.0.0.1:{}", "tcp://127.0.0.1:{}"])
def test_an_address_with_no_scheduler(digits, address):
    make_list(1)
    patience = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        option = ("--scheduler", address.format(unused.getsockname()[1]))
        process = start(*SCORE, "-l", "out", *option, env=os.environ | patience)
        errors = process.communicate(timeout=50)[1]
    assert (process.returncode, len(errors.splitlines())) == (1, 1), errors
    assert "expected a Dask scheduler" in errors


def test_a_fetch_that_never_returns_does_not_keep_the_command_alive():
    """A lost scheduler leaves such a fetch only now and then, so a mock stands in for it."""
    program = """
import threading
from unittest.mock import Mock
from svmhtk.runtime.cluster import _Collector

fetching = threading.Event()

def fetch_for_ever():
    fetching.set()
    threading.Event().wait()

remote = Mock(result=fetch_for_ever, add_done_callback=lambda callback: callback(None))
collector = _Collector()
collector.watch(remote)
fetching.wait()
collector.stop()
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
