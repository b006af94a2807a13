"""svmhtk bootstrap and tune, on words that are whistled tunes."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.whistles import BOOTSTRAP, WORDS, accuracy

from svmhtk.acoustic.machines.packing import PackedMachine
from svmhtk.acoustic.model import AcousticModel
from svmhtk.formats.mlf import read_mlf
from svmhtk.training.tuning import climb

TUNE = ["tune", "model", "-S", "test.scp", "-I", "words.mlf", "-w", "net", "--dict", "dict"]


@pytest.mark.parametrize(
    "recording",
    [{}, {"rate": 16000}, {"noise": 0.0}, {"pauses": False}],
    ids=["8 kHz", "16 kHz", "digital silence", "no silence"],
)
def test_audio_to_words_by_the_papers_recipe(svmhtk, whistles, recording):
    whistles(**recording)
    assert "5 utterances held out" in svmhtk(*BOOTSTRAP).err
    assert accuracy(svmhtk) > 97
    model = AcousticModel.load("model")
    assert (len(model.classes), model.scoring.method, model.penalty < 0) == (18, "platt", True)
    assert model.front_end["sourcerate"] == 1e7 / recording.get("rate", 8000)


def test_headerless_a_law(svmhtk, whistles, write):
    whistles(extension="esa", format="RAW", subtype="ALAW")
    write("alaw.conf", "SOURCEFORMAT = ALAW\nSOURCERATE = 1250\n")
    svmhtk(*BOOTSTRAP, "-C", "alaw.conf")
    assert accuracy(svmhtk, "model", "-C", "alaw.conf") > 97


@pytest.mark.parametrize(
    ("dictionary", "options", "states"),
    [
        ("{word} {lower}", [], {"rise": 8, "sil": 3}),
        ("{word} {lower}", ["--states", 16], {"rise": 16, "sil": 3}),
        ("{word} {phones}", ["--states", 1], {"a": 1, "sil": 1}),
        ("{word} {phones} sp\nUNSAID x y", [], {"x": 3, "sp": 1, "sil": 3}),
    ],
)
def test_other_dictionaries(svmhtk, whistles, write, dictionary, options, states):
    whistles()
    lines = [dictionary.format(word=w, lower=w.lower(), phones=" ".join(WORDS[w])) for w in WORDS]
    write("dict", "\n".join([*lines, "SIL [] sil"]))
    svmhtk(*BOOTSTRAP, *options)
    hmms = AcousticModel.load("model").topology.hmms
    assert {name: len(hmms[name].columns) for name in states} == states
    assert accuracy(svmhtk) > 97


@pytest.mark.parametrize(
    ("line", "silence"), [("SIL [] h#", "h#"), ("SIL [] SIL", "SIL"), ("", "sil")]
)
def test_silence_is_found_or_added(svmhtk, whistles, write, line, silence):
    whistles()
    write("dict", Path("dict").read_text().replace("SIL [] sil", line))
    if line:
        write("words.mlf", Path("words.mlf").read_text().replace('.lab"', '.lab"\nSIL'))
    assert ("has no silence" in svmhtk(*BOOTSTRAP, "--alignment", "states.mlf").err) == (not line)
    first = read_mlf("states.mlf")[0].transcription[0]
    assert first[0].auxiliary[0][0] == silence
    assert first[3].start / 100000 == pytest.approx(19, abs=4)


def test_the_alignment_retrains_the_same_machine_at_any_thread_count(svmhtk, whistles, write):
    whistles()
    write("conf", "TARGETKIND = MFCC_0_D\nTARGETRATE = 100000\n")
    svmhtk(*BOOTSTRAP, "-C", "conf", "--threads", 3, "--alignment", "states.mlf")
    wanted = Path("model").read_bytes()
    svmhtk(*BOOTSTRAP, "-C", "conf", "--threads", 1)
    assert Path("model").read_bytes() == wanted
    svmhtk("train", "-C", "conf", "-S", "train.scp", "-I", "states.mlf", "-o", "again")
    first, second = (AcousticModel.load(name).machine.expansion for name in ("model", "again"))
    np.testing.assert_equal(vars(first), vars(second))


def test_all_unknown_words_are_listed_at_once(whistles, write, refused):
    whistles()
    text = Path("words.mlf").read_text()
    write("words.mlf", re.sub(r'train(\d+).lab"', r"\g<0>\nNEW\1", text))
    refused(BOOTSTRAP, "words.mlf:2", "30 unknown", *(f"'NEW{number}'" for number in range(30)))


def test_bad_recordings(svmhtk, whistles, refused):
    whistles()
    samples, _ = soundfile.read("train3.wav")
    soundfile.write("train3.wav", samples, 16000)
    refused(BOOTSTRAP, "train3.wav", "8000 Hz, as in train0.wav", "found 16000")
    soundfile.write("train3.wav", samples[:1000], 8000)
    assert "left out, with fewer frames than their words have states" in svmhtk(*BOOTSTRAP).err
    assert "lower --states" in svmhtk(*BOOTSTRAP, "--states", 99, status=1).err
    soundfile.write("test0.wav", samples, 16000)
    refused(["score", "model", "test0.wav", "-l", "scores"], "8000 Hz", "16000 Hz")


def test_one_utterance_is_enough_to_get_a_model(svmhtk, whistles, write):
    whistles()
    write("train.scp", "train0.wav\n")
    assert "is a guess" in svmhtk(*BOOTSTRAP).err


@pytest.fixture
def trained(svmhtk, whistles):
    whistles(noise=0.2, test_noise=0.3)
    svmhtk(*BOOTSTRAP)


def tuned_accuracies(result):
    return [float(figure) for figure in re.findall(r": (\S+)%", result.out)]


@pytest.mark.parametrize("options", ["--acoustic-scale 50", "--method margin-sum", "-p 30"])
def test_decode_gets_the_accuracy_that_tune_reports(svmhtk, trained, options):
    before, after = tuned_accuracies(svmhtk(*TUNE, "-o", "tuned", *options.split()))
    assert before <= after == accuracy(svmhtk, "tuned")
    if options != "-p 30":
        assert after >= accuracy(svmhtk) - 6
    model = AcousticModel.load("tuned")
    kept = (model.scoring.acoustic_scale == 50, model.scoring.method == "margin-sum")
    assert sum([*kept, model.penalty == 30]) == 1


def test_tune_evaluates_each_frame_once(svmhtk, trained, monkeypatch):
    margins, counts = PackedMachine.margins, []
    monkeypatch.setattr(
        PackedMachine, "margins", lambda self, x: counts.append(len(x)) or margins(self, x)
    )
    assert "slope: " in svmhtk(*TUNE, "-o", "model", "--method", "fixed-sigmoid").err
    lengths = [soundfile.info(name).frames for name in Path("test.scp").read_text().split()]
    assert sum(counts) == sum((length - 200) // 80 + 1 for length in lengths)


def test_tune_recovers_from_a_grammar_scale_far_outside_its_first_range(svmhtk, trained, write):
    # Links that wrongly favour one word, by enough to drown the sound at -s 1.
    node = re.search(r"I=(\d+)\s+W=RISE", net := Path("net").read_text())[1]
    write("net", re.sub(rf"E={node}\b", r"\g<0> l=150", net))
    options = ["--acoustic-scale", 1, "--prior-weight", 0]
    before, after = tuned_accuracies(svmhtk(*TUNE, "-o", "tuned", *options))
    assert before < 0 < 60 < after == accuracy(svmhtk, "tuned")
    assert AcousticModel.load("tuned").grammar_scale < 0.25


@pytest.mark.parametrize(("lowest", "wanted"), [(1, [1]), (7, [7]), (-9, [-9]), (30, [10])])
def test_a_range_widens_while_its_best_is_at_the_edge(lowest, wanted):
    tried = []
    assert climb(lambda rung: tried.append(rung) or abs(rung - lowest), 0, 2, 10) == wanted
    assert len(tried) == len(set(tried))
    assert climb(lambda rung: 5, 0, 2, 10) == [-2, -1, 0, 1, 2]


def test_tune_refuses_an_incomplete_development_set(trained, write, refused):
    write("words.mlf", Path("words.mlf").read_text().replace("test3", "other"))
    refused([*TUNE, "-o", "tuned"], "test3.wav", "labels under test3.lab")
