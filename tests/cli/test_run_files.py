"""No command writes over what it reads, or writes one file twice, or mixes with another run."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.whistles import BOOTSTRAP
from oracles import ROOT

from svmhtk.cli.main import VERBS
from svmhtk.cli.options.values import InputFile, OutputFile
from svmhtk.cli.verb_runner import verb_parser

DECODE = "decode --model model -w net -S test.scp"
# Commands that work, but in which OUT will be each of the inputs that follow.
COMMANDS = {
    "features -C conf test0.wav OUT": "conf more.conf",
    "features -C conf test0.wav a.mfc --failed OUT": "conf test0.wav",
    "grammar gram OUT": "gram",
    f"{DECODE} dict -i OUT": "model net test.scp test3.wav dict",
    f"{DECODE} dict -C conf --ctm OUT": "more.conf test3.wav",
    f"{DECODE} dict -i out.mlf --failed OUT": "test3.wav",
    "decode --model model -a -S test.scp -L labels dict -i OUT": "labels/test1.lab",
    "bootstrap -S test.scp -L labels --dict dict -o OUT": "labels/test1.lab test3.wav dict",
    "bootstrap -S test.scp -I words.mlf --dict dict -o new --alignment OUT": "words.mlf",
    "train -S train.scp -I states.mlf -C conf -o OUT": "states.mlf more.conf train1.wav",
    "compress model --size 20 --refit none -o OUT": "model",
    "tune model -S test.scp -I words.mlf -w net --dict dict -o OUT": "net test3.wav",
    "convert model --to libsvm -o OUT": "model",
    "convert svm --classes svm.classes --range svm.range -o OUT": "svm svm.range svm.classes",
    "classify model table -o OUT": "model table",
    "merge -S test.scp part.mlf -o OUT": "part.mlf test.scp test3.wav",
    "report -L labels part.mlf -o OUT": "part.mlf labels/test1.lab",
}


def options_of(verb):
    return [action for action in verb_parser(verb)._actions if action.option_strings]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def task(whistles, svmhtk, write):
    whistles()
    svmhtk(*BOOTSTRAP, "--alignment", "states.mlf")
    write("more.conf", "TARGETRATE = 100000\n")
    write("conf", '#include "more.conf"\nTARGETKIND = MFCC_E_D_A_Z\n')
    write("table", "1 1:0.5\n")
    svmhtk(*shlex.split(f"{DECODE} dict -i part.mlf"))
    svmhtk(*shlex.split(f"{DECODE} dict -l labels -y lab"))
    svmhtk("convert", "model", "--to", "libsvm", "-o", "svm")


@pytest.mark.parametrize("verb", VERBS)
def test_every_option_says_whether_it_names_a_file(verb):
    for action in options_of(verb):
        assert action.nargs == 0 or action.choices or action.type, action.option_strings
        names_a_file = action.metavar in ("FILE", "MLF", "MMF", "MODEL", "ARPA", "NETWORK", "LIST")
        assert action.type in (InputFile, OutputFile) or not names_a_file, action.option_strings


@pytest.mark.parametrize("verb", VERBS)
def test_no_option_writes_over_the_file_of_another(verb, refused, write):
    inputs, outputs = (
        [action.option_strings[0] for action in options_of(verb) if action.type is kind]
        for kind in (InputFile, OutputFile)
    )
    write("mine", "# precious\n")
    for output in outputs:
        for other in {*inputs, *outputs} - {output}:
            refused([verb, other, "mine", output, "./mine"], "mine", "apart from")
    assert Path("mine").read_text() == "# precious\n"


@pytest.mark.slow
def test_no_input_is_replaced_under_any_name(task, svmhtk):
    os.symlink(".", "here")
    for command, inputs in COMMANDS.items():
        for name in inputs.split():
            os.symlink(name, "soft")
            os.link(name, "hard")
            before = contents()
            for spelling in (name, f"here/labels/../{name}", "soft", "hard"):
                result = svmhtk(*shlex.split(command.replace("OUT", spelling)), status=1)
                assert "apart from the inputs" in result.err, (command, spelling)
            assert contents() == before
            os.unlink("soft")
            os.unlink("hard")


@pytest.mark.slow
def test_names_that_are_derived(task, refused, write):
    shutil.copy("conf", "hvite.conf")
    shutil.copy("model", "old.range")
    shutil.copy("test.scp", "scores.scp")
    write("pairs", "test0.wav test0.mfc\ntest1.wav a.mfc\na.mfc b.mfc\n")
    write("a.mfc", "features")
    before = contents()
    for command in (
        "decode --model model -a -S test.scp -L labels -l labels -y lab dict",
        f"{DECODE} dict -y wav",
        f"{DECODE} dict -n 2 -z wav -i out.mlf",
        f"{DECODE} dict -l out -i out/test1.rec --ctm out/test1.rec",
        f"{DECODE} dict -l out --ctm out/test1.rec",
        "score model -C hvite.conf test0.wav -l .",
        "score model -S scores.scp -l .",
        "score model test0.wav -l out --failed out/hmmdefs",
        "hmms model -C hvite.conf -M .",
        "convert old.range --to libsvm -o old",
        "features -C conf -S pairs",
    ):
        refused(shlex.split(command), "apart from")
    assert contents() == before


@pytest.mark.slow
def test_what_may_be_replaced(task, svmhtk):
    svmhtk(*shlex.split("tune model -S test.scp -I words.mlf -w net --dict dict -o model"))
    for _ in range(2):  # label files that are written, and not read
        svmhtk(
            *shlex.split("decode --model model -a -S test.scp -I words.mlf -y lab dict --resume")
        )
    svmhtk(*shlex.split(f"{DECODE} dict -i /dev/null --ctm /dev/null"))


@pytest.mark.slow
def test_merge_refuses_a_blend_of_runs(task, svmhtk, refused, write):
    def shard(number, *options):
        svmhtk(*shlex.split(f"{DECODE} dict -i out.mlf --shard {number}/3"), *options)

    merge = ["merge", "-S", "test.scp", "-o", "out.mlf"]
    shard(1)
    shard(2)
    assert "no shard has written out.3-of-3.mlf" in svmhtk(*merge, "--allow-missing").err
    shard(3, "--threads", 1)
    svmhtk(*merge)
    shard(1, "-p", -3)
    refused(merge, "out.1-of-3.mlf: expected the shards of one run", "flags")
    write("test.scp", Path("test.scp").read_text().replace("test11", "train11"))
    shard(1)
    refused(merge, "out.1-of-3.mlf: expected the shards of one run", "another list")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "output"),
    [
        (f"{DECODE} dict -i out.mlf --resume", "out.mlf"),
        (f"{DECODE} dict -i out.mlf", "out.mlf"),
        ("score model -S test.scp -l scores", "scores/scores.scp"),
        (shlex.join(BOOTSTRAP), "model"),
    ],
)
def test_a_live_run_keeps_others_out_and_a_dead_one_does_not(
    task, svmhtk, refused, command, output
):
    holder = f"""
from svmhtk.storage.locks import sole_writer
with sole_writer({output!r}):
    print(flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder], **pipes) as first:
        first.stdout.readline()
        refused(shlex.split(command), output, "another run is still writing")
        first.kill()
    svmhtk(*shlex.split(command))
    assert not list(Path().rglob("*.lock"))


def test_columns_are_matched_by_name(svmhtk, refused, write):
    folder = ROOT / "tests/faults/csv-columns-swapped"
    svmhtk("train", "--table", folder / "train.csv", "-o", "model")
    for name in ("train", "swapped"):
        svmhtk("classify", "model", folder / f"{name}.csv", "-o", name)
    assert Path("train").read_text() == Path("swapped").read_text()
    header, rows = (folder / "train.csv").read_text().split("\n", 1)
    renamed = write("renamed.csv", f"{header}x\n{rows}")
    refused(["classify", "model", renamed], "the model's columns", f"no {header.split(',')[-1]}")
