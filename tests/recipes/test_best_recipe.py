"""The best recipe, and the models that it makes."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.whistles import accuracy
from oracles import TOOLS, read_htk

import svmhtk as api
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf

BEST = shlex.split(
    "bootstrap -S train.scp -I words.mlf --dict dict -o model --size 100 --epochs 20"
)


@pytest.mark.slow
def test_the_model_works_with_every_verb(svmhtk, refused, whistles, write):
    whistles()
    svmhtk(*BEST, "--noisy-copies", "--threads", 3, "--alignment", "states.mlf")
    wanted = Path("model").read_bytes()
    svmhtk(*BEST, "--noisy-copies", "--threads", 1)
    assert Path("model").read_bytes() == wanted
    assert accuracy(svmhtk) > 97
    assert "projected to 48" in svmhtk("info", "model").out

    svmhtk("score", "model", "-S", "test.scp", "-l", "s")
    weights = Path("s/hvite.args").read_text().split()
    hvite = ("-H", "s/hmmdefs", "-S", "s/scores.scp", *weights, "-w", "net", "dict", "s/hmmlist")
    svmhtk("decode", *hvite, "-o", "S", "-i", "files")
    svmhtk(
        "decode", "--model", "model", "-S", "test.scp", "-w", "net", "-o", "S", "-i", "a", "dict"
    )
    assert Path("files").read_text() == Path("a").read_text()
    svmhtk("score", "model", "test0.wav", "-l", "plain", "--format", "logpost")
    model = api.load("model")
    assert np.array_equal(model.score(model.features("test0.wav")), read_htk("plain/test0.sco"))

    data = ("-S", "train.scp", "-I", "states.mlf", "--epochs", 20, "--kmce-epochs", 1)
    svmhtk("compress", "model", "--size", 60, *data, "-o", "small")
    development = ["-S", "train.scp", "-I", "words.mlf", "-w", "net", "--dict", "dict"]
    svmhtk("tune", "small", *development, "-o", "small")
    assert accuracy(svmhtk, "small") > 97
    refused(["convert", "model", "--to", "libsvm", "-o", "svm"], "splices")
    refused(["classify", "model", write("table", "1 1:0\n")], "splices")


@pytest.mark.slow
@pytest.mark.parametrize("recording", [{"rate": 16000}, {"noise": 0.0}, {"pauses": False}], ids=str)
def test_other_recordings(svmhtk, whistles, recording):
    whistles(**recording)
    svmhtk(*BEST)
    assert accuracy(svmhtk) > 97


@pytest.mark.slow
def test_stored_features_unsaid_phones_and_missing_ingredients(svmhtk, whistles, write):
    whistles()
    write("dict", Path("dict").read_text() + "UNSAID x\n")
    write("conf", "TARGETKIND = MFCC_E\nTARGETRATE = 100000\n")
    svmhtk("features", "-C", "conf", *(f"train{n}.{e}" for n in range(30) for e in ("wav", "fea")))
    write("train.scp", Path("train.scp").read_text().replace(".wav", ".fea"))
    result = svmhtk(*BEST, "-C", "conf", "--without", "splicing", "--without", "realignment")
    assert "stored features cannot be sped up" in result.err
    assert "realigning" not in result.err
    model = load_model("model")
    assert (model.projection.offsets, model.untrained_classes) == ((0,), ["x_s2", "x_s3", "x_s4"])
    assert accuracy(svmhtk, "model", "--sample-rate", 8000) > 97


@pytest.mark.slow
def test_one_utterance_and_conflicting_flags(svmhtk, whistles, write):
    whistles()
    write("train.scp", "train0.wav\n")
    svmhtk(*BEST[:9])
    assert not load_model("model").chosen_weights
    assert "--recipe paper" in svmhtk(*BEST, "--recipe", "best", "--cost", 1, status=2).err
    svmhtk(*BEST[:9], "--cost", 1)
    assert load_model("model").machine.type == "one-vs-one"


def test_the_an4_recipe_on_part_of_a_public_checkout(an4, tmp_path, script_environment):
    """The checkout's layout is imitated: WAVs, and Sphinx's transcripts and dictionary."""
    checkout, work = tmp_path / "an 4", tmp_path / "a work"
    (checkout / "etc").mkdir(parents=True)
    for official, parts in (("train", {"train": 8, "dev": 8}), ("test", {"test": 10})):
        lines = []
        for part, step in parts.items():
            said = {Path(entry.name).stem: entry.words() for entry in read_mlf(an4 / f"{part}.mlf")}
            for path in map(Path, (an4 / f"{part}.scp").read_text().split()[::step]):
                (folder := checkout / "wav" / official / path.stem.split("-")[1]).mkdir(
                    0o777, True, True
                )
                soundfile.write(folder / f"{path.stem}.wav", *soundfile.read(an4 / path))
                words = " ".join(said[path.stem])
                lines.append(f"{f'<s> {words} </s>' if part != 'test' else words} ({path.stem})\n")
        (checkout / f"etc/an4_{official}.transcription").write_text("".join(lines))
    entries = (an4 / "dict").read_text().upper().replace("A EY", "A(2) EY", 1).splitlines()
    (checkout / "etc/an4.dic").write_text("\n".join(e for e in entries if not e.startswith("SIL")))

    def run(*command):
        options = {"ABLATIONS": "", "BOOTSTRAP_OPTIONS": "--size 200 --epochs 10"}
        done = subprocess.run(
            command, env=script_environment | options, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    first = run(TOOLS / "an4/run.sh", checkout, work)
    assert float(first.stdout.split("| best | ")[1].split()[0]) > 72  # it is 78, on 104 words
    assert "A ey\n" in (work / "dict").read_text()
    assert len(read_mlf(work / "best/test.mlf")) == 13
    again = run(TOOLS / "an4/run.sh", checkout, work)
    assert (again.stdout, again.stderr) == (first.stdout, "")
    assert len(run(sys.executable, TOOLS / "an4/noise.py", checkout, work).stdout.splitlines()) == 9
