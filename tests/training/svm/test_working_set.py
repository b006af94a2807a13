"""One-vs-rest machines from working sets, against those that were solved on all the samples."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.training.sampling import Samples
from svmhtk.training.svm import working_set
from svmhtk.training.svm.two_class import TOLERANCE, ClassPair, TwoClassTrainer


@pytest.mark.parametrize("kernel", [Kernel("rbf", gamma=0.3), Kernel("linear")], ids=str)
def test_the_solution_is_that_of_the_whole_problem(monkeypatch, kernel):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(6), 150)
    frames = (rng.normal(size=(900, 6)) + 3 * np.eye(6)[labels]).astype(np.float32)
    samples = Samples(frames, starts=np.arange(7) * 150, folds=rng.integers(5, size=900))
    trainer = TwoClassTrainer(samples, kernel, cost=2.0, calibration="platt", cache_bytes=1 << 24)
    whole = trainer.train(ClassPair(2, negative=None))
    monkeypatch.setattr(working_set, "LEAST_SAMPLES", 0)
    monkeypatch.setattr(working_set, "_FIRST_NEGATIVES", 10)
    found = trainer.train(ClassPair(2, negative=None))

    assert found.objective == pytest.approx(whole.objective, rel=1e-5)
    # The folds have no working sets of their own, and need only give much the same sigmoid.
    np.testing.assert_allclose(found.sigmoid, whole.sigmoid, atol=0.03)
    x, z = frames.astype(float), frames[found.members].astype(float)
    gram = np.exp(-0.3 * cdist(x, z, "sqeuclidean")) if kernel.name == "rbf" else x @ z.T
    margins = np.where(labels == 2, 1, -1) * (gram @ found.weights + found.bias)
    assert np.delete(margins, found.members).min() > 1 - 2 * TOLERANCE
