"""A kept work folder gives the model of a fresh run, whatever has happened to it."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

TIED = shlex.split(
    "bootstrap --recipe tied -S train.scp -I words.mlf --dict dict --size 96 --tied-states 25 "
    "--epochs 1 --without speed --work work -o model"
)
DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "removed": lambda path: path.unlink(),
}


@pytest.fixture
def corpus(whistles):
    whistles(noise=0.05)


@pytest.mark.slow
def test_damaged_stages_are_made_again(corpus, svmhtk):
    svmhtk(*TIED)
    wanted = Path("model").read_bytes()
    shutil.copytree("work", "sound")
    cases = [("frames-*", damage) for damage in DAMAGE] + [("index-*", "cut"), ("*", "emptied")]
    cases += [("alignment-*", "zeroed"), ("[gts]*", "cut")]
    for pattern, damage in cases:
        shutil.copytree("sound", "work", dirs_exist_ok=True)
        stages = list(Path("work").glob(pattern))
        assert stages
        for path in stages:
            DAMAGE[damage](path)
        assert ("is made again" in svmhtk(*TIED).err) == (damage != "removed")
        assert Path("model").read_bytes() == wanted, (pattern, damage)


SMALL_RECIPES = [
    shlex.split(f"bootstrap -S train.scp -I words.mlf --dict dict {options}")
    for options in ("--size 60 --epochs 4 --without speed", "--recipe paper --frames-per-class 60")
]


@pytest.mark.slow
@pytest.mark.parametrize("command", SMALL_RECIPES, ids=["best", "paper"])
def test_an_interrupted_recipe_resumes_to_the_same_model(corpus, svmhtk, monkeypatch, command):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    svmhtk(*command, "-o", "whole")
    with monkeypatch.context() as patch:
        patch.setattr("svmhtk.training.tuning.held_out.tunable", interrupt)
        assert "resumes from model.work" in svmhtk(*command, "-o", "model", status=130).err
    assert "extracting the features" not in svmhtk(*command, "-o", "model").err
    assert Path("model").read_bytes() == Path("whole").read_bytes()
    assert not Path("model.work").exists()


@pytest.mark.parametrize("command", SMALL_RECIPES, ids=["best", "paper"])
def test_a_cluster_gives_the_same_model(corpus, svmhtk, cluster, command):
    svmhtk(*command, "-o", "local")
    svmhtk(*command, "-o", "model", *cluster.option)
    assert Path("model").read_bytes() == Path("local").read_bytes()


@pytest.mark.slow
def test_a_file_that_was_left_out_is_named_until_it_is_mended(corpus, svmhtk):
    svmhtk(*TIED, "--skip-bad", "--work", "fresh")
    wanted, sound, status = (
        Path("model").read_bytes(),
        Path("train3.wav").read_bytes(),
        os.stat("train3.wav"),
    )

    def rewrite(contents):  # with the same size and time, as after a change of permissions
        Path("train3.wav").write_bytes(contents)
        os.utime("train3.wav", ns=(status.st_atime_ns, status.st_mtime_ns))

    rewrite(bytes(len(sound)))
    for _ in range(2):
        assert "left out: train3.wav" in svmhtk(*TIED, "--skip-bad").err
    assert Path("model").read_bytes() != wanted
    rewrite(sound)
    assert "left out" not in svmhtk(*TIED, "--skip-bad").err
    assert Path("model").read_bytes() == wanted


@pytest.mark.slow
def test_flags_without_effect_are_named(corpus, svmhtk):
    assert "--memory" in svmhtk(*TIED, "--memory", 1024).err
    train = ["train", "--recipe", "tied", "-H", "dict", "--hmmlist", "dict", "--dict", "dict"]
    for flag in (["--machine", "one-vs-one"], ["--kernel", "rbf"]):
        assert f"{flag[0]} is not for" in svmhtk(*train, *flag, "-o", "model", status=2).err
    shown = " ".join(svmhtk("bootstrap", "--help").out.split())
    assert "(one-vs-one, with --recipe paper)" in shown
    assert "(one-vs-one)" not in shown
