"""Kaldi's archives and data directories, against what its own programs wrote and read."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers.textgrids import tiers_of
from helpers.whistles import accuracy

import svmhtk as api

ANSWERS = Path(__file__).parents[1] / "kaldi_answers"
TASK, MODEL = (Path(__file__).parents[1] / "format_1" / name for name in ("task", "one-vs-one"))
SCORE = ["score", MODEL / "model.svmhtk"]
DECODE = ["decode", "--model", "model", "-w", "net", "-l", "*", "-i", "out", "dict"]


def text_archive(name):
    matrices = re.findall(r"(\S+) +\[\n([^]]*)]", (ANSWERS / name).read_text())
    return {key: np.loadtxt(rows.splitlines()) for key, rows in matrices}


def words_in(path):
    labels = api.read_mlf(path)
    return {Path(name).stem: [label.text for label in labels[name]] for name in labels}


@pytest.fixture
def answers(svmhtk):
    shutil.copytree(ANSWERS, ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("table", "text"),
    [
        ("scp:float.scp", "float.txt"),
        ("ark,s,cs:float.ark", "float.txt"),
        ("ark,t:float.txt", "float.txt"),
        *((f"ark:{form}.ark", f"{form}.txt") for form in ("cm", "cm2", "cm3")),
    ],
)
def test_we_read_what_kaldi_wrote(answers, svmhtk, table, text):
    svmhtk(*SCORE, "-S", table, "--format", "npy", "-l", "out")
    model, matrices = api.load(SCORE[1]), text_archive(text)
    assert len(matrices) == 3
    for key, frames in matrices.items():
        np.testing.assert_allclose(np.load(f"out/{key}.npy"), model.score(frames), atol=1e-4)


def test_kaldi_read_what_we_write_and_found_our_words(answers, svmhtk):
    for shard in ("1/2", "2/2"):
        svmhtk(*SCORE, "-S", "scp:float.scp", "--format", "kaldi", "-l", "out", "--shard", shard)
    svmhtk("merge", "-S", "scp:float.scp", "-o", "out/scores.scp")
    lines = [line.split() for line in Path("out/scores.scp").read_text().splitlines()]
    read_by_kaldi = text_archive("scores.txt")
    for (key, place), (their_key, read) in zip(lines, read_by_kaldi.items(), strict=True):
        path, offset = place.split(":")
        stored, rows = Path(path).read_bytes()[int(offset) :], len(read).to_bytes(4, "little")
        assert key == their_key and stored[:15] == b"\0BFM \4" + rows + b"\4\5\0\0\0"
        np.testing.assert_allclose(np.frombuffer(stored[15:], "<f4"), read.ravel(), atol=1e-4)

    rows = map(str.split, Path("words.txt").read_text().splitlines())
    theirs = {key: rest for key, *rest in rows}
    task = ["-p", -2, "-w", TASK / "net", "-l", "*", "-i", "mlf", TASK / "dict"]
    svmhtk("decode", "--model", SCORE[1], "-S", "scp:float.scp", *task)
    assert words_in("mlf") == theirs
    Path("classes").write_text("\n".join(api.load(SCORE[1]).classes))
    svmhtk("convert", "--outside", "log-posteriors", "--classes", "classes", "-o", "outside")
    svmhtk("decode", "--model", "outside", "-S", "scp:out/scores.scp", *task)
    assert words_in("mlf") == theirs


def test_a_pipe_a_range_and_a_failure_that_can_be_retried(answers, svmhtk, write):
    command = [sys.executable, "-m", "svmhtk", *SCORE, "-S", "ark:-", "--format", "npy", "-l", "a"]
    subprocess.run(command, input=Path("float.ark").read_bytes(), check=True, capture_output=True)
    write("some.scp", "whole float.ark:6[2:5]\r\n\nlost\tgone.ark:6\n")
    score = [*SCORE, "--format", "npy", "-l", "b"]
    svmhtk(*score, "-S", "scp:some.scp", "--failed", "failed", status=1)
    np.testing.assert_array_equal(np.load("b/whole.npy"), np.load("a/whole.npy")[2:6])
    shutil.copy("float.ark", "gone.ark")
    svmhtk(*score, "-S", "failed")
    np.testing.assert_array_equal(np.load("b/lost.npy"), np.load("a/whole.npy"))


def test_bad_tables(answers, refused, write):
    whole = Path("float.ark").read_bytes()
    for table, contents, phrase in [
        ("ark", whole[:-3], "truncated"),
        ("ark", whole[:12] + b"\xff\xff\xff\x7f" + whole[16:], "truncated"),
        ("ark", b"one [\n 1 2\n", "']'"),
        ("ark", b"one \0B\4\1\0\0\0", "a matrix"),
        ("scp", b"a float.ark:6\na float.ark:6\n", "each key once"),
        ("scp", b"../a float.ark:6\n", "no /"),
        ("scp", b"a float.ark:6[0:3,1:2]\n", "range of rows"),
    ]:
        write("bad", contents)
        refused([*SCORE, "-S", f"{table}:bad", "-l", "out"], "bad", phrase)
    over = [*SCORE, "-S", "scp:float.scp", "--format", "kaldi", "-l", "."]
    write("float.scp", "float float.ark:6\n")
    refused(over, "float.ark", "apart from the inputs")


def data_directory(write, part, count, *, joined=False, command=""):
    """With ``joined``, the utterances are segments of one recording."""
    keys, said = [f"{part}{n}" for n in range(count)], words_in("words.mlf")
    write(f"{part}/text", "".join(f"{key} {' '.join(said[key])}\n" for key in keys))
    write(f"{part}/utt2spk", "".join(f"{key} s{n % 2}\n" for n, key in enumerate(keys)))
    if joined:
        parts = [soundfile.read(f"{key}.wav", dtype="int16")[0] for key in keys]
        soundfile.write("all.wav", np.concatenate(parts), 8000)
        edges = np.cumsum([0, *map(len, parts)]) / 8000
        rows = (f"{key} all {edges[n]} {edges[n + 1]}\n" for n, key in enumerate(keys))
        write(f"{part}/segments", "".join(rows))
        keys = ["all"]
    form = "{0} " + (command + " {0}.wav |" if command else "{0}.wav") + "\n"
    write(f"{part}/wav.scp", "".join(map(form.format, keys)))


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize("command", ["", "cat"])
def test_a_data_directory_is_a_list_with_references(aligned, svmhtk, write, joined, command):
    svmhtk(*DECODE, "-S", "test.scp")
    wanted = Path("out").read_text()
    data_directory(write, "test", 12, joined=joined, command=command)
    flag = ["--allow-commands"] if command else []
    svmhtk(*DECODE, "-S", "test", *flag)
    assert Path("out").read_text() == wanted
    report = svmhtk("results", "-I", "words.mlf", "dict", "out").out.splitlines()[-3]
    assert report in svmhtk("results", "-I", "test", "dict", "out").out
    svmhtk("decode", "--model", "model", "-a", "-S", "test", "-l", "*", "-i", "out", "dict", *flag)
    assert words_in("out")["test3"] == words_in("words.mlf")["test3"]

    svmhtk("align", "test", "grids", "--model", "model", "--dict", "dict", *flag)
    tiers = tiers_of("grids/all.TextGrid" if joined else "grids/test1.TextGrid")
    found = [interval[2] for interval in tiers["s1 - words" if joined else "words"]]
    assert [word for word in found if word][:3] == words_in("words.mlf")["test1"]


def test_no_command_runs_without_the_flag(aligned, svmhtk, refused, write):
    data_directory(write, "test", 2, command="touch ran; cat")
    write("list", '"one=touch ran; cat test0.wav |"\n')
    for arguments in (
        [*DECODE, "-S", "test"],
        [*DECODE, "-S", "scp:test/wav.scp"],
        [*DECODE, "-S", "list"],
        ["align", "test", "grids", "--model", "model", "--dict", "dict"],
        ["bootstrap", "test", "--dict", "dict", "-o", "new"],
    ):
        refused(arguments, "--allow-commands")
    refused([*DECODE, "-S", "ark:touch ran |", "--allow-commands"], "ark:-")
    write("test/wav.scp", "test0 cat test0.wav |\ntest1 cat absent.wav | cat |\n")
    messages = svmhtk(*DECODE, "-S", "test", "--allow-commands", status=1).err
    assert "absent.wav: No such file" in messages and "1 done, 1 failed" in messages


@pytest.mark.slow
@pytest.mark.parametrize("form", [["train"], ["-S", "train"]])
def test_training_on_a_data_directory(aligned, svmhtk, write, form):
    data_directory(write, "train", 30, joined=True)
    options = ["--recipe", "paper", "--frames-per-class", 80]
    svmhtk("bootstrap", *form, *options, "--dict", "dict", "-o", "mine")
    assert accuracy(svmhtk, "mine") > 95
