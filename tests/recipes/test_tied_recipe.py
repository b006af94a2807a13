"""The tied recipe from end to end, on whistled words."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracles
import pytest
import soundfile
from helpers.whistles import WORDS, accuracy

import svmhtk as api
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.descent import loop
from svmhtk.training.descent.low_rank import settings

pytestmark = pytest.mark.slow

DATA = shlex.split("-S train.scp -I words.mlf --dict dict --size 200")
TIED = ["bootstrap", "--recipe", "tied", *DATA, "--tied-states", 30]
DECODE = ["-w", "net", "-l", "*", "-p", -5]
MFCC_0_D_Z = 10502
UNIGRAM = "\\data\\\nngram 1=6\n\\1-grams:\n-1 <s>\n-1 </s>\n"
UNIGRAM += "".join(f"-1 {word}\n" for word in WORDS) + "\\end\\\n"


def words_of(path):
    return {entry.name: entry.words() for entry in read_mlf(path)}


@pytest.fixture
def corpus(whistles, write):
    whistles(noise=0.05)
    names = [f"train{n} s{n % 3}" for n in range(30)] + [f"test{n} t{n % 2}" for n in range(12)]
    write("speakers", "\n".join(names))
    write("unigram", UNIGRAM)


@pytest.fixture
def trained(corpus, svmhtk, tmp_path_factory):
    """In the working folder: the corpus, and a ``model`` that is trained only once."""
    kept = tmp_path_factory.getbasetemp() / "tied.svmhtk"
    if not kept.exists():
        svmhtk(*TIED, "--speakers", "speakers", "-o", kept)
    shutil.copy(kept, "model")


def test_from_nothing_to_words(trained, svmhtk):
    assert accuracy(svmhtk) > 95
    assert accuracy(svmhtk, "model", "--speakers", "speakers") > 95
    info = svmhtk("info", "model").out
    assert re.search(r"Model format\W+3", info)
    assert "low-rank prototypes" in info
    assert "e-e+e" in load_model("model").topology.physical_of  # which no word has


@pytest.mark.parametrize("speakers", [[], ["--speakers", "speakers"]])
def test_the_files_for_hvite_give_decodes_words(trained, svmhtk, speakers):
    scoring = ["--acoustic-scale", 0.5, "--prior-weight", 0.7]
    line = svmhtk("score", "model", "-S", "test.scp", "-l", "out", *scoring, *speakers).err
    _, *arguments = shlex.split(line.split("decode with: ")[1].splitlines()[0])
    arguments = [{"NETWORK": "net", "DICTIONARY": "dict"}.get(each, each) for each in arguments]
    svmhtk("decode", *arguments)
    task = ["-S", "test.scp", "-w", "net", "-l", "*", "-i", "ours", "dict"]
    svmhtk("decode", "--model", "model", *scoring, *speakers, *task)
    assert words_of("out/recognised.mlf") == words_of("ours")
    assert "FORCECXTEXP = T" in Path("out/hvite.conf").read_text()


@pytest.mark.skipif(not shutil.which("HVite"), reason="HVite is not on PATH")
def test_real_hvite_gives_decodes_words(trained):
    script = oracles.TOOLS / "common/against_hvite.py"
    command = [sys.executable, script, "model", "test.scp", "net", "dict"]
    assert "12 the same" in subprocess.check_output(command, text=True)


def test_every_first_pass_undoes_much_of_a_distortion(trained, svmhtk, write):
    model, rng = api.load("model"), np.random.default_rng(0)
    paths = [f"train{number}.mfc" for number in range(0, 30, 3)]
    clean = [model.features(path.replace("mfc", "wav")) for path in paths]
    deviations = np.vstack(clean).std(axis=0)
    distortion = np.eye(40) + rng.normal(size=(40, 40)) * deviations / deviations[:, None] / 12
    for path, frames in zip(paths, clean, strict=True):
        oracles.write_htk(path, frames @ distortion, kind=MFCC_0_D_Z)
    write("test.scp", "\n".join(paths))

    def error(speaker):
        features = np.vstack([speaker.features(path) for path in paths])
        return np.mean(((features - np.vstack(clean)) / deviations) ** 2)

    from_phones = model.adapted(paths)
    from_words = model.adapted(paths, decoder=model.decoder("net", "dict"))
    assert max(error(from_phones), error(from_words)) < 2 / 3 * error(model)

    score = ["score", "model", "-S", "test.scp", "--format", "logpost", "--speakers", "speakers"]
    svmhtk(*score, "-l", "phones")
    wanted = from_phones.score(from_phones.features(paths[0]))
    np.testing.assert_allclose(oracles.read_htk("phones/train0.sco"), wanted, atol=1e-4)
    svmhtk(*score, "-l", "words", "--lm", "unigram", "--dict", "dict")
    by_ngram = model.adapted(paths, decoder=model.ngram_decoder("unigram", "dict"))
    wanted = by_ngram.score(by_ngram.features(paths[0]))
    np.testing.assert_allclose(oracles.read_htk("words/train0.sco"), wanted, atol=1e-4)


def test_shards_adapt_as_the_whole_list_does(trained, svmhtk):
    decode = ["decode", "--model", "model", "--lm", "unigram", "--speakers", "speakers", "dict"]
    svmhtk(*decode, "-S", "test.scp", "-l", "whole")
    svmhtk(*decode, "-S", "test.scp", "-l", "part", "--shard", "2/3")
    assert Path("part/test4.rec").read_text() == Path("whole/test4.rec").read_text()


def test_speakers_who_say_too_little_or_are_missing(trained, svmhtk, write):
    write("few", "test0 brief\ngone brief\n")
    decode = ["decode", "--model", "model", *DECODE, "dict"]
    write("list", "test0.wav[0,6000]\ntest1.wav\ngone.wav\n")
    result = svmhtk(*decode, "-S", "list", "-i", "adapted", "--speakers", "few", status=1)
    assert "too little speech, and are not adapted to: brief" in result.err
    assert "test1.wav: expected a line for 'test1' in few" in result.err
    assert "1 done, 2 failed" in result.err
    svmhtk(*decode, "-i", "plain", "-S", write("one", "test0.wav[0,6000]"))
    assert Path("adapted").read_text() == Path("plain").read_text()


def test_a_state_that_realignment_empties_keeps_half_its_prior(corpus, svmhtk, monkeypatch):
    fit_edges, frames = AlignedCorpus.with_edges_at_the_sound, []

    def emptying(aligned):
        """It ends the first alignment, and then the realignment."""
        after = fit_edges(aligned)
        for counts in after.alignment.counts if frames else ():
            counts[0] = 0
        frames.append(after.alignment.counts[0])
        return after

    monkeypatch.setattr(AlignedCorpus, "with_edges_at_the_sound", emptying)
    monkeypatch.setattr(settings, "_LEAST_FRAMES_TO_REALIGN", 0)
    svmhtk(*TIED, "--epochs", 2, "-o", "model")
    (before, after), priors = frames, load_model("model").priors
    assert priors[0] / priors.max() == pytest.approx((before[0] / 2 + 1) / (after.max() + 1))


def test_the_other_verbs(trained, svmhtk, refused, write):
    task = ["-S", "test.scp", "-I", "words.mlf", "--dict", "dict"]
    tuned = svmhtk("tune", "model", *task, "-w", "net", "--speakers", "speakers", "-o", "tuned")
    assert "100.00%" in tuned.out.splitlines()[1]
    assert (load_model("tuned").machine.weights == load_model("model").machine.weights).all()
    svmhtk("plot", "model", "test0.wav", "-w", "net", "--dict", "dict", "-o", "picture.png")
    align = ["-a", "-I", "words.mlf", "-b", "SIL", "-S", "test.scp", "-i", "aligned", "dict"]
    svmhtk("decode", "--model", "model", "--speaker-mask", "%*", *align)
    assert len(words_of("aligned")) == 12
    refused(["compress", "model", "--size", 5, "--refit", "none", "-o", "x"], "--recipe tied")
    refused(["classify", "model", write("table", "1 1:1\n")], "--recipe tied")


def test_a_run_resumes_and_threads_change_nothing(trained, svmhtk, monkeypatch):
    command = [*TIED, "--speakers", "speakers", "-o", "again", "--threads", 3]
    take_round = loop.Descent.run_round

    def interrupted(phase, task, **options):
        if task[1].round == 3:
            raise KeyboardInterrupt
        return take_round(phase, task, **options)

    with monkeypatch.context() as patch:
        patch.setattr(loop, "_SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(loop.Descent, "run_round", interrupted)
        assert "resumes from" in svmhtk(*command, status=130).err
    Path("again.work/mine").write_text("kept")
    messages = svmhtk(*command).err
    assert "resuming after round 3" in messages
    assert "extracting" not in messages
    assert Path("again").read_bytes() == Path("model").read_bytes()
    assert [path.name for path in Path("again.work").iterdir()] == ["mine"]


def test_on_the_states_of_an_htk_system(trained, svmhtk, write):
    """The system is the one that score writes, whose features are the bottlenecks."""
    for part in ("train", "test"):
        svmhtk("score", "model", "-S", f"{part}.scp", "-l", "system")
        write(f"{part}.scp", Path("system/scores.scp").read_text())
    system = ["-H", "system/hmmdefs", "--hmmlist", "system/hmmlist"]
    svmhtk("train", "--recipe", "tied", *system, *DATA, "--strings", "mce", "-o", "second")
    assert accuracy(svmhtk, "second") > 95
    svmhtk("hmms", "second", "-M", "files")
    for name in ("hmmlist", "hvite.conf"):
        assert Path("files", name).read_text() == Path("system", name).read_text()
    first, second = load_model("model"), load_model("second")
    assert sorted(first.classes) == sorted(second.classes)
    for name, shape in first.topology.hmms.items():
        np.testing.assert_allclose(second.topology.hmms[name].transitions, shape.transitions)
    assert not Path("second.work").exists()


def test_fine_tuning_changes_only_the_machine(trained, svmhtk, refused):
    data = ["bootstrap", "--from", "model", *DATA[:-2], "--epochs", 2]
    svmhtk(*data, "-o", "tuned")
    assert accuracy(svmhtk, "tuned") > 95
    before, after = load_model("model"), load_model("tuned")
    assert not np.array_equal(after.machine.weights, before.machine.weights)
    np.testing.assert_array_equal(after.priors, before.priors)
    assert (after.classes, after.front_end) == (before.classes, before.front_end)
    refused([*data, "-o", "model"], "apart from the inputs")
    refused(["bootstrap", "--from", "english", *DATA[:-2], "-o", "other"], "dict")


def test_on_a_cluster(corpus, svmhtk, write, cluster):
    questions = write("tree.hed", "".join(f"QS {p} {{ {p}-*,*+{p} }}\n" for p in "abcde"))
    options = ["--speakers", "speakers", *cluster.option]
    svmhtk(*TIED, "--questions", questions, "-o", "model", *options)
    assert accuracy(svmhtk, "model", *options) > 95


def test_bad_utterances(corpus, svmhtk, write):
    write("train3.wav", b"no audio at all")
    soundfile.write("train4.wav", np.zeros(400), 8000)
    assert "--skip-bad" in svmhtk(*TIED, "-o", "model", status=1).err
    assert not Path("model.work").exists()
    messages = svmhtk(*TIED, "-o", "model", "--skip-bad", "--strings", "none").err
    assert "left out: train3.wav" in messages
    assert "fewer frames than their words have states: 1 (train4.wav)" in messages
    assert accuracy(svmhtk) > 95


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("bootstrap --dict d -o m a --speakers s", "--speakers is for --recipe tied"),
        ("bootstrap --dict d -o m a --recipe tied --gamma 1", "--gamma is not for"),
        ("bootstrap --dict d -o m a --recipe tied --speaker-mask abc", "at least one %"),
        ("bootstrap --dict d -o m a --from english --size 9", "--size is decided by --from"),
        ("bootstrap --dict d -o m a --from english --recipe best", "--from is for --recipe tied"),
        ("train -o m a --recipe tied --dict d", "needs -H MMF"),
        ("train -o m a --dict d", "--dict is for --recipe tied"),
        ("decode -H h -w n d l a --speakers s", "need --model"),
        ("score m a -l d --lm l --dict d", "needs --speakers"),
    ],
)
def test_wrong_usage(svmhtk, command, complaint):
    assert complaint in svmhtk(*command.split(), status=2).err


def test_other_models_cannot_adapt(small, refused):
    refused(["score", "model", "a.fea", "-l", "out", "--speaker-mask", "%*"], "--recipe tied")
