"""Model files of every format open whole, and say which decoder weights were chosen."""

import numpy as np
import pytest
from oracles import FORMAT_1, ROOT

import svmhtk as api
from svmhtk.acoustic.storage import load_model, save_model
from svmhtk.formats.model_file import FORMAT_VERSION, read_model_file, write_model_file
from svmhtk.hmm.word_weights import ChosenWeights
from svmhtk.interop.hvite import network_for_hvite

SVM = FORMAT_1 / "one-vs-one/model.svmhtk"
TIED = ROOT / "tests/format_2/model.svmhtk"
FORMAT_3 = ROOT / "tests/format_3"


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests").glob("format_*/**/*.svmhtk")), ids=lambda path: path.parent.name
)
def test_nothing_is_lost_in_opening(path, tmp_path):
    save_model(load_model(str(path)), str(tmp_path / "again"))
    old, new = (read_model_file(str(own)) for own in (path, tmp_path / "again"))
    assert new.version == FORMAT_VERSION
    np.testing.assert_equal({name: new.arrays[name] for name in old.arrays}, old.arrays)
    assert new.description["scoring"].items() >= old.description["scoring"].items()
    for key in old.description.keys() - {"scoring", "decoding", "hmms", "hmm_list"}:
        assert new.description[key] == old.description[key]
    if "hmms" in old.description:
        topology = load_model(str(tmp_path / "again")).topology
        assert topology.physical_of == old.description["hmm_list"]
        assert old.description["hmms"] == {
            name: {"columns": list(hmm.columns), "transitions": hmm.transitions.tolist()}
            for name, hmm in topology.hmms.items()
        }


@pytest.mark.parametrize(
    ("path", "stored", "chosen", "for_hvite"),
    [
        (SVM, (0, 1), {}, "loop"),
        (SVM, (-6, 1), {"loop": (-6, 1), "weighted": (-6, 1)}, "loop"),
        (SVM, (-6, 4), dict.fromkeys(["loop", "weighted", "ngram"], (-6, 4)), "loop"),
        (SVM, (0, 4), dict.fromkeys(["loop", "weighted", "ngram"], (None, 4)), "loop"),
        (TIED, (-27, 13), {"ngram": (-27, 13), "loop": (None, None)}, "loop"),
        (TIED, (-20, 15), dict.fromkeys(["weighted", "ngram"], (-20, 15)), "weighted"),
        (TIED, (-60, 13), dict.fromkeys(["loop", "weighted", "ngram"], (-60, 13)), "loop"),
    ],
)
def test_an_old_default_was_not_chosen(tmp_path, path, stored, chosen, for_hvite):
    description, arrays, version = read_model_file(str(path))
    description["decoding"] = dict(zip(["penalty", "grammar_scale"], stored, strict=True))
    write_model_file(str(tmp_path / "old"), description, arrays, version)
    model = load_model(str(tmp_path / "old"))
    assert model.chosen_weights == {kind: ChosenWeights(*own) for kind, own in chosen.items()}
    assert network_for_hvite(model) == for_hvite
    assert model.scorer().word_weights("loop").penalty < 0


def test_an_old_prior_weight_keeps_its_unlimited_priors(tmp_path):
    description, arrays, version = read_model_file(str(SVM))
    description["scoring"]["prior_weight"] = 0.25
    priors = np.array([0.001, 0.009, 0.04, 0.05, 0.9])
    write_model_file(str(tmp_path / "old"), description, arrays | {"priors": priors}, version)
    frames = api.load(SVM).features(FORMAT_1 / "task/test.fea")
    weighted, plain = (api.load(own).score(frames) for own in (tmp_path / "old", SVM))
    np.testing.assert_allclose(weighted, plain - 0.25 * np.log(priors), atol=1e-5)


def test_format_3(svmhtk):
    model = api.load(FORMAT_3 / "model.svmhtk")
    scores = model.score(model.features(FORMAT_1 / "task/test.fea"))
    np.testing.assert_allclose(scores[::4], np.loadtxt(FORMAT_3 / "scores.txt"), atol=1e-4)
    summary = svmhtk("info", FORMAT_3 / "model.svmhtk").out
    assert "-p -4 -s 3 (chosen)" in summary
    assert "(-p chosen, -s derived)" in summary
    assert summary.count("(derived)") == 1
