"""A few prototypes learn a large model's posteriors, from the model alone."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers.whistles import accuracy
from scipy.special import log_softmax, softmax

import svmhtk as api
from svmhtk.acoustic.storage import load_model
from svmhtk.training import distillation_plan
from svmhtk.training.descent.prototypes.kernel_layer import KernelLayer
from svmhtk.training.descent.prototypes.soft_targets import SoftTargetObjective, softened
from svmhtk.training.descent.splicing import SplicedFrames

COMPRESS = ["compress", "model", "--epochs", 6, "-o", "small"]


def divergence(source, student):
    source, student = api.load(source), api.load(student)
    features = source.features("test0.wav")
    p, q = (log_softmax(model.score(features), axis=1) for model in (source, student))
    return (np.exp(p) * (p - q)).sum(axis=1).mean()


def test_the_gradient_is_that_of_the_loss_in_float64():
    rng = np.random.default_rng(0)
    frames, teacher = rng.normal(size=(20, 3)), 3 * rng.normal(size=(20, 4))
    parameters = {"prototypes": rng.normal(size=(5, 3)), "weights": 3 * rng.normal(size=(5, 4))}

    def loss(prototypes, weights):
        outputs = np.exp(-((frames[:, None] - prototypes) ** 2).sum(axis=2) / 2) @ weights
        terms = (softmax(teacher / t, 1) * log_softmax(outputs / t, 1) * t**2 for t in (1, 2))
        return -sum(map(np.sum, terms))

    rows = SplicedFrames.of(frames, [teacher.argmax(axis=1)], (0,))
    others = {"dimension": 3, "deviation": 1, "map_blocks": map, "valid": rows, "data_digest": ""}
    objective = SoftTargetObjective(rows, softened(teacher), **others)
    layer, by_frames = KernelLayer(parameters), np.empty_like(frames)
    found, gradients = objective.summed_loss(layer, frames, np.arange(20), by_frames)
    assert found == pytest.approx(loss(**parameters), rel=1e-6)
    for name, values in parameters.items():
        step = 1e-5 * rng.normal(size=values.shape)
        up, down = (loss(**parameters | {name: values + way * step}) for way in (1, -1))
        assert np.vdot(gradients[name], step) == pytest.approx((up - down) / 2, rel=1e-4)


@pytest.mark.slow
def test_the_student_recognises_and_keeps_all_else(aligned, svmhtk):
    task = ["-S", "test.scp", "-I", "words.mlf", "-w", "net", "--dict", "dict"]
    svmhtk("tune", "model", *task, "--prior-weight", 0.25, "--acoustic-scale", 2, "-o", "model")
    messages = svmhtk(*COMPRESS).err
    assert float(re.search(r"not trained on.* best class in (\S+)%", messages)[1]) > 75
    assert accuracy(svmhtk, "small") >= accuracy(svmhtk) - 3
    source, student = load_model("model"), load_model("small")
    assert len(student.machine.expansion.vectors) < len(source.machine.expansion.vectors) / 5
    assert (student.front_end, student.classes) == (source.front_end, source.classes)
    assert (student.scoring.prior_weight, student.scoring.acoustic_scale) == (0.25, 2)
    for name in ("model", "small"):
        svmhtk("hmms", name, "-M", f"{name} hmms")
    for name in ("hmmdefs", "hmmlist", "hvite.args"):
        assert Path("model hmms", name).read_bytes() == Path("small hmms", name).read_bytes()
    first = Path("small").read_bytes()
    svmhtk(*COMPRESS, "--threads", 1)
    assert Path("small").read_bytes() == first


@pytest.mark.slow
def test_unlabelled_speech_helps_and_a_student_can_teach(aligned, svmhtk, refused):
    svmhtk(*COMPRESS, "--size", 60)
    alone = divergence("model", "small")
    assert "frames of the speech" in svmhtk(*COMPRESS, "--size", 60, "-S", "train.scp").err
    assert divergence("model", "small") < alone < 0.2
    refused(["compress", "small", "-o", "smaller"], "learnt prototypes", "-S")
    svmhtk("compress", "small", "--size", 40, "--epochs", 6, "-S", "train.scp", "-o", "smaller")
    assert divergence("small", "smaller") < 0.1


def test_labels_need_no_size_and_a_linear_machine_is_refused(aligned, svmhtk, refused):
    data = ["-S", "train.scp", "-I", "states.mlf"]
    assert "times fewer" in svmhtk("compress", "model", *data, "--refit", "none", "-o", "few").err
    svmhtk(
        "train", "-C", "conf", *data, "--kernel", "linear", "--frames-per-class", 20, "-o", "model"
    )
    refused(COMPRESS, "linear")


def test_score_advises_it_once_on_a_long_list(aligned, svmhtk, monkeypatch):
    score = ["score", "model", "-S", "train.scp", "-l", "scores"]
    assert "compress" not in svmhtk(*score).err
    monkeypatch.setattr(distillation_plan, "_LEAST_FRAMES", 0)
    monkeypatch.setattr(distillation_plan, "_FRAMES_A_PROTOTYPE", 0)
    assert svmhtk(*score).err.count("svmhtk compress model -o") == 1
    assert "compress" not in svmhtk(*score, "--shard", "2/2").err


@pytest.mark.parametrize(
    ("vectors", "classes", "plan"),
    [
        (100, 3, (40, 20_000, 14)),
        (44_000, 54, (848, 254_400, 14)),
        (68_000, 102, (1448, 434_400, 6)),
        (250_000, 1024, (3000, 131_072, 10)),
    ],
)
def test_the_plan_grows_with_the_vectors_and_the_classes(vectors, classes, plan):
    expansion = SimpleNamespace(vectors=range(vectors))
    source = SimpleNamespace(
        machine=SimpleNamespace(expansion=expansion, class_labels=range(classes))
    )
    assert distillation_plan.DistillationPlan.for_model(source) == plan
