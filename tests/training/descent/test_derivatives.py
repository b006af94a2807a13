"""Each compiled step of low-rank training, against plain float64."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from helpers.low_rank import SPLICING, random_parameters, reference_outputs
from scipy.special import expit, log_softmax, softmax

from svmhtk.runtime.aligned import aligned_matrix
from svmhtk.runtime.instruction_sets import vector_kernels
from svmhtk.training.descent.low_rank.frame_loss import FrameLoss
from svmhtk.training.descent.low_rank.gradients import backpropagate
from svmhtk.training.descent.low_rank.sequence_loss import SequenceLoss
from svmhtk.training.descent.low_rank.state_graph import StateGraph
from svmhtk.training.descent.optimiser import orthogonalised

STATES, STRINGS, LENGTH = 6, 16, 64


def aligned(values):
    matrix = aligned_matrix(*values.shape)
    matrix[:] = values
    return matrix


def slope(function, point, direction, step=1e-5):
    return (function(point + step * direction) - function(point - step * direction)) / (2 * step)


@pytest.mark.parametrize(("splicing", "step"), [((), 1), (SPLICING, 3)])
def test_the_gradient_of_cross_entropy(simd, splicing, step):
    rng, phase = np.random.default_rng(0), step - 1
    parameters = random_parameters(rng, splicing=splicing, step=step)
    parameters["projection"] = np.float32(rng.normal(size=(12, 9)) / 2)
    parameters["weights"] /= 3  # clear of the softmax's floor
    inputs = np.float32(rng.normal(size=(9, 8, STRINGS)))
    states = rng.integers(11, size=(8, STRINGS))

    def loss_at(name, values):
        changed, total = parameters | {name: values}, 0
        for string, own_states in zip(inputs.T, states.T, strict=True):
            frames = np.repeat(string @ np.float64(changed["projection"]).T, step, axis=0)
            outputs = reference_outputs(changed, frames, splicing)[phase::step]
            total -= log_softmax(outputs, axis=1)[np.arange(8), own_states].sum()
        return total

    loss_of = partial(FrameLoss().differentiate, states=states.reshape(1, -1))
    loss, gradients = backpropagate(
        parameters, inputs.reshape(9, -1), loss_of, splicing=splicing, phase=phase
    )
    assert loss == pytest.approx(loss_at("bias", parameters["bias"]), rel=1e-5)
    for name, values in parameters.items():
        direction = rng.normal(size=values.shape)
        wanted = slope(partial(loss_at, name), values, direction)
        assert (gradients[name] * direction).sum() == pytest.approx(wanted, rel=1e-3, abs=1e-3)


@pytest.fixture
def strings(monkeypatch):
    """A graph with both kinds of node, and (frames, strings) states that follow it."""
    monkeypatch.setattr("svmhtk.training.descent.low_rank.state_graph._MOST_PAIRS", 5)
    rng = np.random.default_rng(1)
    visited = np.cumsum(rng.integers(1, 3, size=400)) % STATES
    frames = np.repeat(visited, rng.integers(2, 6, size=400)).astype(np.int32)
    alignment = SimpleNamespace(states=STATES, utterances=[0], of=lambda _: frames)
    graph = StateGraph.of(alignment, acoustic_scale=0.5)
    assert STATES < len(graph.classes) <= STATES + 5
    return graph, frames[: STRINGS * LENGTH].reshape(STRINGS, LENGTH).T


def log_sum_of_paths(graph, likelihoods):
    """Return that of each string, from (classes, frames, strings) likelihoods."""
    nodes = len(graph.classes)
    arcs = np.zeros((nodes, nodes))
    targets = np.repeat(np.arange(nodes), np.diff(graph.into.starts))
    np.add.at(arcs, (targets, graph.into.others), graph.into.weights)
    reached, total = graph.first_probabilities[:, None], 0
    for frame in likelihoods.transpose(1, 0, 2):
        alphas = reached * frame[graph.classes]
        total += np.log(alphas.sum(axis=0))
        reached = arcs @ (alphas / alphas.sum(axis=0))
    return total


def test_posteriors_are_the_derivative_of_the_sum_of_paths(simd, strings):
    graph, _ = strings
    rng = np.random.default_rng(2)
    logs = rng.normal(size=(STATES, LENGTH, STRINGS))
    posteriors, totals = aligned(np.exp(logs).reshape(STATES, -1)), np.empty(STRINGS)
    vector_kernels().state_posteriors(graph, posteriors, totals)
    np.testing.assert_allclose(totals, log_sum_of_paths(graph, np.exp(logs)), atol=1e-3)
    direction = rng.normal(size=logs.shape)
    wanted = slope(lambda at: log_sum_of_paths(graph, np.exp(at)), logs, direction)
    found = (posteriors.reshape(logs.shape) * direction).sum(axis=(0, 1))
    np.testing.assert_allclose(found, wanted, atol=1e-3)


@pytest.mark.parametrize("name", ["mmi", "mce"])
def test_the_gradient_of_a_string_loss(simd, strings, name):
    graph, states = strings
    rng = np.random.default_rng(3)
    is_own = np.arange(STATES)[:, None, None] == states
    outputs = rng.normal(size=is_own.shape) + 2 * is_own
    bias, log_priors = np.float32(rng.normal(size=(2, STATES)) / 3)
    padded = np.pad(is_own, ((0, 0), (2, 2), (0, 0)), "edge")
    is_near = np.any([padded[:, lag : lag + LENGTH] for lag in range(5)], axis=0)

    def sequence_loss(at):
        likelihoods = softmax(0.5 * (at + (bias - log_priors)[:, None, None]), axis=0)
        likelihoods *= np.exp(-0.1 * is_near)
        share = np.exp(
            log_sum_of_paths(graph, likelihoods * is_near) - log_sum_of_paths(graph, likelihoods)
        )
        losses = -np.log(share) if name == "mmi" else expit(0.3 * np.log((1 - share) / share))
        return losses.sum()

    def frame_loss(at):
        return -log_softmax(at + bias[:, None, None], axis=0)[is_own].sum()

    criterion = SequenceLoss(
        name=name, graph=graph, log_priors=log_priors, acoustic_scale=0.5, weight=7
    )
    gradient = aligned(outputs.reshape(STATES, -1))
    by_lag = states[np.clip(np.add.outer(np.arange(-2, 3), np.arange(LENGTH)), 0, LENGTH - 1)]
    loss = criterion.differentiate(gradient, bias, by_lag.reshape(5, -1))
    assert loss == pytest.approx(sequence_loss(outputs), rel=1e-3)
    direction = rng.normal(size=outputs.shape)
    # Each criterion is scaled so that its slope is at most 1 by the scaled outputs.
    scale = 7 / 0.5 * (1 if name == "mmi" else 4 / 0.3)
    wanted = slope(lambda at: scale * sequence_loss(at) + frame_loss(at), outputs, direction)
    assert (gradient.reshape(outputs.shape) * direction).sum() == pytest.approx(wanted, rel=5e-3)


@pytest.mark.parametrize("shape", [(5, 40), (40, 5)])
def test_an_orthogonal_step_has_the_gradients_singular_vectors(shape):
    matrix = np.random.default_rng(4).normal(size=shape)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(orthogonalised(np.float32(matrix), 3), 3 * left @ right, atol=1e-4)
    assert not orthogonalised(np.zeros(shape, np.float32), 3).any()
