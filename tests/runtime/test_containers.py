"""Containers: a quota of processors, no home folder and no shared memory."""

import _multiprocessing
import errno
import os
from pathlib import Path

import numpy as np
import pytest
from helpers.lists import DECODE, make_list

from svmhtk.runtime import processors
from svmhtk.storage.cache import cached


@pytest.mark.parametrize(
    ("groups", "files", "wanted"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "400000 100000", "a/b/cpu.max": "max 100000"}, 4),
        ("3:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1000"}, 64),
        ("3:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "2000", "cpu/cpu.cfs_period_us": "1000"}, 2),
        ("", {}, 64),
    ],
)
def test_a_quota_limits_the_threads(monkeypatch, tmp_path, write, groups, files, wanted):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(processors, "_OWN_CGROUPS", write("cgroup", groups))
    monkeypatch.setattr(processors, "_CGROUP_ROOT", str(tmp_path))
    for name, text in files.items():
        write(name, text + "\n")
    assert processors.available_threads() == wanted


def test_with_no_home_nothing_is_cached(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pytest.importorskip("pwd"), "getpwuid", {}.__getitem__)
    assert cached("test", [b""], lambda: {"a": np.arange(3)})["a"].tolist() == [0, 1, 2]
    assert not os.listdir()


def test_with_no_shared_memory_threads_do_the_work(svmhtk, digits, monkeypatch):
    class ReadOnly(_multiprocessing.SemLock):
        def __new__(cls, *arguments):
            raise OSError(errno.EROFS, "Read-only file system")

    make_list(40)
    svmhtk(*DECODE, "-i", "one.mlf", "--threads", 1)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    monkeypatch.setattr(_multiprocessing, "SemLock", ReadOnly)
    svmhtk(*DECODE, "-i", "two.mlf", "--threads", 2)
    assert Path("two.mlf").read_text() == Path("one.mlf").read_text()
