"""Tandem features are the acoustic ones, and the same components of every list's posteriors."""

from pathlib import Path

import numpy as np
from oracles import read_htk

import svmhtk as api


def test_they_are_an_orthonormal_map_of_the_log_posteriors(aligned, svmhtk):
    svmhtk("score", "model", "-S", "train.scp", "--format", "tandem", "--components", 6, "-l", "a")
    model, names = api.load("model"), Path("train.scp").read_text().split()
    features = np.vstack([model.features(name) for name in names])
    found = np.vstack([read_htk(Path("a", name).with_suffix(".fea")) for name in names])
    np.testing.assert_array_equal(found[:, :39], features)

    logs = np.column_stack([model.score(features), np.ones(len(features))]).astype(float)
    axes = np.linalg.lstsq(logs, found[:, 39:], rcond=None)[0][:-1]
    np.testing.assert_allclose(axes.T @ axes, np.eye(6), atol=1e-3)

    def mean_correlation(values):
        return np.abs(np.corrcoef(values.T)[np.triu_indices(values.shape[1], 1)]).mean()

    assert mean_correlation(found[:, 39:]) < mean_correlation(logs[:, :-1]) / 2
    svmhtk("score", "model", names[0], "--format", "tandem", "--components", 6, "-l", "b")
    assert Path("a/train0.fea").read_bytes() == Path("b/train0.fea").read_bytes()


def test_a_tied_model_and_too_many_components(svmhtk, refused):
    folder = Path(__file__).parents[1] / "format_2"
    files = [folder / "model.svmhtk", folder / "test.flac"]
    score = ["score", *files, "--format", "tandem", "-l", "a"]
    refused([*score, "--components", 10_000], "--components: expected at most")
    svmhtk(*score, "--components", 5)
    assert read_htk("a/test.fea").shape[1] == 39 + 5
