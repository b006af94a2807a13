"""Journals, checkpoints, stages and locks: what is damaged or stale is never taken for good."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers.lists import DECODE, make_list
from oracles import ROOT

from svmhtk.errors import SvmhtkError
from svmhtk.storage.locks import sole_writer
from svmhtk.storage.store import Store


def flipped(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def test_no_flipped_bit_or_cut_passes_the_check(tmp_path):
    arrays = {"values": np.arange(5.0), "records": np.zeros(2, [("a", "i4"), ("b", "f4")])}
    store = Store(tmp_path)
    store.write("key", arrays)
    np.testing.assert_equal(store.read("key"), arrays)
    data = Path(store.file("key")).read_bytes()
    Path(store.file("another key")).write_bytes(data)
    assert store.has("key") and not store.has("another key")
    damaged = [flipped(data, bit) for bit in range(0, 8 * len(data), 7)]
    damaged += [data[:size] for size in range(len(data))] + [bytes(len(data))]
    for contents in damaged:
        Path(store.file("key")).write_bytes(contents)
        assert store.read("key") is None and not store.has("key")


def test_a_damaged_journal_repeats_the_work(svmhtk, digits):
    make_list(4)
    command = (*DECODE, "-i", "out.mlf", "--resume")
    svmhtk(*command)
    wanted, journal = Path("out.mlf").read_text(), Path(".out.mlf.journal")
    journal.write_text(journal.read_text().replace("UNO", "DOS", 1))
    assert "(3 of them earlier)" in svmhtk(*command).err
    assert Path("out.mlf").read_text() == wanted


@pytest.mark.slow
def test_another_commits_journal_is_not_resumed(svmhtk, digits):
    """The other commit is a copy of the source with one more line, under the same version."""
    make_list(3)
    shutil.copytree(ROOT / "svmhtk", "other/svmhtk")
    command = [sys.executable, "-m", "svmhtk", *map(str, DECODE), "-i", "out.mlf", "--resume"]

    def resumes():
        options = {"env": os.environ | {"PYTHONPATH": "other"}, "stderr": subprocess.PIPE}
        return b"earlier" in subprocess.run(command, check=True, **options).stderr

    assert [resumes(), resumes()] == [False, True]
    with open("other/svmhtk/limits.py", "a") as file:
        file.write("# another commit\n")
    assert not resumes()


@pytest.fixture
def no_locks(monkeypatch, tmp_path):
    def unsupported(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "lockf", unsupported)
    monkeypatch.chdir(tmp_path)


def test_without_locks_a_live_run_still_keeps_others_out(no_locks):
    holder = """
import fcntl
from svmhtk.storage.locks import sole_writer
def unsupported(*arguments):
    raise OSError(37, "No locks available")
fcntl.lockf = unsupported
with sole_writer("out"):
    print(flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder], **pipes) as first:
        first.stdout.readline()
        for _ in range(2):
            with pytest.raises(SvmhtkError, match="another run is still"), sole_writer("out"):
                pass
        first.kill()
    with sole_writer("out"):
        pass
    assert not os.listdir()


def test_without_locks_another_hosts_run_is_named(no_locks):
    Path(".out.lock").write_text("elsewhere 1234\n")
    with pytest.raises(SvmhtkError, match=r"elsewhere 1234.*delete .*lock"), sole_writer("out"):
        pass
