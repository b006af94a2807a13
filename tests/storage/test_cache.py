"""The cache saves time, and nothing that happens to it changes a result."""

import os

import numpy as np
import pytest

from svmhtk.storage import cache


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Return a function that asks for some arrays, and says whether they had to be prepared."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)

    def fetch(*causes):
        calls = []

        def prepare():
            calls.append(causes)
            return {"values": np.arange(1000), "names": cache.pack_names(["AÑO", "", "\udcff"])}

        arrays = cache.cached("test", causes, prepare)
        assert arrays["values"].tolist() == list(range(1000))
        assert cache.unpack_names(arrays["names"]) == ["AÑO", "", "\udcff"]
        return bool(calls)

    return fetch


def test_entries_are_found_by_their_causes(fetch):
    prepared = [fetch(b"a", b"bc"), fetch(b"a", b"bc"), fetch(b"ab", b"c"), fetch(b"a", b"bc")]
    assert prepared == [True, False, True, False]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:4000], lambda b: b[:999] + b"?" + b[1000:]]
)
def test_a_damaged_entry_is_prepared_again(fetch, tmp_path, damage):
    fetch(b"a")
    (entry,) = tmp_path.rglob("*.stage")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [fetch(b"a"), fetch(b"a")] == [True, False]


def test_an_unwritable_cache_only_costs_time(fetch, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert [fetch(b"a"), fetch(b"a")] == [True, True]


def test_the_longest_unused_entry_makes_way(fetch, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 20_000)  # room for two
    fetch(b"a")
    fetch(b"b")
    for entry in tmp_path.rglob("*.stage"):
        os.utime(entry, (1, 1))
    assert [fetch(b"a"), fetch(b"c"), fetch(b"a"), fetch(b"b")] == [False, True, False, True]
