"""The low-rank machine's three ways to scores: all at once, on demand, and through Gaussians."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers.low_rank import (
    SPLICING,
    random_parameters,
    reference_layer,
    reference_outputs,
    with_neighbours,
)
from scipy.special import log_softmax

from svmhtk.acoustic.machines.low_rank_layer import LowRankLayer
from svmhtk.acoustic.machines.low_rank_scorer import LowRankScorer
from svmhtk.acoustic.machines.rough_layer import RoughLayer
from svmhtk.acoustic.machines.rough_projection import RoughProjection
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.decoding.search import best_path
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_networks import loop_network
from svmhtk.errors import SvmhtkError
from svmhtk.formats.config import NO_CONFIG
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.frontend.normalisation import Normalisation
from svmhtk.frontend.projection import Projection
from svmhtk.hmm.speaker_transforms import SpeakerTargets, identity_transform
from svmhtk.hmm.state_scores import ScoresOnDemand
from svmhtk.hmm.topology import left_to_right
from svmhtk.interop.low_rank_encoding import encode_bottlenecks, low_rank_gaussians
from svmhtk.recognition.lexicon import Lexicon
from svmhtk.runtime.resources import Resources
from svmhtk.training.descent.low_rank.parameters import machine_of, parameters_in

OPTIONS = ScoringOptions(
    method="softmax", softmax_scale=0.7, acoustic_scale=2, prior_weight=0.5, prior_limit=0
)

STATE_ALIGNMENT = SearchSettings(trace_models=True, trace_states=True)


LAYERED = {"splicing": SPLICING, "step": 3}
shapes = pytest.mark.parametrize("shape", [{}, LAYERED], ids=["one layer", "layered"])


def random_model(rng, classes=12, **shape):
    return model_of(random_parameters(rng, classes=classes, **shape), shape.get("splicing", ()))


def model_of(parameters, splicing=()):
    classes, rng = len(parameters["bias"]), np.random.default_rng(0)
    names = tuple(f"p{number // 3}_s{2 + number % 3}" for number in range(classes))
    return AcousticModel(
        classes=names,
        class_labels=tuple(range(1, classes + 1)),
        front_end={},
        normalisation=Normalisation.identity(12),
        machine=machine_of(parameters, splicing),
        scoring=OPTIONS,
        priors=rng.dirichlet(np.ones(classes)),
        topology=left_to_right(names, "classes"),
        speaker_targets=SpeakerTargets(
            basis=identity_transform(12),
            means=np.zeros((classes, 12)),
            variances=np.ones((classes, 12)),
            occupancies=np.full(classes, 1 / classes),
        ),
    )


def outputs_of(model, frames):
    return reference_outputs(
        vars(model.machine) | vars(model.machine.layers[0]) | {"interpolation": [1]}, frames
    )


def reference_scores(model, frames):
    logs = log_softmax(0.7 * outputs_of(model, frames), axis=1)
    return 2 * (logs - 0.5 * np.log(model.priors))


@pytest.mark.parametrize("count", [1, 63, 129, 700])
def test_scores_are_those_of_plain_float64(simd, count):
    rng = np.random.default_rng(count)
    model, frames = random_model(rng), 2 * rng.normal(size=(count, 12))
    found = LowRankScorer(model).score(frames).values
    np.testing.assert_allclose(found, reference_scores(model, frames), atol=2e-4)


@pytest.mark.parametrize("count", [1, 2, 4, 20, 3200])
def test_layers_are_those_of_plain_float64_across_the_spans(simd, count):
    rng = np.random.default_rng(count)
    parameters = random_parameters(rng, classes=12, **LAYERED)
    model, frames = model_of(parameters, SPLICING), rng.normal(size=(count, 12))
    logs = log_softmax(0.7 * reference_outputs(parameters, frames, SPLICING), axis=1)
    wanted = 2 * (logs - 0.5 * np.log(model.priors))
    np.testing.assert_allclose(model.scorer().score(frames).values, wanted, atol=2e-4)
    np.testing.assert_allclose(
        model.scorer().for_alignment().score(frames).values, wanted, atol=0.02
    )


def test_a_frame_far_from_every_prototype_goes_to_the_nearest(simd):
    rng = np.random.default_rng(0)
    model, frames = random_model(rng), 1e3 * rng.normal(size=(20, 12))
    found = LowRankScorer(model).score(frames).values
    np.testing.assert_allclose(found, reference_scores(model, frames), atol=2e-4)


@pytest.mark.parametrize("shape", [(3, 5, 4), (1, 8, 12), (12, 33, 1)])
def test_rough_bottlenecks_are_near_the_true_ones_and_cannot_overflow(simd, shape):
    rng, (groups, size, _) = np.random.default_rng(0), shape
    bottleneck = rng.normal(size=(7, groups * size))
    bottleneck[0], bottleneck[1], bottleneck[2] = 3, -3, 0  # the largest sums, and none
    layer = LowRankLayer(
        prototypes=np.float32(rng.normal(size=shape)), bottleneck=np.float32(bottleneck)
    )
    scaling = Normalisation.standardising(rng.normal(size=12), rng.uniform(0.5, 2, 12))
    frames = rng.normal(size=(70, 12)).astype(np.float32)
    found = RoughLayer(layer, scaling).bottlenecks(frames)
    wanted = reference_layer(layer.prototypes, layer.bottleneck, scaling.apply(frames))
    np.testing.assert_allclose(found, wanted, rtol=0, atol=5e-3)


@shapes
def test_neither_threads_nor_frames_beyond_the_context_change_a_bottleneck(simd, shape):
    rng = np.random.default_rng(1)
    scorer, frames = LowRankScorer(spliced_model(rng, **shape)), rng.normal(size=(3300, 12))
    bottlenecks = partial(scorer.bottlenecks, are_projected=False)
    whole, (before, after, step) = bottlenecks(frames), scorer.context
    assert (bottlenecks(frames, resources=Resources(threads=3)) == whole).all()
    for first, end in ((7 * step, 201), (990 * step, 3299)):
        middle = bottlenecks(frames[first:end])[before : end - first - after]
        assert (middle == whole[first + before : end - after]).all()
    for stride in (2, 3):
        assert (bottlenecks(frames, step=stride) == whole[::stride]).all()


def test_scores_on_demand_give_the_same_path(simd):
    rng = np.random.default_rng(2)
    model, frames = random_model(rng), 2 * rng.normal(size=(150, 12))
    words = {
        phone: [Pronunciation(phone, phone, 1.0, (phone,), "dict")] for phone in model.topology.hmms
    }
    lexicon = Lexicon(Dictionary("dict", words), model.topology, config=NO_CONFIG, silence=None)
    network = lexicon.path_finder(loop_network(list(words), None), STATE_ALIGNMENT).network
    scorer = LowRankScorer(model)
    found = best_path(
        network, ScoresOnDemand(scorer.output_layer, scorer.bottlenecks(frames)), STATE_ALIGNMENT
    )
    unnormalised = 1.4 * outputs_of(model, frames) - np.log(model.priors)
    wanted = best_path(network, unnormalised, STATE_ALIGNMENT)
    assert found.score == pytest.approx(wanted.score, abs=1e-2)
    assert [(word.pronunciation, word.end) for word in found.words] == [
        (word.pronunciation, word.end) for word in wanted.words
    ]
    assert len(found.words) > 5


def test_gaussians_carry_more_classes_than_htk_has_columns():
    rng = np.random.default_rng(3)
    model, frames = random_model(rng, classes=3000), rng.normal(size=(10, 12))
    scorer = LowRankScorer(model)
    coded = encode_bottlenecks(scorer.bottlenecks(frames))
    layer = scorer.output_layer
    means = np.array([each.mean for each in low_rank_gaussians(layer.weights, layer.bias)])
    densities = -((coded[:, None] - means) ** 2).sum(axis=2) / 2
    differences = densities - reference_scores(model, frames)
    assert coded.shape == (10, 6)
    assert np.ptp(differences, axis=1).max() < 1e-3


def test_overflows_and_other_methods_are_refused():
    model = random_model(np.random.default_rng(4))
    with pytest.raises(SvmhtkError, match=r"a\.fea: frame 1: expected finite"):
        LowRankScorer(model).score(np.array([[0.0] * 12, [3e38] * 12]), "a.fea")
    with pytest.raises(SvmhtkError, match="--method softmax"):
        model.scorer(replace(OPTIONS, method="platt"))


def spliced_model(rng, **shape):
    projection = Projection((-1, 0), rng.normal(size=(24, 12)).astype(np.float32) / 4)
    scaling = Normalisation.standardising(rng.normal(size=12), rng.uniform(0.5, 2, 12))
    return replace(random_model(rng, **shape), projection=projection, normalisation=scaling)


@shapes
def test_training_can_start_from_a_models_own_outputs(shape, tmp_path):
    rng, path = np.random.default_rng(5), str(tmp_path / "model")
    save_model(spliced_model(rng, **shape), path)
    model, frames = load_model(path), rng.normal(size=(30, 12))
    discriminants, standardising = rng.normal(size=(24, 24)), rng.normal(size=(12, 13))
    parameters = parameters_in(model, discriminants, standardising)
    standardised = frames @ standardising[:, :-1].T + standardising[:, -1]
    inputs = with_neighbours(standardised, (-1, 0)) @ discriminants.T @ parameters["projection"].T
    logs = log_softmax(0.7 * reference_outputs(parameters, inputs, model.machine.splicing), axis=1)
    wanted = model.scorer().score(model.projected(frames)).values
    np.testing.assert_allclose(2 * (logs - 0.5 * np.log(model.priors)), wanted, atol=2e-3)


@shapes
def test_combined_models_give_the_mean_of_their_scores(svmhtk, refused, shape):
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(40, 12)).astype(np.float32)

    def centred_scores(path):
        model = load_model(path)
        scores = LowRankScorer(model).score(model.projected(frames)).values
        return scores - scores.mean(axis=1, keepdims=True)

    for name in "abc":
        save_model(spliced_model(rng, **shape), name)
    svmhtk("combine", *"abc", "-o", "mean")
    wanted = np.mean([centred_scores(name) for name in "abc"], axis=0)
    np.testing.assert_allclose(centred_scores("mean"), wanted, atol=0.01)  # stored in float16

    other = spliced_model(rng)
    save_model(replace(other, classes=other.classes[::-1]), "other")
    refused(["combine", "a", "other", "-o", "new"], "other", "tied states")
    refused(["combine", "a", "b", "-o", "b"], "apart from the inputs")


@pytest.mark.parametrize("shape", [(1, 7, 5), (50, 144, 100)])
def test_a_rough_projection_is_nearly_the_projection(simd, shape):
    frames, inputs, outputs = shape
    rng = np.random.default_rng(0)
    rows, matrix = rng.normal(size=(frames, inputs)), rng.normal(size=(3 * inputs, outputs))
    spliced = rows[np.clip(np.arange(frames)[:, None] + [-2, 0, 1], 0, frames - 1)]
    expected = spliced.reshape(frames, -1) @ matrix
    found = RoughProjection(Projection((-2, 0, 1), matrix)).apply(rows.astype(np.float32))
    assert np.abs(found - expected).max() < 0.003 * expected.std()


def test_a_rough_projection_cannot_overflow(simd):
    rough = RoughProjection(Projection((0,), np.ones((5000, 2))))
    assert rough.apply(np.ones((1, 5000), np.float32)) == pytest.approx(5000, rel=0.01)
