"""The benchmark of the hot loops still fits the kernels and the bundled model."""

from pathlib import Path

import numpy as np
from oracles import ROOT


def test_every_loop_runs(small, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools/benchmarks")
    import hot_loops

    results = {loop.title: loop.run() for loop in hot_loops.loops(Path("model"), Path("model"))}
    exact, rough = results["Bottleneck"], results["The same in 16 bits"]
    assert len(results["Projection"]) == len(exact) == hot_loops.FRAMES
    assert np.corrcoef(exact.ravel(), rough.ravel())[0, 1] > 0.99
