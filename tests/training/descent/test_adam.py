"""Adam's compiled step, and the phase that ends when validation ceases to gain."""

import numpy as np

from svmhtk.runtime.resources import Resources
from svmhtk.training.descent.optimiser import Optimiser, state_at_rest
from svmhtk.training.descent.prototypes.epochs import Phase, run_epochs


def test_steps_against_the_published_formula(simd):
    rng = np.random.default_rng(0)
    wanted, rates = rng.normal(size=(5, 7)), rng.random((5, 7)).astype(np.float32)
    adam, mean, square = (
        Optimiser(state_at_rest({"x": wanted.astype(np.float32)}), {"x": rates}),
        0,
        0,
    )
    for number in range(1, 20):
        gradient = rng.normal(size=(5, 7)).astype(np.float32)
        adam.step({"x": gradient}, pace=0.1, number=number)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2.0
        step = mean / (1 - 0.9**number) / np.sqrt(square / (1 - 0.99**number))
        wanted -= 0.1 * rates * step
    np.testing.assert_allclose(adam.parameters["x"], wanted, rtol=0, atol=2e-6)


class Scripted:
    """An objective whose figures in validation are given."""

    labels, data_digest = np.zeros(4, int), ""

    def __init__(self, figures):
        self.figures = iter(figures)

    def rates(self, phase):
        return {"x": np.ones(1, np.float32)}

    def gradient(self, parameters, rows, phase, rng):
        return 0.0, {"x": np.ones(1, np.float32)}

    def accuracy(self, parameters):
        return next(self.figures)


def test_patience_ends_a_phase_and_a_checkpoint_remembers_that(tmp_path):
    phase = Phase(epochs=50, batch_size=4, weight_rate=1, prototype_rate=1, patience=2)
    start = {"x": np.zeros(1, np.float32)}
    resources, objective = Resources(work_path=tmp_path), Scripted([1, 30, 29, 40, 40.1, 40.2, 99])
    best = run_epochs(objective, start, phase, resources)
    assert (best.rounds, best.accuracy, next(objective.figures)) == (3, 40, 99)
    again = run_epochs(Scripted([]), start, phase, resources)
    assert (again.rounds, again.parameters["x"]) == (3, best.parameters["x"])
