"""svmhtk tune, on words that are whistled tunes."""

import re
from pathlib import Path

import pytest
import soundfile
from helpers.whistles import BOOTSTRAP, accuracy

from svmhtk.acoustic.machines.packing import PackedMachine
from svmhtk.acoustic.storage import load_model
from svmhtk.hmm.word_weights import PROBE_FRAMES
from svmhtk.training.tuning.line_search import best_points

TUNE = ["tune", "model", "-S", "test.scp", "-I", "words.mlf", "-w", "net", "--dict", "dict"]


@pytest.fixture
def trained(svmhtk, whistles):
    whistles(noise=0.2, test_noise=0.3)
    svmhtk(*BOOTSTRAP)


def tuned_accuracies(result):
    return [float(figure) for figure in re.findall(r": (\S+)%", result.out)]


@pytest.mark.slow
@pytest.mark.parametrize("options", ["--acoustic-scale 50", "--method margin-sum", "-p 30"])
def test_decode_gets_the_accuracy_that_tune_reports(svmhtk, trained, options):
    before, after = tuned_accuracies(svmhtk(*TUNE, "-o", "tuned", *options.split()))
    assert before <= after == accuracy(svmhtk, "tuned")
    if options != "-p 30":
        assert after >= accuracy(svmhtk) - 6
    model = load_model("tuned")
    kept = (model.scoring.acoustic_scale == 50, model.scoring.method == "margin-sum")
    assert sum([*kept, model.chosen_weights["loop"].penalty == 30]) == 1


@pytest.mark.slow
def test_tune_evaluates_each_frame_once(svmhtk, trained, monkeypatch):
    margins, counts = PackedMachine.margins, []
    monkeypatch.setattr(
        PackedMachine, "margins", lambda self, x: counts.append(len(x)) or margins(self, x)
    )
    assert "slope: " in svmhtk(*TUNE, "-o", "model", "--method", "fixed-sigmoid").err
    lengths = [soundfile.info(name).frames for name in Path("test.scp").read_text().split()]
    assert sum(counts) - PROBE_FRAMES == sum((length - 200) // 80 + 1 for length in lengths)


@pytest.mark.slow
def test_tune_recovers_from_a_grammar_scale_far_outside_its_first_range(svmhtk, trained, write):
    # Links that wrongly favour one word, by enough to drown the sound at -s 1.
    node = re.search(r"I=(\d+)\s+W=RISE", net := Path("net").read_text())[1]
    write("net", re.sub(rf"E={node}\b", r"\g<0> l=150", net))
    options = ["--acoustic-scale", 1, "--prior-weight", 0]
    before, after = tuned_accuracies(svmhtk(*TUNE, "-o", "tuned", *options))
    assert before < 0 < 60 < after == accuracy(svmhtk, "tuned")
    assert load_model("tuned").chosen_weights["weighted"].grammar_scale < 0.25


@pytest.mark.parametrize(("lowest", "wanted"), [(1, [1]), (7, [7]), (-9, [-9]), (30, [10])])
def test_a_range_widens_while_its_best_is_at_the_edge(lowest, wanted):
    tried = []

    def errors_at(point):
        tried.append(point)
        return abs(point - lowest)

    assert best_points(errors_at, start=0, radius=2, limit=10) == wanted
    assert len(tried) == len(set(tried))
    assert best_points(lambda point: 5, start=0, radius=2, limit=10) == [-2, -1, 0, 1, 2]


@pytest.mark.slow
def test_tune_refuses_an_incomplete_development_set(trained, write, refused):
    write("words.mlf", Path("words.mlf").read_text().replace("test3", "other"))
    refused([*TUNE, "-o", "tuned"], "test3.wav", "labels under test3.lab")
