"""svmhtk bootstrap, on words that are whistled tunes."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.whistles import BOOTSTRAP, WORDS, accuracy

from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf


@pytest.mark.slow
@pytest.mark.parametrize(
    "recording",
    [{}, {"rate": 16000}, {"noise": 0.0}, {"pauses": False}],
    ids=["8 kHz", "16 kHz", "digital silence", "no silence"],
)
def test_audio_to_words_by_the_papers_recipe(svmhtk, whistles, recording):
    whistles(**recording)
    assert "5 utterances held out" in svmhtk(*BOOTSTRAP).err
    assert accuracy(svmhtk) > 97
    model = load_model("model")
    assert (len(model.classes), model.scoring.method) == (18, "platt")
    assert model.scorer().word_weights("loop").penalty < 0
    assert model.front_end["sourcerate"] == 1e7 / recording.get("rate", 8000)


@pytest.mark.slow
def test_headerless_a_law(svmhtk, whistles, write):
    whistles(extension="esa", format="RAW", subtype="ALAW")
    write("alaw.conf", "SOURCEFORMAT = ALAW\nSOURCERATE = 1250\n")
    svmhtk(*BOOTSTRAP, "-C", "alaw.conf")
    assert accuracy(svmhtk, "model", "-C", "alaw.conf") > 97


@pytest.mark.slow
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
    hmms = load_model("model").topology.hmms
    assert {name: len(hmms[name].columns) for name in states} == states
    assert accuracy(svmhtk) > 97


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "silence"), [("SIL [] h#", "h#"), ("SIL [] SIL", "SIL"), ("", "sil")]
)
def test_silence_is_found_or_added(svmhtk, whistles, write, line, silence):
    whistles()
    write("dict", Path("dict").read_text().replace("SIL [] sil", line))
    if line:
        write("words.mlf", Path("words.mlf").read_text().replace('.lab"', '.lab"\nSIL'))
    svmhtk(*BOOTSTRAP, "--alignment", "states.mlf")
    if not line:
        svmhtk("grammar", write("gram", "( < RISE | FALL | PEAK | DIP > )"), "net")
        assert accuracy(svmhtk) > 97
    first = read_mlf("states.mlf")[0].transcription[0]
    assert first[0].auxiliary[0][0] == silence
    assert first[3].start / 100000 == pytest.approx(19, abs=4)


@pytest.mark.slow
def test_the_alignment_retrains_the_same_machine_at_any_thread_count(svmhtk, whistles, write):
    whistles()
    write("conf", "TARGETKIND = MFCC_0_D\nTARGETRATE = 100000\n")
    svmhtk(*BOOTSTRAP, "-C", "conf", "--threads", 3, "--alignment", "states.mlf")
    wanted = Path("model").read_bytes()
    svmhtk(*BOOTSTRAP, "-C", "conf", "--threads", 1)
    assert Path("model").read_bytes() == wanted
    svmhtk("train", "-C", "conf", "-S", "train.scp", "-I", "states.mlf", "-o", "again")
    first, second = (load_model(name).machine.expansion for name in ("model", "again"))
    np.testing.assert_equal(vars(first), vars(second))


def test_all_unknown_words_are_listed_at_once(whistles, write, refused):
    whistles()
    text = Path("words.mlf").read_text()
    write("words.mlf", re.sub(r'train(\d+).lab"', r"\g<0>\nNEW\1", text))
    refused(BOOTSTRAP, "words.mlf:2", "30 unknown", *(f"'NEW{number}'" for number in range(30)))


@pytest.mark.slow
def test_bad_recordings(svmhtk, whistles):
    whistles()
    samples, _ = soundfile.read("train3.wav")
    soundfile.write("train3.wav", samples, 16000)
    error = svmhtk(*BOOTSTRAP, status=1).err.splitlines()[-1]
    assert re.search(r"train3.wav.*8000 Hz \(--sample-rate.*as in train0.wav, found 16000", error)
    assert not list(Path().glob("model*"))
    soundfile.write("train3.wav", samples[:1000], 8000)
    assert "left out, with fewer frames than their words have states" in svmhtk(*BOOTSTRAP).err
    assert "lower --states" in svmhtk(*BOOTSTRAP, "--states", 99, status=1).err


def test_one_utterance_is_enough_to_get_a_model(svmhtk, whistles, write):
    whistles()
    write("train.scp", "train0.wav\n")
    svmhtk(*BOOTSTRAP)
    assert svmhtk("info", "model").out.count("(derived)") == 3
